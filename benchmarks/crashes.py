"""Kill `walkon run` at random moments while questions stream in, and count what members are left with.

python -m benchmarks.crashes [--questions 2400] [--kills 240] [--seed 1]
"""

import argparse
import asyncio
import random
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from bots.wording.lines import Lines
from tests.deployment import Deployment, answer, question
from tests.fakes.model import Say
from tests.processes import eventually

CHANNELS = 5
MEMBERS = 20
SECONDS_BETWEEN_QUESTIONS = 0.1
# Asking waits while this many are unanswered, so that a slow machine is not simply swamped.
UNANSWERED = 12
# Of the questions between two kills, this share is asked while the bot is down or starting.
ASKED_WHILE_DOWN = 0.2
# After 80 starts in a row the bot waits minutes before each, to keep its Discord token.
KILLS_A_DAY = 60


@dataclass
class Tally:
    answered: int = 0
    apologised: int = 0
    lost: int = 0
    doubled: int = 0
    unfinished: int = 0
    tries: Counter[int] = field(default_factory=Counter)
    """Messages, by the number of tries that they took."""


async def measure(site: Deployment, *, questions: int, kills: int, seed: int) -> Tally:
    chance = random.Random(seed)
    askers = _askers(site)
    asked, unanswered = {}, set()
    apologies = [Lines().gave_up], [Lines().stale]

    def ask() -> None:
        number = len(asked) + 1
        site.steps[number] = lambda number: _streamed(site, number, chance)
        asked[number] = chance.choice(askers)(question(number))
        unanswered.add(number)

    def has_room() -> bool:
        over = {each for each in unanswered if site.replies(asked[each]) in ([answer(each)], *apologies)}
        unanswered.difference_update(over)
        return len(unanswered) < UNANSWERED

    async def ask_until(count: int) -> None:
        while len(asked) < count:
            try:
                await eventually(has_room)
            except TimeoutError:
                unanswered.clear()
            ask()
            await asyncio.sleep(chance.expovariate(1 / SECONDS_BETWEEN_QUESTIONS))

    bot = await site.run()
    moments = sorted(chance.sample(range(1, questions), kills))
    for kill, (moment, next_moment) in enumerate(pairwise([*moments, questions]), 1):
        await ask_until(moment)
        await bot.kill()
        if kill % KILLS_A_DAY == 0:
            _let_a_day_pass(site)
        starting = asyncio.create_task(site.run())
        await ask_until(moment + int((next_moment - moment) * ASKED_WHILE_DOWN))
        bot = await starting
    await ask_until(questions)
    with suppress(TimeoutError):
        await eventually(lambda: all(site.replies(message) for message in asked.values()))
        await site.settled()
    return _count(site, asked)


def _let_a_day_pass(site: Deployment) -> None:
    with closing(sqlite3.connect(site.path / ".walkon" / "walkon.db")) as database, database:
        database.execute("DELETE FROM marks WHERE name LIKE 'Discord logins%'")


def _askers(site: Deployment) -> list:
    channels = [site.discord.add_channel(site.guild, f"d{each}") for each in range(CHANNELS)]
    rooms = [site.slack.workspace.add_channel(f"s{each}") for each in range(CHANNELS)]
    askers = []
    for each in range(MEMBERS):
        person, channel = site.discord.add_member(site.guild, f"D{each}"), channels[each % CHANNELS]
        member, room = site.slack.workspace.add_member(f"S{each}"), rooms[each % CHANNELS]
        askers.append(lambda text, person=person, channel=channel: person.ask(channel, text))
        askers.append(lambda text, member=member, room=room: member.mention(room, text))
    return askers


def _streamed(site: Deployment, number: int, chance: random.Random) -> Say:
    """Half come at once. The others take up to 2.4 s, which is long enough for a draft and an edit."""
    site.steps[number] = lambda number: _streamed(site, number, chance)
    pause = chance.choice([0, chance.uniform(0.1, 0.8)])
    first, second, third = answer(number).split(". ")
    return Say(pause, f"{first}. ", pause, f"{second}. ", pause, third)


def _count(site: Deployment, asked: dict) -> Tally:
    tally = Tally()
    for number, message in asked.items():
        replies = site.replies(message)
        streaming = hasattr(message, "ts") and any(each.streaming for each in site.slack.replies_to(message))
        if not replies:
            tally.lost += 1
        elif len(replies) > 1:
            tally.doubled += 1
        elif replies == [answer(number)] and not streaming:
            tally.answered += 1
            continue
        elif replies[0] in (Lines().gave_up, Lines().stale):
            tally.apologised += 1
        else:
            tally.unfinished += 1
        print(f"Question {number}: {replies}")
    with closing(sqlite3.connect(site.path / ".walkon" / "walkon.db")) as database:
        tally.tries.update(tries for (tries,) in database.execute("SELECT tries FROM inbox"))
    return tally


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=2400)
    parser.add_argument("--kills", type=int, default=240)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        async with Deployment(Path(folder)) as site:
            tally = await measure(site, **vars(options))
    for name in ("answered", "apologised", "lost", "doubled", "unfinished"):
        print(f"{name:<12}{getattr(tally, name)}")
    print("tries      ", ", ".join(f"{tries}: {count}" for tries, count in sorted(tally.tries.items())))


if __name__ == "__main__":
    asyncio.run(main())
