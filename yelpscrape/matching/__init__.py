"""Whether a row of a user's list and a Yelp business are the same. No I/O."""
