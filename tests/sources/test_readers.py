"""Damaged bodies give records or an unreadable page: never a crash."""

import copy
import html
import json
import os
import random
import re
from contextlib import suppress
from functools import partial

import msgspec
import pytest

from yelpscrape.crawl.combine import combine
from yelpscrape.errors import UnknownPlace, Unreadable
from yelpscrape.items import ScrapedBusiness
from yelpscrape.output.table import cells
from yelpscrape.places import answers
from yelpscrape.places.names import read_place
from yelpscrape.practice import api, web
from yelpscrape.practice.city import invent_city, invent_review
from yelpscrape.sources import ApiSource, WebSource
from yelpscrape.sources.pages import BusinessDetails, Page
from yelpscrape.sources.validation import Rejected, clean_business, clean_review
from yelpscrape.store.merge import merge
from yelpscrape.store.sighting import Sighting

CITY = invent_city(3)
SHOP = CITY.shops[0]
REVIEWS = [invent_review(SHOP, n) for n in range(4)]
LISTING = {"categories": [{"alias": "coffee", "title": "Coffee & Tea"}]}
WEB, API = WebSource(""), ApiSource("")
ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    "",
    "x",
    "\ud83d",
    "\x00",
    [],
    [[]],
    [None],
    ["x"],
    {},
    {"x": 1},
]
ODD += [{"__ref": "ROOT_QUERY"}, [{"title": []}], "http://[", "9999-99-99"]


def damaged_data(data, rng):
    data = copy.deepcopy(json.loads(json.dumps(data)))
    for _ in range(rng.randint(1, 3)):
        spots, nodes = [], [data]
        for node in nodes:
            for key in node if isinstance(node, dict) else range(len(node)):
                spots.append((node, key))
                nodes += [node[key]] if isinstance(node[key], dict | list) else []
        if spots:
            node, key = rng.choice(spots)
            node[key] = copy.deepcopy(rng.choice(ODD))
            if rng.random() < 0.2:
                del node[key]
    return data


def damaged_bytes(body, rng):
    start = rng.randrange(len(body))
    end = start + rng.choice([0, 1, 20, len(body)])
    return (
        body[:start] + rng.choice([b"", b'"', b"\xff", b"<", b"[" * 5000, b"&", b"\\"]) + body[end:]
    )


def bodies(kind, rng, monkeypatch):
    """A reader, and a body for it whose data is damaged half of the time."""
    damage = partial(damaged_data, rng=rng) if rng.random() < 0.6 else lambda data: data
    api_bodies = {
        "api-search": {"businesses": [api.business(s) for s in CITY.shops], "total": 3},
        "api-details": api.business(SHOP, detailed=True),
        "api-reviews": {"reviews": [api.excerpt(r) for r in REVIEWS], "total": 4},
    }
    readers = {"api-search": API.read_search, "api-details": API.read_business}
    if kind in api_bodies:
        read = readers.get(kind, API.read_reviews)
        return read, json.dumps(damage(api_bodies[kind])).encode()
    page = web.page
    with monkeypatch.context() as patch:
        patch.setattr(
            web, "page", lambda head, *data: page(head, *damage([list(data[:2])])[0][:2], data[2])
        )
        if kind == "business":
            return WEB.read_reviews, web.business_page(SHOP, REVIEWS)
        return WEB.read_search, web.search_page(CITY, CITY.shops, CITY.shops[:1], 0, 3, kind)


def with_listing(details):
    listing = ScrapedBusiness(LISTING | {"scraped_at": "1"}, {}, "")
    return combine(listing, ScrapedBusiness(details | {"scraped_at": "2"}, {}, "")).fields


def use(answer):
    """Everything that is done with what a reader returns."""
    if isinstance(answer, Page):
        with suppress(UnknownPlace):
            for check in (answers.check_region, answers.check_town):
                check(read_place(CITY.place), answer.place, answer.rows)
        assert all(isinstance(row["id"], str) and row["id"] for row in answer.rows)
        assert answer.size > 0 and answer.total >= 0
    rows = answer.rows if isinstance(answer, Page) else [with_listing(answer.fields)]
    for review in (answer.reviews if isinstance(answer, BusinessDetails) else None) or ():
        with suppress(Rejected):
            review["business_id"] = SHOP.id
            clean_review(review)
            msgspec.json.encode(review)
    for row in rows:
        row = {name: value for name, value in row.items() if value is not None}
        row |= {"source": "web", "scraped_at": "2027-01-01T00:00:00.000Z"}
        with suppress(Rejected):
            clean_business(row, getattr(answer, "country", None))
            msgspec.json.encode(merge(None, Sighting(row, {"key": ""})))
            cells(row, row)


@pytest.mark.parametrize(
    "kind", [*web.LAYOUTS, "business", "api-search", "api-details", "api-reviews"]
)
def test_damaged_bodies(kind, monkeypatch):
    outcomes = set()
    for seed in range(int(os.environ.get("YELP_FUZZ_SEEDS", 400))):
        rng = random.Random(seed)
        try:
            read, body = bodies(kind, rng, monkeypatch)
        except TypeError, IndexError, KeyError:
            continue  # The damage hit the scaffolding around the data.
        try:
            answer = read(200, damaged_bytes(body, rng) if rng.random() < 0.4 else body)
        except Unreadable, UnknownPlace:
            outcomes.add("unreadable")
        else:
            use(answer)
            outcomes.add("records")
    assert outcomes == {"records", "unreadable"}


@pytest.mark.parametrize(
    "piece",
    [
        b"<script data-apollo-state>",
        b"data-hypernova-key",
        b"<",
        b"window.yelp.react_root_props ",
        b"&",
    ],
)
def test_megabytes_of_one_marker_are_just_unreadable(piece):
    with pytest.raises(Unreadable):
        WEB.read_saved(piece * (3_000_000 // len(piece)))


def test_half_an_emoji_spoils_no_page():
    reviews = copy.deepcopy(REVIEWS)
    reviews[0].text = "cut \ud83d, whole \U0001f600, typed \\ud83d"
    [first, *_] = WEB.read_reviews(200, web.business_page(SHOP, reviews)).reviews
    assert first["text"] == "cut \ufffd, whole \U0001f600, typed \\ud83d"


def test_a_block_page_is_known_by_its_host_not_by_words():
    assert WEB.refusal("", 200, {}, web.BLOCK_PAGE)
    mentions = web.search_page(CITY, CITY.shops, [], 0, 3, "2022") + b"captcha-delivery.com"
    assert not WEB.refusal("", 200, {}, mentions)


def test_linked_data_is_the_fallback_only_on_a_whole_page():
    data = {"name": "Tom &amp; Co", "address": {"postalCode": "02108"}}
    page = f"""<html><meta content="{SHOP.id}" name="yelp-biz-id"/>
        <script type="application/ld+json">{json.dumps(data)}</script></html>""".encode()
    fields = {"id": SHOP.id, "name": "Tom & Co", "postal_code": "02108"}
    assert WEB.read_business(200, page).fields == fields
    with pytest.raises(Unreadable, match="cut short"):
        WEB.read_business(200, page.removesuffix(b"</html>"))


def test_the_cache_is_read_from_its_assignment_too():
    page = web.business_page(SHOP, REVIEWS)
    script = re.search(rb"<script data-apollo-state.*?<!--(.*?)--></script>", page)
    cache = html.unescape(script[1].decode())
    assigned = f"<script>window.yelp.react_apollo_state = {cache}; other();</script>"
    assert WEB.read_reviews(200, page.replace(script[0], assigned.encode())) == WEB.read_reviews(
        200, page
    )
