"""Starting bots in processes of their own, and putting questions to them."""

import asyncio
import os
import re
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.load.folder import WALKON
from benchmarks.load.model import TimedModel
from benchmarks.load.sites import Exchange, Site

CHANNELS = 200
PATIENCE = 600
# For what a bot does once it is connected, such as registering its commands and catching up.
_SETTLING_SECONDS = 4


@dataclass(frozen=True, kw_only=True)
class Bot:
    pid: int
    folder: Path

    @property
    def log(self) -> str:
        return (self.folder / "bot.log").read_text()

    @property
    def megabytes(self) -> float:
        """Resident, with its child processes."""
        children = [each.read_text() for each in Path(f"/proc/{self.pid}/task").glob("*/children")]
        statuses = (
            Path(f"/proc/{pid}/status").read_text() for pid in [self.pid, *" ".join(children).split()]
        )
        return (
            sum(int(size) for status in statuses for size in re.findall(r"VmRSS:\s*(\d+)", status))
            * 1024
            / 1e6
        )

    @property
    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True, kw_only=True)
class Bench:
    indexed: Path
    questions: Iterator[str]
    platforms: Sequence[str]
    samples: int
    turns: int
    paced: bool

    def model(self, seconds: float) -> TimedModel:
        return TimedModel(seconds, paced=self.paced)

    @asynccontextmanager
    async def walkon(self, model: TimedModel | None, *sites: Site) -> AsyncIterator[Bot]:
        """With the default of every setting but the addresses."""
        settings = {"default_persona": "desk", "monitor": "127.0.0.1:0", "web": "127.0.0.1:0"}
        settings |= {site.name: {"api_url": site.fake.api_url} for site in sites}
        if model:
            settings["model"] = {"base_url": model.url, "name": "fake"}
        with tempfile.TemporaryDirectory(dir=self.indexed.parent) as scratch:
            folder = await asyncio.to_thread(shutil.copytree, self.indexed, Path(scratch, "bot"))
            (folder / "walkon.yaml").write_text(yaml.safe_dump(settings))
            async with _running([*WALKON, "-C", str(folder), "run"], folder, sites) as bot:
                yield bot

    @asynccontextmanager
    async def bare(self, model: TimedModel, site: Site) -> AsyncIterator[Bot]:
        command = [sys.executable, "-m", "benchmarks.load.bare", site.name, site.fake.api_url, model.url]
        with tempfile.TemporaryDirectory() as scratch:
            async with _running(command, Path(scratch), [site]) as bot:
                yield bot

    async def in_turn(self, *sites: Site) -> list[list[Exchange]]:
        """Each question goes to each site, one at a time, so that all meet the same noise."""
        rounds = []
        for _ in range(self.samples):
            question = next(self.questions)
            rounds.append([(await ended([site.ask(question)]))[0] for site in sites])
        return [list(exchanges) for exchanges in zip(*rounds, strict=True)]

    async def at_once(self, site: Site, count: int = CHANNELS) -> list[Exchange]:
        return await ended([site.ask(next(self.questions)) for _ in range(count)])


async def ended(exchanges: list[Exchange]) -> list[Exchange]:
    """Any that has no reply by then is lost."""
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            for exchange in exchanges:
                await exchange.over.wait()
    return exchanges


@asynccontextmanager
async def _running(command: list[str], folder: Path, sites: Sequence[Site]) -> AsyncIterator[Bot]:
    secrets = {name: value for site in sites for name, value in site.secrets.items()}
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("DISCORD_", "SLACK_"))
    }
    with (folder / "bot.log").open("w") as log:
        process = await asyncio.create_subprocess_exec(
            *command, env=inherited | secrets, stdout=log, stderr=log
        )
    bot = Bot(pid=process.pid, folder=folder)
    try:
        while not all(site.connected for site in sites):
            if process.returncode is not None:
                raise SystemExit(f"A bot did not start:\n{bot.log}")
            await asyncio.sleep(0.1)
        await asyncio.sleep(_SETTLING_SECONDS)
        yield bot
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        if "Traceback" in bot.log:
            print(bot.log[-4000:], file=sys.stderr)
