"""Scrapy settings. Those that depend on the source are set by the spider; `-s` beats both."""

import os

from yelpscrape import __version__

BOT_NAME = "yelpscrape"
SPIDER_MODULES = ["yelpscrape.spiders"]
COMMANDS_MODULE = "yelpscrape.commands"

YELP_API_KEY = os.environ.get("YELP_API_KEY")
MONGO_URI = os.environ.get("MONGO_URI")
MONGO_DATABASE = os.environ.get("MONGO_DATABASE")
YELP_DATA_DIR = os.environ.get("YELP_DATA_DIR")
YELP_CONTACT = os.environ.get("YELP_CONTACT")
YELP_WEB_URL = os.environ.get("YELP_WEB_URL") or "https://www.yelp.com"
YELP_API_URL = os.environ.get("YELP_API_URL") or "https://api.yelp.com"
YELP_BACKOFF_SECONDS = os.environ.get("YELP_BACKOFF_SECONDS") or 2
YELP_STORE_WAIT_SECONDS = os.environ.get("YELP_STORE_WAIT_SECONDS") or 10
YELP_PARALLEL_CRAWLS = os.environ.get("YELP_PARALLEL_CRAWLS") or 1
YELP_CHROMIUM = os.environ.get("YELP_CHROMIUM")

USER_AGENT = f"yelpscrape/{__version__}"
ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = 3
CONCURRENT_REQUESTS_PER_DOMAIN = 4
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_START_DELAY = 0
RETRY_TIMES = 5
RETRY_GIVE_UP_LOG_LEVEL = "DEBUG"
# Retries go first, so that a site that is down shows soon.
RETRY_PRIORITY_ADJUST = 1
DOWNLOAD_TIMEOUT = 30

DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
COOKIES_ENABLED = False
METAREFRESH_ENABLED = False
REDIRECT_MAX_TIMES = 5
# Real pages reach 3 MB. This holds before and after decompression.
DOWNLOAD_MAXSIZE = 20 * 1024 * 1024
RESPONSE_MAX_ACTIVE_SIZE = 40 * 1024 * 1024
# Lets a body that fails to decompress be retried.
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
WARN_ON_GENERATOR_RETURN_VALUE = False

DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
    "yelpscrape.middlewares.archive.RobotsMiddleware": 100,
    "yelpscrape.middlewares.archive.BackoffMiddleware": 550,
    "yelpscrape.middlewares.archive.RefusalMiddleware": 570,
    "yelpscrape.middlewares.decompress.DecompressMiddleware": 590,
    # Between decompression and redirection: it keeps a page as it arrived.
    "yelpscrape.middlewares.archive.ArchiveMiddleware": 595,
    "yelpscrape.middlewares.archive.SafeRedirectMiddleware": 600,
}
# The first three drop responses or requests without a word; the rest are not needed.
SPIDER_MIDDLEWARES = {
    "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
    "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
    "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
    "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
    "scrapy.spidermiddlewares.stickymeta.StickyMetaParamsMiddleware": None,
}
REFERRER_POLICY = "no-referrer"
ITEM_PIPELINES = {
    "yelpscrape.pipelines.store.ValidatePipeline": 100,
    "yelpscrape.pipelines.store.DeduplicatePipeline": 200,
    "yelpscrape.pipelines.store.StorePipeline": 300,
}
EXTENSIONS = {
    "scrapy.extensions.logstats.LogStats": None,
    "scrapy.extensions.feedexport.FeedExporter": None,
    "yelpscrape.extensions.feeds.Feeds": 0,
    "yelpscrape.extensions.progress.Progress": 0,
    "yelpscrape.extensions.stats.RunStats": 0,
}

FEED_EXPORT_ENCODING = "utf-8"
FEED_MODE = "append"
FEED_STORAGES = {
    "": "yelpscrape.extensions.feeds.WholeFileStorage",
    "file": "yelpscrape.extensions.feeds.WholeFileStorage",
}
FEED_EXPORTERS = {
    "json": "yelpscrape.output.exporters.JsonExporter",
    "jsonl": "yelpscrape.output.exporters.JsonLinesExporter",
    "jsonlines": "yelpscrape.output.exporters.JsonLinesExporter",
    "jl": "yelpscrape.output.exporters.JsonLinesExporter",
    "geojson": "yelpscrape.output.exporters.GeoJsonExporter",
    "csv": "yelpscrape.output.exporters.CsvExporter",
    "xlsx": "yelpscrape.output.exporters.XlsxExporter",
}

LOG_LEVEL = "INFO"
LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
# Scrapy's own notices come back with an explicit -L.
LOG_LEVELS = {
    "scrapy": "WARNING",
    "scrapy-playwright": "ERROR",
    "pymongo": "WARNING",
    "asyncio": "WARNING",
}
LOG_VERSIONS: list[str] = []
