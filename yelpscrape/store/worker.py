"""The thread that talks to the store, so that a crawl goes on while a batch is written."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from yelpscrape.errors import StoreError
from yelpscrape.store.store import Store

T = TypeVar("T")


class StoreWorker:
    """Runs jobs in order. One that fails is tried again for a while; then the store is lost."""

    def __init__(self, store: Store, timeout: float) -> None:
        self.description = store.description
        self.timeout = timeout
        self.lost: StoreError | None = None
        self._store = store
        self._thread = ThreadPoolExecutor(1, "store")

    def submit(self, job: Callable[[Store], T]) -> Future[T]:
        return self._thread.submit(self._persist, job)

    async def do(self, job: Callable[[Store], T]) -> T:
        return await asyncio.wrap_future(self.submit(job))

    def close(self) -> None:
        self._thread.shutdown()
        if not self.lost:
            self._store.driver.close()

    def _persist(self, job: Callable[[Store], T]) -> T:
        began = time.monotonic()
        while not self.lost:
            try:
                return job(self._store)
            except StoreError as error:
                if time.monotonic() - began >= self.timeout:
                    self.lost = error
                else:
                    time.sleep(0.25)
        raise self.lost
