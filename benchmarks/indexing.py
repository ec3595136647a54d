"""What one changed file costs, as a share of indexing them all: python -m benchmarks.indexing"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

from bots.config.search import SearchSettings
from bots.encoders.loading import load_embedder
from bots.knowledge.library import Library
from personas.schema import Persona
from storage.database import Database

CAST = {"desk": Persona(id="desk", knowledge=["knowledge"])}
TARGET = 0.03
WORDS = (
    "account access badge budget calendar contract desk device expense form holiday invoice laptop leave "
    "manager meeting network office password payroll policy printer receipt request review salary server "
    "team ticket training travel update approve book cancel change check connect install renew report reset "
    "send share sign the a your each before after with from to and"
)


def page(seed: int) -> str:
    """Two sections of sixty words."""
    chance = random.Random(seed)

    def sentence() -> str:
        return (
            " ".join([*chance.choices(WORDS.split(), k=11), str(chance.randrange(20_000))]).capitalize() + "."
        )

    sections = (f"## Part {part}\n\n{' '.join(sentence() for _ in range(5))}" for part in (1, 2))
    return "\n\n".join([f"# Page {seed}", *sections])


async def update(library: Library) -> float:
    """Seconds until every passage is searchable by meaning, with the start of the parser's process."""
    started = time.perf_counter()
    changes = await library.refresh(CAST)
    await library.fill()
    seconds = time.perf_counter() - started
    await library.close()
    if library.shelf.embedded < len(library.shelf.index.passages) or not changes:
        raise SystemExit("The index was not brought up to date, so there is nothing to time.")
    return seconds


async def measure(folder: Path, files: int) -> float:
    (folder / "knowledge").mkdir()
    paths = [folder / "knowledge" / f"{number}.md" for number in range(files)]
    for number, path in enumerate(paths):
        path.write_text(page(number))
    database = await Database.open(folder / "walkon.db")
    embedder = await load_embedder(SearchSettings(), database, folder)
    try:
        library = Library(folder, database, embedder)
        full = await update(library)
        edits = []
        for number, path in enumerate(paths[:5]):
            path.write_text(page(files + number))
            edits.append(await update(library))
    finally:
        if embedder:
            await embedder.close()
        await database.close()
    edit = statistics.median(edits)
    print(f"Full index of {files} files, {len(library.shelf.index.passages)} passages: {full:.1f} s")
    print(
        f"One file rewritten, median of {len(edits)}: {edit:.2f} s, {edit / full:.1%} (target: {TARGET:.0%})"
    )
    return edit / full


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--files", type=int, default=1000)
    with tempfile.TemporaryDirectory() as scratch:
        raise SystemExit(asyncio.run(measure(Path(scratch), options.parse_args().files)) >= TARGET)
