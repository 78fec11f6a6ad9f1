"""How a plan asks for pages, and how several parts of it run side by side."""

from collections import deque
from collections.abc import Generator, Iterable

from yelpscrape.sources.pages import Page, PageQuery

# A plan yields the pages that it wants next, and is sent them; a page that failed is None.
type Steps[T] = Generator[list[PageQuery], list[Page | None], T]


class Ahead(list[PageQuery]):
    """Pages to start fetching. The plan is sent nothing now, and yields them again when due."""


def together(parts: Iterable[Steps[object]]) -> Steps[None]:
    """Each part gets its pages in the order of asking, so their order of arrival has no effect.

    If a part raises, the others are dropped, once their pages have come.
    """
    waiting: deque[tuple[Steps[object], list[PageQuery]]] = deque()

    def advance(part: Steps[object], pages: list[Page | None] | None) -> Steps[None]:
        try:
            queries = next(part) if pages is None else part.send(pages)
        except StopIteration:
            return
        waiting.append((part, queries))
        yield Ahead(queries)

    for part in parts:
        yield from advance(part, None)
    while waiting:
        part, queries = waiting.popleft()
        pages = yield queries
        try:
            yield from advance(part, pages)
        except Exception:
            for _, queries in waiting:
                yield queries
            raise
