"""The `yelpscrape` program: Scrapy's commands for this project, from any folder."""

import os


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "yelpscrape.settings"
    from scrapy.cmdline import execute
    from scrapy.utils.project import get_project_settings

    settings = get_project_settings()
    settings.set("PROGRAM_NAME", "yelpscrape")
    execute(settings=settings)


if __name__ == "__main__":
    main()
