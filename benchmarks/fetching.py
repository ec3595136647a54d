"""What fetching a website costs, beside a bare client and again unchanged: python -m benchmarks.fetching"""

import argparse
import asyncio
import random
import tempfile
import time
from pathlib import Path

import aiohttp

from benchmarks.indexing import WORDS
from bots.knowledge.library import Library
from bots.knowledge.sources.origin import Before, Fetched
from bots.knowledge.sources.website import CONCURRENCY, Website
from personas.schema import Persona
from storage.database import Database
from tests.fakes.website import FakeSite, page

LINKS = 20


def pages(count: int) -> dict[str, str]:
    chance, paths = random.Random(0), ["/", *(f"/page-{number}/" for number in range(1, count))]
    return {
        path: page(
            f"Page {number}",
            " ".join(chance.choices(WORDS, k=300)),
            *(paths[(number * LINKS + step) % count] for step in range(1, LINKS + 1)),
        )
        for number, path in enumerate(paths)
    }


async def bare(site: FakeSite) -> None:
    """Is told every address, and looks at no page."""
    paths = iter(site.pages)
    async with aiohttp.ClientSession() as session:

        async def work() -> None:
            for path in paths:
                async with session.get(site.url + path) as response:
                    await response.read()

        await asyncio.gather(*(work() for _ in range(CONCURRENCY)))


async def crawl(site: FakeSite) -> None:
    async def no_links(_path: str) -> list[str]:
        return []

    findings = Website(site.url, {}, lambda _: False).read(Before(entries={}, version="", links=no_links))
    if sum([isinstance(each, Fetched) async for each in findings]) != len(site.pages):
        raise SystemExit("The crawl missed pages.")


async def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with FakeSite() as site, Database.opened(Path(folder) / "walkon.db") as database:
            site.pages = pages(count)
            library = Library(Path(folder), database, None)
            await library.refresh({"desk": Persona(id="desk", knowledge=[{"site": site.url}])})
            for name, work in {
                "A bare client": lambda: bare(site),
                "Fetching, and finding the links": lambda: crawl(site),
                "First sync, with parsing and no embedding": lambda: library.sync("now"),
                "A sync with nothing changed": lambda: library.sync("now"),
            }.items():
                start = time.perf_counter()
                await work()
                print(f"{name}: {time.perf_counter() - start:.2f} s", flush=True)
            [status] = await library.statuses()
            await library.close()
    if status.report.documents != count or status.report.failure:
        raise SystemExit(f"The sync missed pages. {status.report.failure}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    asyncio.run(main(parser.parse_args().pages))
