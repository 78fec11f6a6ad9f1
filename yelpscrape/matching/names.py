"""How alike two business names are."""

from enum import IntEnum

from rapidfuzz import fuzz

from yelpscrape.places.names import plain

# They say nothing of which business it is.
FILLER = frozenset(
    """the and a of at on de la el le inc incorporated llc ltd corp co company gmbh restaurant
    restaurants ristorante""".split()
)
# They say what kind it is, and one directory may leave them out.
KINDS = frozenset(
    """bakery bar bistro cafe caffe cantina club coffee cuisine deli diner eatery food foods grill
    grille house inn kitchen lounge market pizza pizzeria pub shop steakhouse store tavern
    trattoria""".split()
)
SAME_SPELLING, NEAR_SPELLING = 88, 70


class Likeness(IntEnum):
    DIFFERENT = 0
    # They share their own words, or much of their spelling, and differ in others.
    SIMILAR = 1
    # One is the other with more words after it.
    LONGER = 2
    SAME = 3


def _words(name: str) -> list[str]:
    words = plain(name.replace("`", "'").replace("‘", "'")).split()
    return [word for word in words if word not in FILLER] or words


def _own(words: list[str]) -> list[str]:
    return [word for word in words if word not in KINDS] or words


def _spelling(one: list[str], other: list[str]) -> float:
    """Spaces and the order of words aside. Numbers must agree, as Studio 51 is not Studio 57."""
    score = max(
        fuzz.ratio("".join(one), "".join(other)),
        fuzz.token_sort_ratio(" ".join(one), " ".join(other)),
    )
    numbers = [{word for word in words if word.isdigit()} for words in (one, other)]
    return min(score, NEAR_SPELLING) if all(numbers) and numbers[0] != numbers[1] else score


def compare_names(typed: str, listed: str) -> tuple[Likeness, float]:
    """With a score from 0 to 1."""
    shorter, longer = sorted((_words(typed), _words(listed)), key=lambda words: len("".join(words)))
    if not shorter:
        return Likeness.DIFFERENT, 0
    whole, own = _spelling(shorter, longer), _spelling(_own(shorter), _own(longer))
    kinds = [KINDS.intersection(words) for words in (shorter, longer)]
    # Joe's Bar may stand next to Joe's Bakery.
    kinds_agree = not all(kinds) or kinds[0] <= kinds[1] or kinds[1] <= kinds[0]
    if own >= SAME_SPELLING and (kinds_agree or whole >= SAME_SPELLING):
        return Likeness.SAME, (whole + 3 * own) / 400
    start = max(_spelling(shorter, longer[:count]) for count in range(1, len(longer) + 1))
    has_own_words = not KINDS.issuperset(shorter)
    if start >= SAME_SPELLING and has_own_words:
        return Likeness.LONGER, (2 * start + whole) / 300 * 0.9
    shared = fuzz.token_set_ratio(" ".join(_own(shorter)), " ".join(_own(longer)))
    if (own >= NEAR_SPELLING or shared >= SAME_SPELLING) and has_own_words:
        return Likeness.SIMILAR, (own + shared) / 200 * 0.75
    return Likeness.DIFFERENT, own / 200
