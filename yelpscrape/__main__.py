"""The `yelpscrape` program: Scrapy's commands for this project, from any folder."""

import os


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "yelpscrape.settings"
    from scrapy.cmdline import execute

    execute()


if __name__ == "__main__":
    main()
