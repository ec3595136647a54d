import asyncio
from contextlib import aclosing

import pytest

from bots.model.batching import batches


async def test_what_arrives_together_is_one_batch_and_a_failure_comes_after_it():
    more = asyncio.Event()

    async def pieces():
        yield "a"
        yield "b"
        await more.wait()
        yield "c"
        raise OSError("cut")

    arrivals = batches(pieces())
    assert await anext(arrivals) == ["a", "b"]
    more.set()
    assert await anext(arrivals) == ["c"]
    with pytest.raises(OSError, match="cut"):
        await anext(arrivals)


async def test_a_reader_who_leaves_closes_the_stream():
    closed = asyncio.Event()

    async def pieces():
        try:
            yield "a"
            await asyncio.Event().wait()
        finally:
            closed.set()

    async with aclosing(batches(pieces())) as arrivals:
        await anext(arrivals)
    assert closed.is_set()
