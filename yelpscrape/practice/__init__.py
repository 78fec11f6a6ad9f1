"""An invented Yelp, site and API, for the demo, the tests and the benchmarks."""
