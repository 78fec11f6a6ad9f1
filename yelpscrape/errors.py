"""Errors whose message is one line that a user can act on."""


class UserError(Exception):
    """Something that the user must put right: an argument, a file, a setting."""


class StoreError(UserError):
    """The store can't be reached or written."""


class Unreadable(Exception):
    """A response that does not hold what was asked for."""


class UnknownPlace(Exception):
    """Yelp does not know the place or category of one search, or took it for another."""
