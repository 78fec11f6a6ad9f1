"""Helpers that know nothing of Yelp."""
