"""The HTML report, in real Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from yelpscrape.practice.city import invent_city, invent_review
from yelpscrape.practice.http import Reply

ATTACK = '</script><img src=x onerror="window.owned=1"><!--'


@pytest.fixture
def open_report(chromium, user):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        troubles = []
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda r: r.url.startswith("file:") or troubles.append(r.url))

        def open_it(*run):
            page.goto(Path(user.scrapy("report", *run).out.strip()).as_uri())
            for width in (375, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            return page

        yield open_it
        assert not troubles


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

    assert page.inner_text("#count") == "1–25 of 60"
    page.click("#on")
    assert page.inner_text("#count") == "26–50 of 60"
    page.click("th >> text=Rating", click_count=2)
    assert page.inner_text("#rows td") == ATTACK
    assert page.locator("img, a:not([href^='http'])").count() == 0
    assert page.evaluate("window.owned") is None
    page.fill("#search", "cicek")
    assert page.locator("#rows tr td:first-child").all_inner_texts() == ["Çiçek Café"]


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
    assert page.evaluate("cells.some((cell) => cell.state === 'capped')")


def test_a_refused_run(user, yelp, open_report):
    user.crawl(yelp(robots="User-agent: *\nDisallow: /"), query=ATTACK)
    page = open_report()
    assert "robots.txt" in page.inner_text("#outcome h2")
    assert "YELP_API_KEY" in page.inner_text("#outcome")
    assert ATTACK in page.text_content("h1")
    assert page.locator("img, #businesses").count() == 0
