"""Loading web pages in an ordinary Chromium, through scrapy-playwright."""

import asyncio
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from yelpscrape.errors import UnknownPlace, Unreadable, UserError
from yelpscrape.sources.web import is_block_page

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
SKIPPED = {"image", "font", "media"}
SCRIPT_SECONDS = 10
# Copies props that a script has built into the page's text, where the readers and the archive
# look. Returns the page's HTTP status.
EXPOSE_PROPS = """() => {
    const props = window.yelp?.react_root_props;
    document.getElementById("yelpscrape-props")?.remove();
    if (props) {
        const json = JSON.stringify(props).replaceAll("<", "\\\\u003c");
        const copy = Object.assign(document.createElement("script"), {
            id: "yelpscrape-props",
            type: "text/plain",
            text: "window.yelp.react_root_props = " + json,
        });
        document.documentElement.prepend(copy);
    }
    return performance.getEntriesByType("navigation")[0]?.responseStatus;
}"""


def browser_settings(settings: BaseSettings) -> dict[str, object]:
    try:
        import scrapy_playwright  # noqa: F401
        from playwright.async_api import Error
    except ImportError:
        raise UserError(
            "browser=true needs one more package: pip install scrapy-playwright"
        ) from None
    options = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
    chromium = find_chromium(settings["YELP_CHROMIUM"] or options.get("executable_path"))
    # Scrapy decides when to stop; a browser that closed itself on Ctrl-C would look like a fault.
    own_signals = {"handle_sigint": False, "handle_sigterm": False}
    settings.set(
        "PLAYWRIGHT_LAUNCH_OPTIONS",
        own_signals | options | {"executable_path": chromium},
        "cmdline",
    )
    return {
        "YELP_DOWNLOAD_HANDLER": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler",
        "PLAYWRIGHT_ABORT_REQUEST": _skip,
        "PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT": settings.getfloat("DOWNLOAD_TIMEOUT") * 1_000,
        "RETRY_EXCEPTIONS": [*settings.getlist("RETRY_EXCEPTIONS"), Error],
    }


def request_meta(settings: BaseSettings, read: Callable[[int, bytes], object]) -> dict[str, object]:
    from scrapy_playwright.page import PageMethod

    seconds = min(SCRIPT_SECONDS, settings.getfloat("DOWNLOAD_TIMEOUT"))
    return {
        "playwright": True,
        "playwright_context_kwargs": {
            "user_agent": settings["USER_AGENT"],
            "accept_downloads": False,
            "ignore_https_errors": not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        },
        "playwright_page_methods": [PageMethod(partial(_await_data, read, seconds))],
    }


def find_chromium(given: str | None) -> str:
    if given:
        if not (found := shutil.which(given)):
            raise UserError(
                f"no Chromium at {given}: "
                "correct YELP_CHROMIUM, or unset it and run `playwright install chromium`"
            )
        return found
    if found := next(filter(None, map(shutil.which, NAMES)), None):
        return found
    # In a thread, as Playwright's blocking interface refuses to run inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        own = thread.submit(_playwrights_own).result()
    if not Path(own).exists():
        raise UserError(
            "no Chromium found: run `playwright install chromium`, or set YELP_CHROMIUM"
        )
    return own


def _playwrights_own() -> str:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return playwright.chromium.executable_path


def _skip(request: Any) -> bool:
    return request.resource_type in SKIPPED or "/adredir" in request.url.partition("?")[0]


async def _await_data(read: Callable[[int, bytes], object], seconds: float, page: Any) -> None:
    """Give the page's scripts time, until it can be read or plainly never will be."""
    deadline = time.monotonic() + seconds
    while True:
        # A script that never yields would leave these calls waiting for ever.
        async with asyncio.timeout(seconds + 1):
            status = await page.evaluate(EXPOSE_PROPS)
            body = (await page.content()).encode(errors="replace")
        try:
            read(200, body)
        except UnknownPlace:
            return
        except Unreadable:
            if status == 200 and not is_block_page(body) and time.monotonic() < deadline:
                await asyncio.sleep(0.2)
                continue
        return
