"""The add-on that sets Scrapy up for our spiders. Any other spider gets Scrapy as it comes."""

from collections.abc import Mapping
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from yelpscrape import settings as project_settings
from yelpscrape.component import find_run
from yelpscrape.runs.run import Run
from yelpscrape.utils.internals import skip_unused_imports

# `-s`, `custom_settings` and settings.py all win over these.
DEFAULTS = {
    "DOWNLOAD_DELAY": 3,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0,
    "RETRY_TIMES": 5,
    "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",
    "DOWNLOAD_TIMEOUT": 30,
    "COOKIES_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "REDIRECT_MAX_TIMES": 5,
    # Real pages reach 3 MB. This holds before and after decompression.
    "DOWNLOAD_MAXSIZE": 20 * 1024 * 1024,
    "RESPONSE_MAX_ACTIVE_SIZE": 40 * 1024 * 1024,
    # Lets a body that fails to decompress be retried.
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "LOG_FORMAT": "%(asctime)s %(levelname)s %(message)s",
    "LOG_VERSIONS": [],
}
QUIET_LOGGERS = {"scrapy": "WARNING", "scrapy-playwright": "ERROR", "asyncio": "WARNING"}

API_KEY_MIDDLEWARE = {"yelpscrape.middlewares.api_key.ApiKeyMiddleware": 60}
ARCHIVE_MIDDLEWARE = "yelpscrape.middlewares.archive.ArchiveMiddleware"
RUN_STATS = "yelpscrape.extensions.stats.RunStats"
PROGRESS = "yelpscrape.extensions.progress.Progress"
COMPONENTS: dict[str, dict[str, object]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "yelpscrape.middlewares.robots.RobotsMiddleware": 100,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "yelpscrape.middlewares.backoff.BackoffMiddleware": 550,
        "yelpscrape.middlewares.refusal.RefusalMiddleware": 570,
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
        "yelpscrape.middlewares.decompress.DecompressMiddleware": 590,
        # Between decompression and redirection, so that it keeps a page as it arrived.
        ARCHIVE_MIDDLEWARE: 595,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "yelpscrape.middlewares.redirect.SafeRedirectMiddleware": 600,
    },
    "DOWNLOAD_HANDLERS_BY_NAME": {"yelp": "yelpscrape.middlewares.rate_limit.RateLimitHandler"},
    # Below zero, so that a user's pipelines come after them, and can't leave holes in the history.
    "ITEM_PIPELINES": {
        "yelpscrape.pipelines.validate.ValidatePipeline": -300,
        "yelpscrape.pipelines.deduplicate.DeduplicatePipeline": -200,
        "yelpscrape.pipelines.store.StorePipeline": -100,
    },
    "EXTENSIONS": {
        "scrapy.extensions.logstats.LogStats": None,
        "scrapy.extensions.feedexport.FeedExporter": None,
        "yelpscrape.extensions.feeds.Feeds": 0,
        "yelpscrape.extensions.shutdown.Shutdown": 0,
        RUN_STATS: 1,
        PROGRESS: 2,
    },
    "FEED_STORAGES": dict.fromkeys(
        ("", "file"), "yelpscrape.extensions.feed_storage.WholeFileStorage"
    ),
    "FEED_EXPORTERS": {
        **dict.fromkeys(
            ("jsonl", "jsonlines", "jl"), "yelpscrape.output.exporters.JsonLinesExporter"
        ),
        "json": "yelpscrape.output.exporters.JsonExporter",
        "xml": "yelpscrape.output.exporters.XmlExporter",
        "csv": "yelpscrape.output.exporters.CsvExporter",
    },
}


class YelpAddon:
    def __init__(self, run: Run | None, *, is_recorded: bool) -> None:
        self.run, self.is_recorded = run, is_recorded

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(find_run(crawler), is_recorded=getattr(crawler.spider, "is_recorded", True))

    @classmethod
    def enable(cls, settings: BaseSettings) -> None:
        """Our spiders call this, so that a user's own ADDONS does not leave ours out."""
        # A subclass may live in another project, whose settings lack ours.
        settings.setmodule(project_settings, "addon")
        settings.setdict(DEFAULTS, "addon")
        # An explicit -L brings Scrapy's own log back.
        explicit = settings.getpriority("LOG_LEVEL") == SETTINGS_PRIORITIES["cmdline"]
        _add(settings, "LOG_LEVELS", {"pymongo": "WARNING", **({} if explicit else QUIET_LOGGERS)})
        _add(settings, "ADDONS", {f"{__name__}.{cls.__name__}": 1_000})

    def update_settings(self, settings: BaseSettings) -> None:
        skip_unused_imports(settings)
        _add(settings, "DOWNLOADER_MIDDLEWARES", API_KEY_MIDDLEWARE)
        if not self.run:
            return
        if self.run.source and self.run.source.needs_key:
            # After decompression, so that a key echoed in a body can be taken out of it.
            _add(settings, "DOWNLOADER_MIDDLEWARES", {ARCHIVE_MIDDLEWARE: 585})
        if not self.is_recorded:
            _add(settings, "EXTENSIONS", dict.fromkeys((RUN_STATS, PROGRESS)))
        for name, components in COMPONENTS.items():
            _add(settings, name, components)
        # The archive does the work of both, and either would serve stale state to a resumed run.
        settings.setdict({"JOBDIR": None, "HTTPCACHE_ENABLED": False}, "cmdline")


def _add(settings: BaseSettings, name: str, entries: Mapping[str, object]) -> None:
    """Add to a setting that is a dict, whoever set it. The entries that it has already stand."""
    priority = max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"])
    settings.set(name, {**entries, **settings.getdict(name)}, priority)
