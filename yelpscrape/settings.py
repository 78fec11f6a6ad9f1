"""Settings for every spider of the project. addon.py has those for the Yelp spiders alone."""

import os

from yelpscrape import __version__

BOT_NAME = "yelpscrape"
SPIDER_MODULES = ["yelpscrape.spiders"]
COMMANDS_MODULE = "yelpscrape.commands"
# Set by launch.py, whose attempts at a run are one job.
LAUNCHED = False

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
YELP_DAILY_CALLS = os.environ.get("YELP_DAILY_CALLS")
YELP_PRICE_PER_1000 = os.environ.get("YELP_PRICE_PER_1000")
YELP_CHROMIUM = os.environ.get("YELP_CHROMIUM")

USER_AGENT = f"yelpscrape/{__version__}"
ROBOTSTXT_OBEY = True
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
FEED_EXPORT_ENCODING = "utf-8"
FEED_MODE = "append"
# Scrapy checks the format of `-O` before it loads a spider, so the formats that it lacks are here.
FEED_EXPORTERS = {
    "geojson": "yelpscrape.output.exporters.GeoJsonExporter",
    "xlsx": "yelpscrape.output.xlsx.XlsxExporter",
}
LOG_LEVEL = "INFO"
