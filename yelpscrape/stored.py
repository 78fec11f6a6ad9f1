"""The store from Python: `pandas.DataFrame(yelpscrape.businesses(run="week-2"))`."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing

from yelpscrape.errors import UserError
from yelpscrape.output.criteria import Criteria
from yelpscrape.output.selection import Record, Selection
from yelpscrape.runs.folder import data_folder
from yelpscrape.store.store import open_store
from yelpscrape.utils.redaction import protect


def businesses(**selections: object) -> Iterator[Record]:
    """The rows of `scrapy export`. The keywords are its selections, such as `min_rating=4`."""
    return _read(Selection.businesses, Criteria.of(selections))


def reviews(**selections: object) -> Iterator[Record]:
    """The reviews of the businesses that these keywords select."""
    return _read(Selection.reviews, Criteria.of(selections))


def _read(records: Callable[[Selection], Iterator[Record]], criteria: Criteria) -> Iterator[Record]:
    setting = os.environ.get
    protect(None, setting("MONGO_URI"))
    store = open_store(
        setting("MONGO_URI"), setting("MONGO_DATABASE"), data_folder(setting("YELP_DATA_DIR"))
    )
    with closing(store.driver):
        if criteria.run and not store.run(criteria.run):
            raise UserError(f"there is no run named {criteria.run} in {store.description}")
        selection = Selection(store, criteria)
        yield from records(selection)
    for note in selection.notes + store.damage:
        warnings.warn(note, stacklevel=2)
