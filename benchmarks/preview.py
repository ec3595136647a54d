"""How long a preview of 200 questions takes, and what it does to members' turns meanwhile.

    python -m benchmarks.preview

The whole core runs on SQLite with both local models, the demo cast, a generated handbook and a platform in
memory. There is no chat model, so a turn is all local work, which is where a preview is felt most.
"""

import asyncio
import itertools
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from benchmarks.load.corpus import handbook
from bots.admin import personas
from bots.admin.actor import Actor
from bots.admin.preview import Change, DocumentAdded, PersonaEdit, preview
from bots.admin.replay import MOST_QUESTIONS
from bots.admission.admit import new_job
from storage import traces
from tests.harness import ADMIN, RunningBot, write_folder
from walkon.folder.scaffold import cast_path

PAGES = 45
ROUNDS, TURNS_A_ROUND = 8, 6
PAUSE_SECONDS = (0.1, 0.5)

_members = (f"member{number}" for number in itertools.count())


async def turn_seconds(bot: RunningBot, questions: Iterator[str], chance: random.Random) -> list[float]:
    """From when each message was due, so that a blocked event loop counts too."""
    seconds = []
    for question in itertools.islice(questions, TURNS_A_ROUND):
        pause = chance.uniform(*PAUSE_SECONDS)
        due = time.perf_counter() + pause
        await asyncio.sleep(pause)
        await bot.say(question, by=next(_members))
        seconds.append(time.perf_counter() - due)
    return seconds


async def measure(bot: RunningBot, questions: Iterator[str], page: str) -> None:
    settings = bot.core.directory.snapshot.settings
    async with bot.core.database.write() as connection:
        for question in itertools.islice(questions, MOST_QUESTIONS):
            job = new_job(bot.message(question, by=next(_members)), settings, "it mentions the bot")
            await traces.add(connection, job.trace(outcome="answered", question=question))
    workspace = await bot.core.directory.at(bot.place())
    admin = Actor(core=bot.core, workspace=workspace, member=ADMIN, place=bot.place())
    it = personas.editable(admin, admin.persona("it"))
    changes: dict[str, Change] = {
        "a new persona": PersonaEdit("travel", "description: Trips, hotels and expenses."),
        "synonyms": PersonaEdit("it", f"{it}synonyms: {{reboot: restart}}\n"),
        "a document": DocumentAdded("it", "new.md", page.encode()),
        "a prompt": PersonaEdit("it", f"{it}prefill: Well,\n"),
    }

    async def keep_previewing() -> None:
        """The dearest kind, which searches for most questions."""
        while True:
            await preview(admin, changes["synonyms"])

    chance, alone, beside = random.Random(0), list[float](), list[float]()
    # By turns, so that both meet the same noise.
    for _ in range(ROUNDS):
        alone += await turn_seconds(bot, questions, chance)
        previewing = asyncio.create_task(keep_previewing())
        beside += await turn_seconds(bot, questions, chance)
        if not previewing.cancel():
            previewing.result()
        await asyncio.wait([previewing])
    for name, figure in (("Median", median), ("p90", lambda seconds: quantiles(seconds, n=10)[-1])):
        without, during = figure(alone), figure(beside)
        print(
            f"{name} turn: {without * 1000:.0f} ms alone, {during * 1000:.0f} ms during a preview: "
            f"{during / without:.2f} ×"
        )
    for name, change in changes.items():
        began, worked = time.perf_counter(), time.process_time()
        shown = await preview(admin, change)
        print(
            f"Preview of {name}: {time.perf_counter() - began:.1f} s "
            f"({time.process_time() - worked:.1f} s of processor time) for {len(shown.tests)} tests and "
            f"{shown.replayed} questions, of which {len(shown.changed)} change"
        )


async def main() -> None:
    book = handbook()
    *pages, (_, spare) = list(book.pages.items())[: PAGES + 1]
    names = [Path(path).stem.replace("-", " ") for path, _ in pages]
    questions = iter({each: None for each in book.questions if any(name in each.lower() for name in names)})
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(cast_path("demo"), Path(scratch, "bot"))
        bot = await RunningBot(write_folder(folder, dict(pages))).start()
        try:
            print(f"{len(bot.core.directory.snapshot.library.shelf.index.passages)} passages")
            await measure(bot, questions, spare)
        finally:
            await bot.stop()


if __name__ == "__main__":
    asyncio.run(main())
