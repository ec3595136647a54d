"""Kill a migration and a sync at random moments, and see what the next start finds.

python -m benchmarks.interruptions [--kills 30] [--seed 1]
"""

import argparse
import asyncio
import multiprocessing
import random
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from multiprocessing.synchronize import Event
from pathlib import Path

from storage.database import Database
from tests.fakes.website import FakeSite, page
from tests.harness import KEYWORDS_ONLY, write_folder
from tests.processes import Process, eventually
from walkon.folder.loading import load_folder
from walkon.wiring import assemble, database_location

RELEASED = Path(__file__).parents[1] / "tests" / "storage" / "versions" / "0001.sql"
STORED_TURNS = 30_000
PAGES = 60


def _released_database(file: Path) -> None:
    with closing(sqlite3.connect(file)) as database:
        database.executescript(RELEASED.read_text("utf-8"))
        for table in ("inbox", "lines", "traces"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            varied = {"id": "100 + n", "identity": "n", "message": "n"}
            values = ", ".join(varied.get(column, f'"{column}"') for column in columns)
            copies = "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies LIMIT ?)"
            database.execute(
                f"{copies} INSERT INTO {table} SELECT {values} FROM copies, {table}", [STORED_TURNS]
            )
        database.commit()


def _migrate(file: Path, begins: Event) -> None:
    async def open_it() -> None:
        await (await Database.open(file)).close()

    begins.set()
    asyncio.run(open_it())


def _contents(file: Path) -> list[str]:
    with closing(sqlite3.connect(file)) as database:
        return [*map(str, database.execute("PRAGMA integrity_check")), *sorted(database.iterdump())]


async def migrations(folder: Path, kills: int, chance: random.Random) -> Counter[str]:
    """Each ends whole if the database, once opened again, equals one whose migration was left alone."""
    context, released, tally = (
        multiprocessing.get_context("forkserver"),
        folder / "released.db",
        Counter[str](),
    )
    context.set_forkserver_preload(["storage.database", "alembic.command", "tests.harness"])
    _released_database(released)

    def start(name: str) -> tuple[Path, multiprocessing.process.BaseProcess]:
        file, begins = shutil.copy(released, folder / name), context.Event()
        (process := context.Process(target=_migrate, args=(file, begins))).start()
        begins.wait()
        return file, process

    file, process = start("undisturbed.db")
    began = time.monotonic()
    process.join()
    seconds, expected = time.monotonic() - began, _contents(file)
    for number in range(kills):
        file, process = start(f"{number}.db")
        process.join(chance.uniform(0, seconds))
        process.kill()
        process.join()
        with closing(sqlite3.connect(file)) as database:
            [(version,)] = database.execute("SELECT version_num FROM alembic_version")
        tally["killed before its commit" if version == "0001" else "killed after it"] += 1
        await (await Database.open(file)).close()
        tally["whole" if _contents(file) == expected else "DAMAGED"] += 1
        file.unlink()
    return tally


async def syncs(folder: Path, kills: int, chance: random.Random) -> Counter[str]:
    """Before each run every page changes. After each kill, every page must be there once, old or new."""
    tally = Counter[str]()
    async with FakeSite() as site:
        persona = {"knowledge": [{"site": f"{site.url}/"}]}
        write_folder(folder, {"walkon.yaml": {"search": KEYWORDS_ONLY}, "personas/it.yaml": persona})
        site.pages["/"] = page(
            "Start", "These are all the pages of the manual.", *(f"/p{each}" for each in range(PAGES))
        )

        async def sync(edition: int, killed_at_request: int | None) -> list[str]:
            for each in range(PAGES):
                site.pages[f"/p{each}"] = page(
                    f"Page {each}", f"Parcel {each} is described in edition {edition}."
                )
            site.requests.clear()
            await (process := Process(["-C", str(folder), "sync"], folder / ".log")).start()
            if killed_at_request:
                await eventually(lambda: len(site.requests) >= killed_at_request or not process.running)
                await asyncio.sleep(chance.uniform(0, 0.2))
                await process.kill()
            tally["killed"] += await process.ended() < 0
            with closing(sqlite3.connect(database_location(load_folder(folder)))) as database, database:
                database.execute("UPDATE remote_sources SET held_until = 0")  # As half a minute would.
            async with assemble(load_folder(folder), fetches=False) as parts:
                passages = parts.core.directory.snapshot.library.shelf.index.passages
            texts = [each.text for each in passages if "Parcel" in each.text]
            parcels = Counter(text.split()[1] for text in texts)
            tally["pages lost"] += PAGES - len(parcels)
            tally["pages doubled"] += len(texts) - len(parcels)
            return texts

        await sync(0, None)
        for edition in range(1, kills + 1):
            await sync(edition, chance.randint(1, PAGES + 3))
        tally["stale after a whole run"] = sum("edition 999." not in text for text in await sync(999, None))
    return tally


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for measure in (migrations, syncs):
        with tempfile.TemporaryDirectory() as folder:
            print(
                measure.__name__,
                dict(await measure(Path(folder), options.kills, random.Random(options.seed))),
            )


if __name__ == "__main__":
    asyncio.run(main())
