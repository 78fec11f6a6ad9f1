import asyncio

import pytest

from yelpscrape.utils.prefetch import Prefetch


def test_it_runs_only_so_far_ahead_and_passes_an_error_on():
    made, read = [], []

    async def numbers():
        for number in range(10):
            made.append(number)
            yield number
        raise KeyError

    async def main():
        values = Prefetch(numbers(), 3)
        await asyncio.sleep(0.01)
        assert made == [0, 1, 2, 3]
        async for value in values:
            read.append(value)

    with pytest.raises(KeyError):
        asyncio.run(main())
    assert read == list(range(10))
