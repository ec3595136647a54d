"""The indexed bot folder that each measurement starts from a copy of."""

import asyncio
import hashlib
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import personas
import storage
from benchmarks.load.corpus import Handbook
from bots.knowledge import reading
from storage.database import Database

WALKON = (sys.executable, "-m", "walkon")
DATABASE = Path(".walkon", "walkon.db")
_DEMO = Path(personas.__file__).parent / "casts" / "demo"


async def indexed_folder(work: Path, handbook: Handbook) -> Path:
    """Made anew when the tables, the readers or the pages have changed, with the vectors of the last one."""
    folder, kept, stamp = work / "indexed", work / "previous.db", work / "stamp"
    migrations = sorted(Path(storage.__file__).parent.glob("migrations/versions/*.py"))
    readers = sorted(Path(reading.__file__).parent.glob("*.py"))
    inputs = [*(path.read_text() for path in migrations + readers), *handbook.pages.values()]
    digest = hashlib.sha256("".join(inputs).encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return folder
    if (folder / DATABASE).exists():
        with closing(sqlite3.connect(folder / DATABASE)) as old, closing(sqlite3.connect(kept)) as copy:
            old.backup(copy)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_DEMO, folder)
    for name, text in handbook.pages.items():
        (folder / name).write_text(text)
    await (await Database.open(folder / DATABASE)).close()
    if kept.exists():
        with closing(sqlite3.connect(folder / DATABASE)) as database, database:
            database.execute("ATTACH ? AS kept", [str(kept)])
            database.execute("INSERT INTO vectors SELECT model, digest, vector FROM kept.vectors")
    indexing = await asyncio.create_subprocess_exec(*WALKON, "-C", folder, "index")
    if await indexing.wait():
        raise SystemExit("The folder could not be indexed.")
    stamp.write_text(digest)
    return folder
