"""The spiders. Each names its arguments and its task; yelpscrape.crawl does the work."""
