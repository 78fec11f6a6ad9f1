"""The verdict on a row, given Yelp's candidates. A wrong match is worse than an unsure one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz import fuzz

from yelpscrape.errors import UnknownPlace
from yelpscrape.matching.addresses import Address, Agreement, compare_streets, parse_address
from yelpscrape.matching.names import Likeness, compare_names
from yelpscrape.places import gazetteer
from yelpscrape.places.names import plain, plain_postcode, read_place

type Candidate = Mapping[str, object]
NAMES = {
    Likeness.SAME: "the same name",
    Likeness.LONGER: "the name with more or fewer words",
    Likeness.SIMILAR: "a similar name",
    Likeness.DIFFERENT: "another name",
}
PHONES = {True: "the same phone", False: "another phone", None: "no phone to compare"}
ADDRESS_SCORES = {
    Agreement.SAME: 1,
    Agreement.NEAR: 0.7,
    Agreement.UNKNOWN: 0.4,
    Agreement.DIFFERENT: 0,
}
PHONE_SCORES = {True: 1, None: 0.5, False: 0}
# Two sure candidates with scores this close can't be told apart.
TIE = 0.02


class Match(StrEnum):
    MATCHED = "matched"
    UNSURE = "unsure"
    NONE = "none"


class Wanted(NamedTuple):
    """What a row says of its business. The phone is in E.164, as a candidate's must be."""

    name: str
    address: str = ""
    phone: str | None = None


class Verdict(NamedTuple):
    match: Match
    reason: str
    score: float | None = None
    candidate: Candidate | None = None


def judge(wanted: Wanted, candidates: Sequence[Candidate]) -> Verdict:
    unique = {candidate["id"]: candidate for candidate in candidates}.values()
    verdicts = [
        verdict for each in unique if (verdict := _judge_one(wanted, each)).match is not Match.NONE
    ]
    if not verdicts:
        return Verdict(Match.NONE, "Yelp lists nothing like it")
    best, *others = sorted(verdicts, key=_standing, reverse=True)
    if best.match is not Match.MATCHED:
        return best
    sure = [each for each in others if each.match is Match.MATCHED and not _is_closed(each)]
    tied = [each for each in sure if (best.score or 0) - (each.score or 0) <= TIE]
    if not all(_are_twins(best.candidate or {}, each.candidate or {}) for each in tied):
        reason = f"{len(tied) + 1} businesses fit as well: {best.reason}"
        return best._replace(match=Match.UNSURE, reason=reason)
    if not tied:
        return best
    main = max([best, *tied], key=lambda each: _reviews(each.candidate or {}))
    return main._replace(
        reason=f"{main.reason}; it is listed {len(tied) + 1} times, and this has most reviews"
    )


def _are_twins(one: Candidate, other: Candidate) -> bool:
    """Whether they are one business that Yelp lists twice."""
    likeness, _ = compare_names(str(one["name"]), str(other["name"]))
    here, there = _address_of(one), _address_of(other)
    in_one_unit = not (here.unit and there.unit) or here.unit == there.unit
    return (
        likeness >= Likeness.LONGER
        and compare_streets(here, there) is Agreement.SAME
        and in_one_unit
    )


def _standing(verdict: Verdict) -> tuple[bool, float]:
    # Where a business was listed twice, the closed one is the old listing.
    return verdict.match is Match.MATCHED, (verdict.score or 0) - TIE * _is_closed(verdict)


def _reviews(candidate: Candidate) -> int:
    return count if isinstance(count := candidate.get("review_count"), int) else 0


def _is_closed(verdict: Verdict) -> bool:
    return bool(verdict.candidate and verdict.candidate.get("is_closed"))


def _judge_one(wanted: Wanted, candidate: Candidate) -> Verdict:
    name, name_score = compare_names(wanted.name, str(candidate.get("name") or ""))
    theirs = candidate.get("phone")
    phone = wanted.phone == theirs if wanted.phone and theirs else None
    if name is Likeness.DIFFERENT and not phone:
        return Verdict(Match.NONE, NAMES[name])
    typed, listed = parse_address(wanted.address), _address_of(candidate)
    address = compare_streets(typed, listed)
    if _in_one_town(wanted.address, typed, candidate) is False:
        # A border may run through a street, but a chain is in every town's Main Street.
        address = Agreement.NEAR if address is Agreement.SAME else Agreement.DIFFERENT
    other_unit = bool(typed.unit and listed.unit and typed.unit != listed.unit)

    if phone:
        # A chain's branches may share a phone, and a new tenant may keep one.
        least = {
            Agreement.SAME: Likeness.SIMILAR,
            Agreement.NEAR: Likeness.LONGER,
            Agreement.UNKNOWN: Likeness.LONGER,
        }
        is_sure = address in least and name >= least[address]
    else:
        # A longer name in the same building may be a hotel's bar, or a shop's pharmacy.
        is_longer_alone = name is Likeness.LONGER and phone is None and not other_unit
        is_sure = address is Agreement.SAME and (name is Likeness.SAME or is_longer_alone)
    score = 0.5 * name_score + 0.3 * ADDRESS_SCORES[address] + 0.2 * PHONE_SCORES[phone]
    reason = f"{NAMES[name]}, {address.value}{' but another unit' * other_unit}, {PHONES[phone]}"
    if name is Likeness.SIMILAR and address is Agreement.DIFFERENT and not phone:
        return Verdict(Match.NONE, reason)
    return Verdict(
        Match.MATCHED if is_sure else Match.UNSURE,
        reason,
        round(score - 0.05 * other_unit, 2),
        candidate,
    )


def _address_of(candidate: Candidate) -> Address:
    if not candidate.get("street"):
        return Address()
    parts = (candidate.get(name) for name in ("street", "city", "state"))
    return parse_address(", ".join(str(part) for part in parts if part))


def _in_one_town(text: str, typed: Address, candidate: Candidate) -> bool | None:
    """None where that can't be told."""
    town, state = plain(str(candidate.get("city") or "")), candidate.get("state")
    postcode = plain_postcode(str(candidate.get("postal_code") or ""))
    if typed.postcode and typed.postcode == postcode:
        return True
    if typed.state and state and typed.state != state:
        return False
    if town and (
        f" {town} " in f" {plain(text.partition(',')[2])} " or fuzz.ratio(town, typed.town) >= 85
    ):
        return True
    if typed.town and (town or postcode):
        # Brooklyn is in New York, and Van Nuys in Los Angeles.
        with suppress(UnknownPlace):
            if known := gazetteer.look_up(
                read_place(f"{typed.town}, {typed.state or state or ''}")
            ):
                return known.membership.judge(candidate)
        return False if town else None
    return False if typed.postcode and postcode else None
