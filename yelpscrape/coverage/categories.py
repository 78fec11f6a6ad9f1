"""Noticing a category that the API has ignored. It then answers as for no category."""

from dataclasses import replace

from yelpscrape.coverage.pager import Pager, Steps
from yelpscrape.errors import UnknownPlace
from yelpscrape.sources.pages import Page, PageQuery

# The API's rows name only their narrowest categories, so these never show in them.
TOP_CATEGORIES = frozenset(
    "active arts auto beautysvc education eventservices financialservices food health homeservices "
    "hotelstravel localflavor localservices massmedia nightlife pets professional "
    "publicservicesgovt realestate religiousorgs restaurants shopping".split()
)


def check_category(pager: Pager, query: PageQuery, page: Page) -> Steps[None]:
    category = str(query.filters.category)
    listed = [each for row in page.rows if isinstance(each := row.get("categories"), list)]
    shown = {str(each["alias"]) for categories in listed for each in categories}
    if not shown or set(category.split(",")) & (shown | TOP_CATEGORIES):
        return
    unknown = replace(query.filters, category="nosuchcategory")
    [control] = yield from pager.ask([query._replace(filters=unknown)])
    if control and control.total == page.total and set(control.ids) == set(page.ids):
        raise UnknownPlace(f"Yelp ignored the category {category!r}")
