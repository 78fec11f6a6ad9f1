"""Noticing a filter that Yelp has ignored: the search then answers as it does without it."""

from dataclasses import replace

from yelpscrape.coverage.pager import Pager
from yelpscrape.coverage.sameness import answer_on
from yelpscrape.coverage.steps import Steps
from yelpscrape.errors import UnknownPlace
from yelpscrape.jobs.search import CAP, Filters
from yelpscrape.sources.pages import Page, PageQuery

LEAVE_IT_OUT = "Check that your plan has that filter, or leave it out."


def check_filters(pager: Pager, query: PageQuery, page: Page, *, can_widen: bool) -> Steps[None]:
    """`can_widen` says whether the source searches with no query and no category."""
    bare = replace(query.filters, attributes=(), open_now=False)
    alone = {name: replace(bare, attributes=(name,)) for name in query.filters.attributes}
    alone |= {"open_now": replace(bare, open_now=True)} if query.filters.open_now else {}
    if not (alone and page.rows):
        return
    answers: dict[PageQuery, Page | None] = {query: page}

    def differ(base: PageQuery, filters: Filters, control: Filters) -> Steps[bool]:
        queries = [base._replace(filters=filters), base._replace(filters=control)]
        new = [each for each in queries if each not in answers]
        answers.update(zip(new, (yield from pager.ask(new)), strict=True))
        one, other = map(answers.get, queries)
        # A request that failed has made the run partial already.
        return not (one and other) or answer_on(one) != answer_on(other)

    for name, filters in alone.items():
        if (yield from differ(query, filters, bare)):
            continue
        # Where the total is capped, any business that was left out shifts the last page.
        last = query._replace(offset=CAP - page.size, opening=False, optional=True)
        if page.yelps_total == CAP and (yield from differ(last, filters, bare)):
            continue
        # Every business of a narrow search may have it.
        wide = query._replace(without_query=True, opening=False)
        if can_widen and (
            yield from differ(wide, replace(filters, category=None), replace(bare, category=None))
        ):
            continue
        raise UnknownPlace(
            f"Yelp ignored the filter {name}: it lists the same without it", LEAVE_IT_OUT
        )
