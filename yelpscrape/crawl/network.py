"""The Scrapy settings that follow from a run's source and arguments."""

from scrapy.settings import BaseSettings

from yelpscrape import __version__, config
from yelpscrape.errors import UserError
from yelpscrape.runs.run import Run
from yelpscrape.sources import Source

# A key pays for four calls a second.
KEYED_SETTINGS = {
    "DOWNLOAD_DELAY": 0.25,
    "DOWNLOAD_DELAY_JITTER": 0,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 4,
    "DEFAULT_REQUEST_HEADERS": {"Accept": "application/json"},
}


def configure_network(settings: BaseSettings, run: Run, source: Source) -> None:
    """Raises UserError for a setting that can't work."""
    config.number(settings, "YELP_BACKOFF_SECONDS")
    if contact := config.header_text(settings, "YELP_CONTACT"):
        settings.set("USER_AGENT", f"yelpscrape/{__version__} (+{contact})", "spider")
    if run.job.browser and not source.works_in_browser:
        raise UserError("browser=true is for web pages: add source=web")
    if source.needs_key:
        if not (config.header_text(settings, "YELP_API_KEY") or run.offline):
            raise UserError("the API needs a key: set YELP_API_KEY")
        settings.setdict(KEYED_SETTINGS, "addon")
    if run.job.browser and not run.offline:
        from yelpscrape.crawl.browser import browser_settings

        settings.setdict(browser_settings(settings), "spider")

    crawls = config.number(settings, "YELP_PARALLEL_CRAWLS", 1)
    settings.set("DOWNLOAD_DELAY", config.number(settings, "DOWNLOAD_DELAY") * crawls, "cmdline")
    if run.offline or not source.obeys_robots:
        settings.set("ROBOTSTXT_OBEY", False, "cmdline")
    if run.offline:
        settings.setdict({"RETRY_ENABLED": False, "REDIRECT_ENABLED": False}, "cmdline")
