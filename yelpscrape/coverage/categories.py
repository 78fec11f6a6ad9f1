"""Noticing a category that the API has ignored, where its list of categories can't be had."""

from dataclasses import replace

from yelpscrape.coverage.pager import Pager
from yelpscrape.coverage.sameness import answer_on
from yelpscrape.coverage.steps import Steps
from yelpscrape.errors import UnknownPlace
from yelpscrape.sources.categories import USE_AN_ALIAS
from yelpscrape.sources.pages import Page, PageQuery


def check_category(pager: Pager, query: PageQuery, page: Page) -> Steps[None]:
    listed = [each for row in page.rows if isinstance(each := row.get("categories"), list)]
    shown = {str(each["alias"]) for categories in listed for each in categories}
    # Restaurants are what an ignored category gives.
    unproven = sorted(set(str(query.filters.category).split(",")) - shown - {"restaurants"})
    if not (shown and unproven):
        return
    names = ["nosuchcategory", *unproven]
    control, *pages = yield from pager.ask(
        [query._replace(filters=replace(query.filters, category=name)) for name in names]
    )
    for name, own in zip(unproven, pages, strict=True):
        if control and own and answer_on(control) == answer_on(own):
            raise UnknownPlace(f"Yelp ignored the category {name!r}", USE_AN_ALIAS)
