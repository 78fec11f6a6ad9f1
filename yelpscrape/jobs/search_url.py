"""`url`: a search's address, copied from the browser, as the arguments that it holds."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from yelpscrape.errors import UserError
from yelpscrape.jobs import arguments, locales
from yelpscrape.jobs.attributes import ON_THE_WEB, OPEN_NOW_ON_THE_WEB
from yelpscrape.jobs.search import Search

SAME = {"find_desc": "query", "find_loc": "place", "cflt": "category", "sortby": "sort"}
# The page, and where the visitor came from.
HARMLESS = re.compile(
    r"start|ns|osq|utm_\w+|\w*clid|\w*request_(id|origin)|(dd_)?ref(errer)?|page_src|hrid|ytp_st|mapsize"
)
FILTERS = {web: name for name, web in ON_THE_WEB.items()}
PRICE = "RestaurantsPriceRange2."


def with_url_expanded(given: Mapping[str, str]) -> dict[str, str]:
    if not (url := given.get("url")):
        return dict(given)
    try:
        held = _arguments_in(url)
    except ValueError as error:
        raise UserError(f"bad url {url[:80]!r}: {error}") from None
    # An address always has a host, so a locale that was given wins.
    held |= {"locale": given["locale"]} if "locale" in given else {}
    for name in sorted(held.keys() & given.keys()):
        if arguments.parse(Search, {name: held[name]}) != arguments.parse(
            Search, {name: given[name]}
        ):
            raise UserError(f"url and {name} disagree: keep one")
    return {**given, **held}


def _arguments_in(url: str) -> dict[str, str]:
    parts = urlsplit(url if "//" in url[:8] else f"//{url}")
    if not (locale := locales.of_host(parts.hostname or "")):
        raise ValueError("it is not on a Yelp site")
    if parts.path.rstrip("/") != "/search":
        way_on = ": give a business's page as businesses" if "/biz/" in parts.path else ""
        raise ValueError(f"it is not a /search address{way_on}")
    held, area = {"locale": locale}, {}
    filters: list[str] = []
    # Older addresses keep their filters after a #.
    for name, value in parse_qsl(f"{parts.query}&{parts.fragment}"):
        if name in SAME:
            held[SAME[name]] = value
        elif name == "attrs":
            filters += filter(None, value.split(","))
        elif name == "open_now":
            filters.append(OPEN_NOW_ON_THE_WEB)
        elif name == "l":
            area = _area(value)
        elif not HARMLESS.fullmatch(name):
            raise ValueError(f"its parameter {name[:40]} can't be honoured: take it out")
    return {
        name: value for name, value in (held | area | _filters(filters)).items() if value.strip()
    }


def _filters(filters: list[str]) -> dict[str, str]:
    prices = [each.removeprefix(PRICE) for each in filters if each.startswith(PRICE)]
    others = [
        each for each in filters if not each.startswith(PRICE) and each != OPEN_NOW_ON_THE_WEB
    ]
    for unknown in (each for each in others if each not in FILTERS):
        raise ValueError(f"its filter attrs={unknown[:60]} can't be honoured: take it out")
    return {
        "price": ",".join(prices),
        "attributes": ",".join(FILTERS[each] for each in others),
        "open_now": "true" if OPEN_NOW_ON_THE_WEB in filters else "",
    }


def _area(value: str) -> dict[str, str]:
    if box := re.fullmatch(r"g:([-\d.]+),([-\d.]+),([-\d.]+),([-\d.]+)", value):
        corners = [float(edge) for edge in box.groups()]
        (west, east), (south, north) = sorted(corners[::2]), sorted(corners[1::2])
        return {"bbox": f"{west},{south},{east},{north}"}
    if named := re.fullmatch(r"p:(\w+):([^:\[]+):[^:]*:\[?([^:\]]*)\]?", value):
        state, town, districts = (part.replace("_", " ") for part in named.groups())
        places = (", ".join(filter(None, (each, town, state))) for each in districts.split(","))
        return {"place": "; ".join(places)}
    raise ValueError(f"its parameter l={value[:60]} can't be honoured: take it out")
