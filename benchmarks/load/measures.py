"""One function for each row of the table in docs/benchmarks.md."""

import asyncio
import random
import re
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from statistics import median, quantiles

import aiohttp

from benchmarks.load import history
from benchmarks.load.bench import CHANNELS, Bench, Bot
from benchmarks.load.corpus import at_length
from benchmarks.load.folder import DATABASE
from benchmarks.load.sites import SITES, Exchange, Site
from bots.admin import signing_in
from storage.database import Database
from tests.console import Browser

BURSTS = 5
STORED_TURNS = 10_000
MEMORY_READINGS = 10
_CONSOLE_PAGES = ("", "/conversations", "/inbox/gaps", "/knowledge", "/knowledge/it", "/cast/it", "/settings")
_SECONDS_TO_ACKNOWLEDGE = 3


async def latency(bench: Bench) -> None:
    """One question at a time: with a model that takes 500 ms, with none, and to the bare bot."""
    for name in bench.platforms:
        ours, quoting, theirs = sites = [SITES[name](channels=CHANNELS) for _ in range(3)]
        async with AsyncExitStack() as stack:
            model, *_ = [await stack.enter_async_context(each) for each in (bench.model(0.5), *sites)]
            for bot in (bench.walkon(model, ours), bench.walkon(None, quoting), bench.bare(model, theirs)):
                await stack.enter_async_context(bot)
            answers, quotations, bare = await bench.in_turn(*sites)
        print(f"{name}, bare bot: {_times(bare)}")
        for label, exchanges in (("with the model", answers), ("quoting", quotations)):
            print(f"{name}, {label}: {_times(exchanges)}; {_median(exchanges) / _median(bare):.3f} x bare")


async def long(bench: Bench) -> None:
    """One message of 1,000 characters at a time, with no model, beside the bare bot with its 500 ms."""
    chance = random.Random(0)
    rambling = replace(bench, questions=(at_length(each, chance) for each in bench.questions))
    for name in bench.platforms:
        ours, theirs = SITES[name](channels=CHANNELS), SITES[name](channels=CHANNELS)
        async with (
            bench.model(0.5) as model,
            ours,
            theirs,
            bench.walkon(None, ours),
            bench.bare(model, theirs),
        ):
            replies, bare = await rambling.in_turn(ours, theirs)
        # Suggestions cost as much as a quotation, so here every reply counts.
        seconds = [each.seconds for each in replies]
        quoted, ratio = sum(each.answered for each in replies), median(seconds) / _median(bare)
        print(f"{name}: {quoted} of {len(replies)} quoted, {_spread(seconds)}; {ratio:.2f} x bare")


async def burst(bench: Bench) -> None:
    """200 conversations at once, with a model that takes 1 s. The first burst meets a cold start."""
    for name in bench.platforms:
        ours, theirs = SITES[name](channels=CHANNELS), SITES[name](channels=CHANNELS)
        async with bench.model(1) as model, ours, theirs, bench.walkon(model, ours) as bot:
            async with bench.bare(model, theirs):
                for number in range(1, BURSTS + 1):
                    bare, before = await bench.at_once(theirs), bot.cpu_seconds
                    exchanges = await bench.at_once(ours)
                    await asyncio.sleep(1)
                    print(
                        f"{name}, burst {number}: {_last(exchanges) / _last(bare):.2f} x bare; "
                        f"CPU {(bot.cpu_seconds - before) / CHANNELS * 1000:.1f} ms a turn\n"
                        f"  Walkon: last reply {_last(exchanges):.2f} s; {_times(exchanges)}\n"
                        f"  bare:   last reply {_last(bare):.2f} s; {_times(bare)}"
                    )
            voters = [exchange for exchange in exchanges if exchange.answered]
            print(f"{name}, in a burst: {await _prodding(ours, voters, bench.at_once(ours), every=0.05)}")


async def limited(bench: Bench) -> None:
    """The same burst, with the platforms' rate limits on."""
    for name in bench.platforms:
        site = SITES[name](channels=CHANNELS, rate_limits=True)
        async with bench.model(1) as model, site, bench.walkon(model, site):
            exchanges = await bench.at_once(site)
            await asyncio.sleep(5)
        lost = sum(not exchange.over.is_set() for exchange in exchanges)
        doubled = sum(len(exchange.replies) > 1 for exchange in exchanges)
        print(f"{name}: {lost} lost, {doubled} doubled; last {_last(exchanges):.1f} s; {_times(exchanges)}")


async def memory(bench: Bench) -> None:
    """One process on both platforms, 50 conversations at a time, with a look round the console in between."""
    discord, slack = sites = [site(channels=CHANNELS) for site in SITES.values()]
    async with (
        bench.model(0.1) as model,
        discord,
        slack,
        bench.walkon(model, *sites) as bot,
        _signed_in(bot) as browser,
    ):
        print(f"connected: {bot.megabytes:.0f} MB")
        turns = answered = 0
        for reading in range(1, MEMORY_READINGS + 1):
            while turns < bench.turns * reading / MEMORY_READINGS:
                for exchanges in await asyncio.gather(*(bench.at_once(site, 25) for site in sites)):
                    turns += len(exchanges)
                    answered += sum(exchange.answered for exchange in exchanges)
            for path in _CONSOLE_PAGES:
                if (page := await browser.open(path, slack.fake.workspace.id)).status != 200:
                    raise SystemExit(f"The console's {path} answered {page.status}.")
            print(f"{turns:,} turns, {answered:,} answered: {bot.megabytes:.0f} MB")


