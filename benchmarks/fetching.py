"""What fetching a website costs, beside a bare client and again unchanged: python -m benchmarks.fetching"""

import argparse
import asyncio
import multiprocessing
import os
import random
import socket
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import aiohttp
from aiohttp import web

from benchmarks.indexing import WORDS
from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from bots.knowledge.library import Library
from bots.knowledge.sources.origin import OF_THE_FOLDER, Before, Fetched
from bots.knowledge.sources.website import CONCURRENCY, Website
from personas.schema import Persona
from storage.database import Database
from tests.fakes.website import page

LINKS = 20
ROUNDS = 5
PLAIN = "/plain"

Work = Callable[[], Awaitable[object]]


def paths(count: int) -> list[str]:
    return ["/", *(f"/page-{number}/" for number in range(1, count))]


def serve(listener: socket.socket, count: int, delay: float) -> None:
    chance, names = random.Random(0), paths(count)
    pages = {
        path: page(
            f"Page {number}",
            " ".join(chance.choices(WORDS.split(), k=300)),
            *(names[(number * LINKS + step) % count] for step in range(1, LINKS + 1)),
        ).encode()
        for number, path in enumerate(names)
    }

    # The same bytes as plain text, in which no links are looked for, and a sitemap to find them by.
    listed = "\n".join(f"http://127.0.0.1:{listener.getsockname()[1]}{PLAIN}{path}" for path in names)

    async def answer(request: web.Request) -> web.Response:
        if delay:
            await asyncio.sleep(delay)
        if request.path == f"{PLAIN}/sitemap.xml":
            return web.Response(text=listed)
        if (path := request.path.removeprefix(PLAIN)) not in pages:
            return web.Response(status=404)
        if request.headers.get("If-None-Match") == '"1"':
            return web.Response(status=304)
        kind = "text/html" if path == request.path else "text/plain"
        return web.Response(body=pages[path], content_type=kind, headers={"ETag": '"1"'})

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    web.run_app(app, sock=listener, access_log=None, print=None)


@contextmanager
def website(count: int, delay: float) -> Iterator[str]:
    """In a process of its own, so that its work is not counted as the client's."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("fork").Process(target=serve, args=(listener, count, delay))
        server.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.kill()
            server.join()


async def bare(url: str, count: int) -> None:
    """Is told every address, and looks at no page."""
    waiting = iter(paths(count))
    async with aiohttp.ClientSession() as session:

        async def work() -> None:
            for path in waiting:
                async with session.get(url + path) as response:
                    await response.read()

        await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


async def crawl(url: str, count: int) -> None:
    async def no_links(_paths: Sequence[str]) -> dict[str, str]:
        return {}

    findings = Website(url, {}, lambda _: False, OF_THE_FOLDER).read(Before(entries={}, links=no_links))
    if sum([isinstance(each, Fetched) async for each in findings]) != count:
        raise SystemExit("The crawl missed pages.")


async def timed(work: Work) -> tuple[float, float]:
    """Seconds on the clock, and of a processor. The latter include the children that ended meanwhile."""

    def now() -> tuple[float, float]:
        used = os.times()
        return time.perf_counter(), time.process_time() + used.children_user + used.children_system

    start = now()
    await work()
    return now()[0] - start[0], now()[1] - start[1]


def say(name: str, times: Sequence[float], beside: Sequence[float] = ()) -> None:
    ratios = f" ({times[0] / beside[0]:.3g} and {times[1] / beside[1]:.3g} times)" if beside else ""
    print(f"{name}: {times[0]:.2f} s, {times[1]:.2f} s of a processor{ratios}", flush=True)


def medians(rounds: Sequence[Sequence[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


@asynccontextmanager
async def library_of(url: str, count: int, *, embed: bool) -> AsyncIterator[tuple[Library, Work]]:
    """With what takes in the fetched pages."""
    cast = {"desk": Persona(id="desk", knowledge=[{"site": url}])}
    with tempfile.TemporaryDirectory() as folder:
        async with Database.opened(Path(folder) / "walkon.db") as database:
            embedder = await load_embedder(SearchSettings(), database, Path(folder)) if embed else None
            library = Library(Path(folder), database, embedder)
            await library.refresh(cast)
            yield library, lambda: library.refresh(cast)
            [status] = await library.statuses()
            await library.close()
    if status.report.documents != count or status.report.failure:
        raise SystemExit(f"The sync missed pages. {status.report.failure}")


async def fetching(url: str, count: int) -> None:
    ways: dict[str, Work] = {
        "A bare client": lambda: bare(url, count),
        "Fetching by a sitemap, with no HTML to parse": lambda: crawl(f"{url}{PLAIN}/", count),
        "Fetching, and parsing each page for its links": lambda: crawl(f"{url}/", count),
    }
    await bare(url, count)
    # In turns, so that other work on the machine weighs on all alike.
    rounds = [[await timed(work) for work in ways.values()] for _ in range(ROUNDS)]
    times = [medians(each) for each in zip(*rounds, strict=True)]
    for name, own in zip(ways, times, strict=True):
        say(name, own, times[0])


async def syncing(url: str, count: int, embed: bool) -> None:
    async with library_of(url, count, embed=embed) as (library, take_in):

        async def sync() -> None:
            await library.sync("now")
            await take_in()
            await library.fill()
            await library.close()  # Ends the parser, so that its time counts.

        say(f"First sync, {'with' if embed else 'without'} embedding", first := await timed(sync))
        say("A sync with nothing changed", medians([await timed(sync) for _ in range(ROUNDS)]), first)


async def memory(url: str, count: int) -> None:
    """Of Python's objects in this process, which leaves out the parser and the search index."""
    async with library_of(url, count, embed=False) as (library, _):
        # From the first page on: what a sync does before that would be the peak, whatever the site's size.
        await library.sync("now", on_progress=lambda _title, done: tracemalloc.start() if done == 1 else None)
        print(
            f"At most, in a first sync of {count:,} pages: {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=("fetching", "syncing", "memory"), default="fetching")
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--delay", type=float, default=0, help="Seconds that the server takes for a page.")
    parser.add_argument("--embed", action="store_true", help="For syncing: with the default embedder.")
    given = parser.parse_args()
    with website(given.pages, given.delay) as address:
        match given.what:
            case "fetching":
                asyncio.run(fetching(address, given.pages))
            case "syncing":
                asyncio.run(syncing(address, given.pages, given.embed))
            case "memory":
                asyncio.run(memory(address, given.pages))
