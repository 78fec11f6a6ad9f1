"""Settling what a typed place is: by the gazetteer, or else by Yelp's answer to its name."""

from dataclasses import dataclass, replace

from yelpscrape.coverage.pager import Pager
from yelpscrape.coverage.reading import Reading
from yelpscrape.coverage.steps import Steps
from yelpscrape.coverage.target import Target, box_around, hull_of, outline_of, zip_outline
from yelpscrape.jobs.search import CAP
from yelpscrape.places import answers, learning
from yelpscrape.places.gazetteer import KnownPlace
from yelpscrape.places.geometry import Box, Point, position
from yelpscrape.places.membership import Membership
from yelpscrape.places.names import TypedPlace
from yelpscrape.sources.pages import Page, PageQuery

# The rest of a search by name is read if it takes no more requests than this.
CHEAP_REQUESTS = 4


@dataclass
class Understanding:
    typed: TypedPlace
    line: str
    # The search by name, and the pages of it that were read. They are not in the results yet.
    query: PageQuery
    reading: Reading
    is_paged: bool
    membership: Membership | None = None
    # Where there is no membership: the area that Yelp means by the name, if positions show it.
    area: Box | None = None
    # None where the search by name lists it all.
    target: Target | None = None


def understand(
    pager: Pager,
    typed: TypedPlace,
    known: KnownPlace | None,
    query: PageQuery,
    first: Page,
    *,
    is_mapped: bool,
    lists_postcodes: bool,
) -> Steps[Understanding]:
    """Raises UnknownPlace if Yelp took it for somewhere else, or if its extent can't be learned."""
    is_cheap = min(first.total, CAP) <= first.size * (1 + CHEAP_REQUESTS)
    # Past the cap those pages are only a sample, and an earlier run's map is a better one.
    is_cheap &= not (known and is_mapped and first.total >= CAP)
    is_paged = is_cheap or not (known or learning.learn(typed, first.place, first.rows))
    reading = Reading([first], first.total, set(first.ids))
    if is_paged:
        reading = yield from pager.page_through(query, first, take=False)
    understanding = Understanding(typed, "", query, reading, is_paged)
    if known:
        outline = zip_outline(known, lists_postcodes=lists_postcodes)
        target = Target(outline, known.membership, known=known)
        return replace(
            understanding, line=known.understood_as, membership=known.membership, target=target
        )

    rows = [row for page in reading.pages for row in page.rows]
    learned = learning.learn(typed, first.place, rows)
    if not learned and reading.total >= CAP and "distance" in pager.sorts:
        # The best known businesses of a small place may all be its neighbour's.
        [nearest] = yield from pager.ask([query._replace(sort="distance")])
        if nearest:
            reading.add(Reading([nearest], nearest.total, set(nearest.ids)))
            rows += nearest.rows
            learned = learning.learn(typed, first.place, rows)
    if not learned:
        answers.check_town(typed, first.place, rows)
        learning.check_is_local(typed, first.place, rows)
        return _as_yelp_means_it(understanding, [p for p in map(position, rows) if p])

    membership = learned.membership
    understanding = replace(understanding, line=learned.understood_as, membership=membership)
    verdicts = [membership.judge(row) for row in rows]
    spots = [
        spot
        for row, verdict in zip(rows, verdicts, strict=True)
        if verdict and (spot := position(row))
    ]
    if spots:
        understanding.target = Target(hull_of(spots), membership, is_mapped=False)
    elif first.bounds and (any(verdicts) or reading.total >= CAP):
        # The map's bounds are only where the search starts from.
        understanding.target = Target(outline_of(first.bounds), membership, is_mapped=False)
    elif reading.total >= CAP or reading.hit_cap:
        raise learning.no_extent(typed, "Yelp gives no positions for it")
    return understanding


def _as_yelp_means_it(understanding: Understanding, spots: list[Point]) -> Understanding:
    """For a neighbourhood, a landmark or a street address."""
    typed, reading = understanding.typed, understanding.reading
    understanding.line = f"the area that Yelp means by {typed.text!r}"
    if spots:
        understanding.area = box_around(spots)
        width, height = understanding.area.size
        understanding.line += f", about {width / 1_000:.1f} by {height / 1_000:.1f} km"
    if reading.total < CAP and not reading.hit_cap:
        return understanding
    bounds = reading.pages[0].bounds
    names_towns = any(row.get("city") for row in reading.pages[0].rows)
    if understanding.area:
        understanding.target = Target(outline_of(understanding.area))
    elif bounds and not names_towns:
        understanding.target = Target(outline_of(bounds), is_mapped=False)
    else:
        raise learning.no_extent(typed, "it has over 240 results, and no address names it")
    return understanding
