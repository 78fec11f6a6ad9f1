"""Bad input ends the run before any request, with one line."""

import openpyxl
import pytest

from tests.harness import PLACE, ids
from yelpscrape.errors import UserError
from yelpscrape.jobs import arguments, inputs
from yelpscrape.jobs.job import yelp_job
from yelpscrape.jobs.search import Search
from yelpscrape.places.geometry import Point
from yelpscrape.practice.city import invent_city

SEARCH = {"place": PLACE, "query": "coffee"}
CLEAN = [
    {"place": "Montréal, QC", "query": "tea", "limit": "15"},
    {"place": "02108", "query": "cake"},
]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"plcae": "Boston"}, "unknown argument 'plcae': did you mean 'place'?"),
        ({"details": "flase"}, "bad details 'flase'"),
        ({"run": "../escape"}, "bad run"),
        ({"offline": "true"}, "needs the name of a run"),
        ({"place": None, "query": None}, "no run named"),
        ({"source": "api", "browser": "true"}, "add source=web"),
        ({"source": "api", "radius": "50km", "split": "false"}, "reaches 40 km"),
        ({"env": {"YELP_CONTACT": "a\nX-Other: b"}}, "YELP_CONTACT"),
        ({"settings": {"YELP_BACKOFF_SECONDS": "soon"}}, "bad YELP_BACKOFF_SECONDS"),
    ],
)
def test_a_bad_argument_gets_one_line(user, yelp, given, words):
    server = yelp()
    result = user.crawl(server, **given)
    [line] = result.log.splitlines()
    assert words in line
    assert (result.code, result.records, server.visits) == (1, None, [])
    assert not list(user.folder.rglob("report.json"))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"limit": "0"}, "bad limit"),
        ({"limit": "1.000"}, "bad limit"),
        ({"radius": "5"}, "such as 5km"),
        ({"radius": "1,000m"}, "such as 5km"),
        ({"bbox": "1,2,3"}, "four numbers"),
        ({"bbox": "3,2,1,4"}, "rising order"),
        ({"bbox": "nan,2,3,4"}, "rising order"),
        ({"bbox": "-120,30,-70,45"}, "at most 2000 km"),
        ({"bbox": "1,2,3,4", "radius": "1km"}, "keep one"),
        ({"price": "5"}, "levels from 1 to 4"),
        ({"sort": "distance"}, "bad sort"),
        ({"place": "x" * 251}, "up to 250"),
        ({"query": "a\x1b[2J"}, "plain text"),
        ({"query": ""}, "query is missing"),
        ({"max_age": "30d"}, "add details=true"),
        ({"businesses": "some-alias"}, "leave out place"),
    ],
)
def test_what_is_refused(given, words):
    with pytest.raises(UserError, match=words):
        yelp_job(SEARCH | given, None, has_key=True)


def test_values_as_people_type_them():
    typed = {
        "radius": "3 Mi",
        "price": "$$, 1",
        "details": "TRUE",
        "max_age": "12H",
        "limit": "15.0",
    }
    search = arguments.parse(Search, typed)
    assert (search.radius, search.filters.price, search.details, search.limit) == (
        4828,
        (1, 2),
        True,
        15,
    )
    assert search.max_age.total_seconds() == 12 * 3600
    assert Search("Austin, TX", "Tea").key == Search("austin tx", "tea").key


@pytest.mark.parametrize(
    "text",
    [
        'place,query,limit\n"Montréal, QC",tea,15\n02108,cake,\n',
        "\ufeffTitle\r\n\r\n Place ;QUERY;Limit;\r\nMontréal, QC;tea;15;\r\n;;\r\n02108;cake\r\n",
        "\tplace\tquery\tlimit\tNotes\n\tMontréal, QC\ttea\t15\tmine\n\t02108\tcake",
        'sep=,\nlimit, query, place\n15, tea, "Montréal, QC"\n, cake, 02108\n',
    ],
)
def test_a_searches_file_as_people_save_it(tmp_path, text):
    (tmp_path / "s.csv").write_bytes(text.encode())
    assert list(inputs.read_searches(str(tmp_path / "s.csv")).values()) == CLEAN


def test_a_searches_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Title"],
        [],
        ["Place", "Query", "Limit"],
        ["Montréal, QC", "tea", 15],
        [2108, "cake"],
    ):
        book.active.append(row)
    book.active["A5"].number_format = "00000"
    book.save(tmp_path / "s.xlsx")
    assert list(inputs.read_searches(str(tmp_path / "s.xlsx")).values()) == CLEAN


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"place,query\nAustin,tea\nAustin, TX,tea\n", "row 3: its cells do not fit"),
        (b"place,query,category\nAustin, TX,tea\n", "row 2: its cells do not fit"),
        (b"place,query,limit\nAustin,tea,1\nDallas,tea,lots\n", "row 3: bad limit"),
        (b"place,query,limit\nAustin,tea,1\naustin,Tea,2\n", "row 3: it repeats"),
        (b"place,qeury\nAustin,tea\n", "did you mean 'query'"),
        (b"Austin,tea\n", "no header row"),
        (b"place,query\nMontr\xe9al,tea\n", "not UTF-8"),
        (b"place,query\n" + b"a,b\n" * 10_001, "1 to 10,000 searches"),
        (b"x" * 5_000_001, "over the limit"),
    ],
    ids=range(9),
)
def test_a_bad_searches_file_names_its_fault(tmp_path, content, words):
    (tmp_path / "s.csv").write_bytes(content)
    with pytest.raises(UserError, match=words):
        yelp_job({"searches": str(tmp_path / "s.csv")}, None, has_key=False)


def test_each_search_of_a_file_has_its_own_outcome(any_user, yelp):
    other = invent_city(8, seed=1, name="Quillmoor", centre=Point(32, -97))
    server = yelp(12, other)
    file = any_user.folder / "searches.csv"
    file.write_text(
        f"place;query;details\n{PLACE};tea\nNowhere;tea\n{PLACE};cake;yes\nQuillmoor;tea\n"
    )
    result = any_user.crawl(server, searches=file, source="api", run="many")
    searches = result.report["searches"]
    assert result.outcome == (1, "partial")
    assert [(s["outcome"], s["found"]) for s in searches] == [
        ("complete", 12), ("refused", 0), ("complete", 12), ("complete", 8),
    ]  # fmt: skip
    assert len(result.records) == 20
    assert result.by_id.keys() == any_user.stored().keys() == ids(server.shops + other.shops)
    assert result.by_id[server.shops[0].id]["is_claimed"], "the feed has the record with details"
    assert len(any_user.stored()[server.shops[0].id]["searches"]) == 2
    file.unlink()
    assert len(any_user.crawl(run="many", offline="true").records) == 20


def test_a_list_of_businesses(tmp_path):
    (tmp_path / "list.txt").write_text(
        'My list\nURL\nyelp.com/biz/caf%C3%A9-1?osq=a,b\n\n"b-2"\nb-2\n'
    )
    assert inputs.read_businesses(str(tmp_path / "list.txt")) == ["café-1", "b-2"]
    assert inputs.read_businesses("a, https://www.yelp.com/biz/b#top") == ["a", "b"]
    for bad in ("..", "https://www.yelp.com/adredir?ad=1", "missing.txt", "two words"):
        with pytest.raises(UserError):
            inputs.read_businesses(bad)
