"""The thread that talks to the store, so that a crawl goes on while a batch is written."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from yelpscrape.errors import StoreError
from yelpscrape.store.store import Store

RETRY_SECONDS = 0.25


class StoreWorker:
    """Runs jobs in order. One that fails is tried again until the timeout; then the store is lost.

    The store is opened for the first job.
    """

    def __init__(self, open_store: Callable[[], Store], timeout: float) -> None:
        self._open_store, self._timeout = open_store, timeout
        self._store: Store | None = None
        self._lost: StoreError | None = None
        self._thread = ThreadPoolExecutor(1, "store")

    @property
    def description(self) -> str | None:
        return self._store.description if self._store else None

    async def do[T](self, job: Callable[[Store], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._retry, job))

    def stop_retrying(self) -> None:
        self._timeout = 0

    def close(self) -> None:
        self._thread.shutdown()
        if self._store and not self._lost:
            self._store.driver.close()

    def _retry[T](self, job: Callable[[Store], T]) -> T:
        began = time.monotonic()
        while not self._lost:
            try:
                self._store = self._store or self._open_store()
                return job(self._store)
            except StoreError as error:
                if not self._store or time.monotonic() - began >= self._timeout:
                    self._lost = error
                else:
                    time.sleep(RETRY_SECONDS)
        raise self._lost