@asynccontextmanager
async def _signed_in(bot: Bot) -> AsyncIterator[Browser]:
    address = re.search(r"Console and API: (\S+)", bot.log)[1]
    async with Database.opened(bot.folder / DATABASE) as database:
        link = await signing_in.operators_link(database, address)
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        browser = Browser(session, address)
        await browser.request("POST", link, allow_redirects=False)
        yield browser


async def growth(bench: Bench) -> None:
    """With a model that takes no time, so that all of a turn's time is the bot's."""
    cases = {"base": (1, 1), "10 x history": (10, 1), "10 x channels": (1, 10)}
    for name in bench.platforms:
        async with AsyncExitStack() as stack:
            model, sites, labels = await stack.enter_async_context(bench.model(0)), [], []
            for label, (longer, wider) in cases.items():
                sites.append(site := await stack.enter_async_context(SITES[name](channels=CHANNELS * wider)))
                bot = await stack.enter_async_context(bench.walkon(model, site))
                for _ in range(wider):  # So that every channel has been answered in.
                    await bench.at_once(site)
                await asyncio.sleep(1)
                stored = await asyncio.to_thread(
                    history.multiply, bot.folder / DATABASE, STORED_TURNS * longer
                )
                labels.append(f"{label} ({stored:,} turns, {CHANNELS * wider:,} channels)")
            results = await bench.in_turn(*sites)
        for label, exchanges in zip(labels, results, strict=True):
            print(
                f"{name}, {label}: {_times(exchanges)}; {_median(exchanges) / _median(results[0]) - 1:+.1%}"
            )


async def reindex(bench: Bench) -> None:
    """Commands and votes on both platforms, while every passage is read and embedded anew."""
    discord, slack = sites = [site(channels=CHANNELS) for site in SITES.values()]
    async with bench.model(0.5) as model, discord, slack, bench.walkon(model, *sites) as bot:
        voters = [[each for each in await bench.at_once(site) if each.answered] for site in sites]
        work = asyncio.create_task(_rewrite_every_page(bot))
        reports = await asyncio.gather(
            *(_prodding(*each, work, every=0.5) for each in zip(sites, voters, strict=True))
        )
        print(f"{work.result()}; {bot.megabytes:.0f} MB afterwards")
    for site, report in zip(sites, reports, strict=True):
        print(f"{site.name}, in a re-index: {report}")


async def _rewrite_every_page(bot: Bot) -> str:
    """A page's title is part of each of its passages."""
    started = asyncio.get_running_loop().time()
    for page in (bot.folder / "knowledge").rglob("*.md"):
        page.write_text(page.read_text().replace("# ", "# Revised: ", 1))
    while not (done := re.search(r"Embedded (\d{5,}) of \1 passages", bot.log)):  # noqa: ASYNC110
        await asyncio.sleep(0.5)
    return f"{int(done[1]):,} passages in {asyncio.get_running_loop().time() - started:.0f} s"


async def _prodding(site: Site, voters: Sequence[Exchange], work: Awaitable[object], *, every: float) -> str:
    """Sends a command and presses a button again and again, until the work is done."""
    working, sent = asyncio.ensure_future(work), []
    while not working.done():
        sent += [site.command(), site.vote(voters[len(sent) // 2 % len(voters)])]
        await asyncio.wait([working], timeout=every)
    await asyncio.sleep(_SECONDS_TO_ACKNOWLEDGE)
    seconds = [after for after in map(site.acknowledged_after, sent) if after is not None]
    slowest = max(seconds) * 1000
    return f"{len(seconds)} of {len(sent)} acknowledged in time, {_spread(seconds)}, most {slowest:.0f} ms"


def _median(exchanges: Sequence[Exchange]) -> float:
    return median(exchange.seconds for exchange in exchanges if exchange.answered)


def _last(exchanges: Sequence[Exchange]) -> float:
    return max(each.ended_at for each in exchanges if each.replies) - exchanges[0].asked_at


def _times(exchanges: Sequence[Exchange]) -> str:
    """A question that is declined costs no model call, so it would flatter the times."""
    seconds = [exchange.seconds for exchange in exchanges if exchange.answered]
    return f"{len(seconds)} of {len(exchanges)} answered, {_spread(seconds)}"


def _spread(seconds: Sequence[float]) -> str:
    p95 = quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {median(seconds) * 1000:.1f} ms, p95 {p95 * 1000:.1f} ms"


MEASURES = {measure.__name__: measure for measure in (latency, long, burst, limited, memory, growth, reindex)}
