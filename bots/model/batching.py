"""A stream's pieces, taken in the batches in which they arrive."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TypeVar

T = TypeVar("T")


async def batches(pieces: AsyncGenerator[T, None]) -> AsyncGenerator[list[T], None]:
    """All that has come since the last batch, so that a reader who falls behind has less to do."""
    arrived: list[T] = []
    news = asyncio.Event()

    async def read() -> None:
        async with aclosing(pieces):
            async for piece in pieces:
                arrived.append(piece)
                news.set()

    reading = asyncio.create_task(read())
    reading.add_done_callback(lambda _: news.set())
    try:
        while arrived or not reading.done():
            await news.wait()
            news.clear()
            if batch := arrived[:]:
                arrived.clear()
                yield batch
        reading.result()
    finally:
        reading.cancel()
        await asyncio.gather(reading, return_exceptions=True)
