"""Running an async iterator ahead of its reader."""

import asyncio
from collections.abc import AsyncIterator


class Prefetch[T]:
    """Starts at once, and stays at most `size` values ahead. The values must not be None."""

    def __init__(self, values: AsyncIterator[T], size: int) -> None:
        self._queue: asyncio.Queue[T | None] = asyncio.Queue(size)
        self._error: Exception | None = None
        self._task = asyncio.create_task(self._fill(values))

    async def __aiter__(self) -> AsyncIterator[T]:
        while (value := await self._queue.get()) is not None:
            yield value
        if self._error:
            raise self._error

    async def _fill(self, values: AsyncIterator[T]) -> None:
        try:
            async for value in values:
                await self._queue.put(value)
        except Exception as error:
            self._error = error
        await self._queue.put(None)
