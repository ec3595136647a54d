"""How long each page of the console takes with 1,000 stored turns, and with 100,000.

    python -m benchmarks.console [--keep FOLDER] [PAGE ...]

Two bots run side by side on SQLite, and are asked for each page in turn. Their turns are copies of real ones,
spread over 30 days, with an ignored message for each. The viewer is an admin from chat.
The first request for the offers starts a search of the gaps. The rounds are timed once that has ended,
and its offers stay for the later pages. `--keep` leaves the two bots in a folder, for the next run.
"""

import argparse
import asyncio
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from sqlalchemy import insert

from benchmarks.load.corpus import handbook
from storage import browsing, counters, history
from storage.escalations import escalations
from storage.traces import traces
from storage.votes import votes
from tests.console import Browser, Console
from tests.harness import RunningBot
from walkon.folder.scaffold import cast_path

SIZES = (1_000, 100_000)
ROUNDS = 9
DAYS, BATCH = 30, 5000
ASKED = ("How do I set up the VPN?", "When is payday?", "Where can I park?", "I forgot my password")
UNANSWERED = "Who do I ask about stock options?"
# One turn in so many.
GAPS, VOTES, DRAFTS, REQUESTS = 5, 4, 25, 100
PAGES = (
    *("", "/playground", "/conversations", "/conversations?q=vpn", "/conversations?q=nowhere"),
    *(
        "/conversations?vote=down&channel=C2",
        "/conversations?persona=hr&outcome=answered",
        "/conversations/1",
    ),
    *(
        "/inbox/gaps",
        "/inbox/requests",
        "/inbox/suggestions",
        "/inbox/offers",
        "/inbox/drafts",
        "/inbox/withheld",
    ),
    *("/answers", "/knowledge", "/knowledge/it", "/cast", "/cast/it", "/channels", "/settings", "/audit"),
)


async def fill(bot: RunningBot, size: int) -> None:
    chance, now = random.Random(size), time.time()
    for question in (*ASKED, UNANSWERED):
        await bot.say(question, by=question[-6:])
    async with bot.core.database.read() as connection:
        real = await browsing.by_id(connection, "W1", range(1, len(ASKED) + 2))
        said = await browsing.lines_of(connection, "W1", [each.message for each in real])
    gap_questions = handbook().questions
    for start in range(0, size, BATCH):
        rows: dict[object, list[dict[str, object]]] = {traces: [], votes: [], escalations: []}
        lines, counted = [], dict[str, Counter[tuple[str, str]]]()
        for number in range(start, min(start + BATCH, size)):
            at, is_gap = now - (1 - number / size) * DAYS * 86400, number % GAPS == 0
            model = real[-1] if is_gap else chance.choice(real[:-1])
            where = {
                "channel": chance.choice(("C1", "C2")),
                "message": f"n{number}",
                "conversation": f"c{number // 2}",
            }
            question = chance.choice(gap_questions) if is_gap else model.question
            turn = replace(model, **where, identity=f"n{number}", at=at, question=question, gap=is_gap)
            turn = replace(turn, review="draft" if number % DRAFTS == 1 else None)
            chatter = replace(
                turn, identity=f"i{number}", message=f"i{number}", conversation=None, outcome="ignored"
            )
            for each in (turn, replace(chatter, question=None, gap=False, steps=(), review=None)):
                rows[traces].append({name: value for name, value in vars(each).items() if name != "id"})
            lines += [replace(line, **where, at=at) for line in said if line.message == model.message]
            day, about = datetime.fromtimestamp(at, UTC).date().isoformat(), {"workspace": "W1", **where}
            if number % VOTES == 0:
                vote = {"member": "ann", "helpful": chance.random() < 0.8, "day": day}
                rows[votes].append({name: about[name] for name in ("workspace", "channel", "message")} | vote)
            if number % REQUESTS == 0:
                who = {
                    "member": "ann",
                    "name": "Ann",
                    "persona": "it",
                    "question": question,
                    "link": "",
                    "at": at,
                }
                rows[escalations].append(about | who)
            keys = (
                (f"persona:{turn.persona}", turn.outcome),
                counters.wait_key(chance.lognormvariate(0.4, 0.5)),
            )
            counted.setdefault(day, Counter()).update((*keys, (f"user:{number % 2000}", "tokens")))
        async with bot.core.database.write() as connection:
            for table, values in rows.items():
                await connection.execute(insert(table), values)
            await history.add(connection, lines)
            for day, amounts in counted.items():
                await counters.add(connection, "W1", day, amounts)


async def seconds(browser: Browser, path: str) -> float:
    began = time.perf_counter()
    if (page := await browser.open(path)).status != 200:
        raise SystemExit(f"{path} answered {page.status}.")
    return time.perf_counter() - began


async def filled(folder: Path, size: int) -> Path:
    """It gets its name last, so that a run which was cut short leaves nothing that looks whole."""
    if not (whole := folder / str(size)).exists():
        shutil.rmtree(unfinished := folder / "unfinished", ignore_errors=True)
        bot = await RunningBot(shutil.copytree(cast_path("demo"), unfinished)).start()
        try:
            await fill(bot, size)
        finally:
            await bot.stop()
        unfinished.rename(whole)
    return whole


async def main(pages: list[str], keep: Path | None) -> None:
    async with AsyncExitStack() as stack:
        folder, bots, browsers = keep or Path(stack.enter_context(tempfile.TemporaryDirectory())), [], []
        for size in SIZES:
            bots.append(bot := await RunningBot(await filled(folder, size)).start())
            stack.push_async_callback(bot.stop)
            browsers.append(await (await stack.enter_async_context(Console(bot))).signed_in())
        print(f"{'ms':44}{SIZES[0]:>8,}{SIZES[1]:>9,}  ratio   first request")
        for path in pages or PAGES:
            first = []
            for bot, browser in zip(bots, browsers, strict=True):
                first.append(await seconds(browser, path) * 1000)
                began, meanwhile = time.perf_counter(), await seconds(browser, path)
                await bot.settled()
                if (took := time.perf_counter() - began) > meanwhile + 1:
                    print(
                        f"  work went on for {took:.0f} s; a request meanwhile took {meanwhile * 1000:.0f} ms"
                    )
            rounds = [[await seconds(each, path) * 1000 for each in browsers] for _ in range(ROUNDS)]
            few, many = map(median, zip(*rounds, strict=True))
            print(f"{path or '/':44}{few:8.1f}{many:9.1f}{many / few:7.2f}{first[0]:8.0f}{first[1]:8.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", nargs="*", metavar="PAGE")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    asyncio.run(main(**vars(parser.parse_args())))
