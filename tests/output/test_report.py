"""The HTML report, in real Chromium."""

import csv
import json
import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.harness import PLACE, searches_file, wait_until
from yelpscrape.places.geometry import Point
from yelpscrape.practice.city import invent_city, invent_review
from yelpscrape.practice.http import Reply

ATTACK = '</script><img src=x onerror="window.owned=1"><!--'


@pytest.fixture
def open_report(chromium, user):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(has_touch=True)
        troubles = []
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.on(
            "request",
            lambda r: r.url.startswith(("file:", "blob:", "about:")) or troubles.append(r.url),
        )

        def open_it(*run):
            page.goto(Path(user.scrapy("report", *run).out.strip()).as_uri())
            for width in (375, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            return page

        yield open_it
        assert not troubles


def names(page):
    return page.locator("#rows .name button").all_inner_texts()


def in_view(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return int(re.search(r"\d+", page.get_attribute("#map", "aria-label"))[0])


def test_a_complete_run(user, yelp, open_report):
    server = yelp(60)
    user.crawl(server)
    shop = server.shops[0]
    shop.name, shop.website, shop.rating = ATTACK, "javascript:window.owned=1", 1.0
    shop.categories = [("x", ATTACK)]
    server.shops[1].name = "Çiçek Café"
    figures = user.crawl(server, reviews=2, details="true").report["figures"]
    page = open_report()

    assert page.inner_text("#outcome h2") == "Complete"
    reviews = [invent_review(s, n) for s in server.shops for n in range(min(2, s.review_count))]
    days = [(r.replied - r.written).total_seconds() / 86400 for r in reviews if r.reply]
    assert figures["answered_share"] == pytest.approx(len(days) / len(reviews), abs=1e-4)
    assert figures["mean_days_to_answer"] == pytest.approx(sum(days) / len(days), abs=0.01)
    assert f"{figures['mean_days_to_answer']:.1f} days" in page.inner_text(".tiles")
    assert ATTACK in page.inner_text("#changes")
    painted = "map.getContext('2d').getImageData(0, 0, map.width, map.height).data.some(Boolean)"
    assert page.evaluate(painted)

    assert page.inner_text("#businesses .count") == "1–25 of 60"
    page.click("#businesses .on")
    assert page.inner_text("#businesses .count") == "26–50 of 60"
    page.click("#headings >> text=Rating", click_count=2)
    assert page.inner_text("#rows td") == ATTACK
    page.click("#rows td")
    assert ATTACK in page.inner_text("#record[open] dl")
    page.keyboard.press("Escape")
    assert page.locator("img, a:not([href^='http'])").count() == 0
    assert page.evaluate("window.owned") is None
    page.fill("#search", "cicek")
    assert names(page) == ["Çiçek Café"]


def test_a_partial_run_shows_its_failures_and_capped_cells(user, yelp, open_report):
    city = invent_city(330)
    for shop in city.shops[:300]:
        shop.position = city.centre
    lost = f"/v3/businesses/{city.shops[-1].id}"
    server = yelp(
        city, totals="stuck", intercept=lambda v: Reply(b"", 500) if v.path == lost else None
    )
    user.crawl(server, source="api", details="true", run="r")
    page = open_report("r")
    assert page.inner_text("#outcome h2").startswith("Partial")
    assert "-a run=r" in page.inner_text("#outcome pre")
    assert "HTTP 500" in page.inner_text("#failures") and lost in page.inner_text("#failures")
    assert "capped" in {cell["state"] for cell in json.loads(page.text_content("#data"))["cells"]}


def test_a_refused_run(user, yelp, open_report):
    user.crawl(yelp(robots="User-agent: *\nDisallow: /"), query=ATTACK)
    page = open_report()
    assert "robots.txt" in page.inner_text("#outcome h2")
    assert "YELP_API_KEY" in page.inner_text("#outcome")
    assert ATTACK in page.text_content("h1")
    assert page.locator("img, #businesses").count() == 0


def test_it_says_what_was_asked_and_where_it_went(user, yelp, open_report):
    server, search = yelp(200), {"source": "api", "radius": "1km", "price": 1}
    user.crawl(server, run="before", **search)
    report = user.crawl(server, reviews=1, **search).report
    page = open_report()
    assert "radius=1km price=1" in page.inner_text("header")
    about = page.inner_text("#about")
    assert all(
        fact in about for fact in (report["store"], *report["feeds"], "run before", "written")
    )
    assert "reviews fetched" in page.inner_text(".tiles")
    page.click("#filled summary")
    assert re.search(r"is_closed\s+100% filled", page.inner_text("#filled"))


def test_a_killed_run_has_its_figures_and_a_resume_renews_the_file(user, yelp, open_report):
    server = yelp(900)
    server.site.intercept = lambda _: time.sleep(30 * (len(server.visits) > 12))
    process = user.start_crawl(server, source="api", run="r")
    wait_until(lambda: user.report("r") and user.stored("sightings"))
    process.kill()
    user.finish(process)
    page, stored = open_report("r"), len(user.stored("sightings"))
    assert page.inner_text(".tile").split() == [str(stored), "businesses"]
    server.site.intercept = lambda _: None
    user.crawl(server, source="api", run="r")
    page.reload()
    assert (page.inner_text("#outcome h2"), page.inner_text("#chosen")) == ("Complete", "900 shown")


def test_nothing_to_compare_is_not_nothing_changed(user, yelp, open_report):
    server = yelp(5)
    user.crawl(server)
    user.crawl(server, run="r")
    assert "Nothing changed since run" in open_report().inner_text("#changes")
    user.scrapy("prune", "--older-than", "0", "--records")
    assert "nothing to compare" in open_report("r").inner_text("#changes")


def test_the_real_captures(user, captures, open_report):
    found = user.crawl(spider="saved", path=captures).records
    page = open_report()
    assert "nothing to compare" in page.inner_text("#changes")
    assert page.inner_text("#chosen") == f"{len(found)} shown"
    page.fill("#search", "blueprint")
    page.click("#rows td")
    assert "popular_items" in page.inner_text("#record[open]")


def test_two_towns_are_both_on_the_map(user, yelp, open_report):
    server = yelp(600, invent_city(40, seed=1, name="Quillmoor", centre=Point(32, -97)))
    file = searches_file(user, {"place": PLACE}, {"place": "Quillmoor, TX"})
    user.crawl(server, source="api", query="tea", searches=file)
    assert in_view(open_report()) == 640


def test_changes_say_which_business_and_none_is_cut_off(user, yelp, open_report):
    server = yelp(260)
    closed, moved, target, late, gone = server.shops[:5]
    closed.name = moved.name = late.name = "Twin Cafe"
    user.crawl(server, source="api")
    closed.is_closed, gone.keywords, server.site.moved = True, [], {moved.id: target}
    late.hours = [(late.hours[0][0], 1_380), *late.hours[1:]]
    for shop in server.shops[5:]:
        shop.review_count += 1
    user.crawl(server, source="api", details="true")
    page = open_report()

    page.click("#kinds >> text=closed")
    assert closed.street[0] in page.inner_text("#changes tbody")
    page.click("#kinds >> text=moved")
    assert f"now {target.name}, {target.street[0]}" in page.inner_text("#changes tbody")
    page.click("#kinds >> text=changed")
    seen = [page.inner_text("#changes tbody")]
    while page.is_enabled("#changes .on"):
        page.evaluate("document.querySelector('#changes .on').click()")
        seen.append(page.inner_text("#changes tbody"))
    assert "".join(seen).count("review_count") == 255
    assert re.search(r"hours: Mon \S+ → \S+-23:00$", "\n".join(seen), re.MULTILINE)

    page.fill("#search", "twin")
    assert page.locator("#rows .tag").all_inner_texts() == ["closed"]
    page.click("#clear")
    page.select_option("#status", "not_seen")
    assert names(page) == [gone.name]


def test_searching_as_people_type_and_coming_back(user, yelp, open_report):
    server = yelp(30)
    for shop in server.shops:
        shop.phone = None
    shop.name, shop.phone = "Joe’s", "+15125550188"
    user.crawl(server, source="api")
    page = open_report()
    for typed in ("Joe's", "(512) 555-0188"):
        page.fill("#search", typed)
        assert names(page) == ["Joe’s"]
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#search"), names(page)) == ("(512) 555-0188", ["Joe’s"])


def test_long_values_are_not_clipped(user, yelp, open_report):
    server = yelp(3)
    server.shops[0].name = "The Very Long Name " * 6 + "X" * 60
    server.shops[0].website = "https://long.example/" + "path" * 30
    user.crawl(server, details="true")
    page = open_report()
    fits = """cell => cell.scrollWidth <= cell.clientWidth + 1
        && cell.getBoundingClientRect().right <= innerWidth"""
    for width in (375, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.eval_on_selector_all("#rows td", f"cells => cells.every({fits})")


def test_the_filters_drive_everything_and_the_list_downloads(user, yelp, open_report):
    server, exported = yelp(300), user.folder / "export.csv"
    server.shops[0].name, server.shops[0].rating, server.shops[0].review_count = '=1+1,"x"', 5.0, 50
    server.shops[0].categories = [("cafes", "Cafes")]
    user.crawl(server, source="api")
    user.scrapy(
        "export", exported, "--min-rating", "4.2", "--min-reviews", "20", "--category", "cafes"
    )
    wanted = list(csv.DictReader(exported.read_text("utf-8-sig").splitlines()))
    page = open_report()
    page.fill("#rating", "4.2")
    page.fill("#reviews", "20")
    page.select_option("#category", "Cafes")
    assert page.inner_text("#businesses .count").endswith(f"of {len(wanted)}")
    assert (
        in_view(page) == sum(map(int, page.locator("#ratings b").all_inner_texts())) == len(wanted)
    )
    page.select_option("#by", "city")
    assert page.locator("#comparison td").all_inner_texts()[:2] == [
        "Larkspur Falls",
        str(len(wanted)),
    ]
    with page.expect_download() as download:
        page.click("#download")
    rows = list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    same = ("name", "phone", "hours", "is_closed", "status")
    assert {row["id"]: [row[name] for name in same] for row in rows} == {
        row["id"]: [row[name] for name in same] for row in wanted
    }


def test_the_map_moves_by_mouse_touch_and_keys(user, yelp, open_report):
    user.crawl(yelp(200), source="api")
    page = open_report()
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    touch = page.context.new_cdp_session(page)

    def wheel():
        page.mouse.move(x, y)
        page.mouse.wheel(0, -100)

    def drag():
        page.mouse.down()
        page.mouse.move(x + 330, y)
        page.mouse.up()

    def pinch():
        for kind, gap in (("touchStart", 20), ("touchMove", 70), ("touchEnd", 0)):
            points = [{"x": x + side * gap, "y": y} for side in (-1, 1) if gap]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    for move in (
        wheel,
        drag,
        pinch,
        lambda: page.press("#map", "+"),
        lambda: page.press("#map", "ArrowUp"),
    ):
        page.press("#map", "0")
        assert in_view(page) == 200
        move()
        wait_until(lambda: in_view(page) < 200, 5)
    page.press("#map", "Enter")
    assert "postal_code" in page.inner_text("#record[open]")


def test_a_dark_theme(user, yelp, open_report):
    user.crawl(yelp(3))
    page, background = open_report(), "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(17, 22, 29)" != light
    page.click("#theme")
    assert page.evaluate(background) == light
