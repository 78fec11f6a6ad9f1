"""Getting the API's list of categories, which the data folder keeps for a day."""

import asyncio
import time
from contextlib import suppress

from msgspec import DecodeError, json

from yelpscrape.crawl.fetcher import Fetcher
from yelpscrape.errors import UnknownPlace
from yelpscrape.runs import notes
from yelpscrape.runs.archive import address_of
from yelpscrape.runs.run import SearchState
from yelpscrape.sources import ApiSource
from yelpscrape.sources.categories import CategoryList, needs_the_list
from yelpscrape.utils.digests import digest
from yelpscrape.utils.files import whole_file

# The API's terms allow no longer.
KEPT_SECONDS = 86_400


class Categories:
    def __init__(self, fetcher: Fetcher, source: ApiSource) -> None:
        self.fetcher, self.source, self.run = fetcher, source, fetcher.run
        self._file = self.run.folder.data_dir / f"categories-{digest(source.base)}.json"
        self._turn = asyncio.Lock()
        self.was_fetched = False
        self._list: CategoryList | None = None

    async def aliases(self, state: SearchState) -> str | None:
        """None where the API gives no list. Raises UnknownPlace for a category that it lacks."""
        typed, archive = state.search.filters.category, self.run.archive
        if not typed:
            return None
        if noted := archive.read(notes.CATEGORIES, state.key):
            return noted
        async with self._turn:
            self._list = self._list or self._kept() or await self._fetch(state.key)
        if self._list:
            archive.write(notes.CATEGORIES, aliases := self._list.aliases_for(typed), state.key)
            return aliases
        if needs_the_list(typed) and state.key not in self.fetcher.cut_short:
            cause = f"category={typed} needs the API's list of categories, which it did not give"
            raise UnknownPlace(cause, "Use aliases, or try again later.")
        return None

    def _kept(self) -> CategoryList | None:
        with suppress(OSError, DecodeError):
            if 0 <= time.time() - self._file.stat().st_mtime < KEPT_SECONDS:
                return json.decode(self._file.read_bytes(), type=CategoryList)
        return None

    async def _fetch(self, search: str) -> CategoryList | None:
        url = self.source.categories_url()
        if self.run.offline and not self.run.archive.get(address_of(url)):
            return None
        self.was_fetched = True
        answer = await self.fetcher.fetch(url, self.source.read_categories, search)
        if answer and answer.value and answer.at >= self.run.launch.at:
            with suppress(OSError), whole_file(self._file) as file:
                file.write(json.encode(answer.value))
        return answer.value if answer else None
