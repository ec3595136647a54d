"""A bot in 10,000 workspaces, beside one in 10: the time of a turn, and the memory that they take.

    python -m benchmarks.workspaces

The whole core runs on SQLite with the demo cast and a model that takes no time. The platform is in memory, so
what its library would keep of each workspace is not counted. Needs Linux.
"""

import asyncio
import gc
import random
import re
import shutil
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from benchmarks.load.corpus import handbook
from benchmarks.load.model import TimedModel
from tests.harness import RunningBot, model_settings, write_folder
from walkon.cli.process import return_free_memory
from walkon.folder.scaffold import cast_path

SIZES = (10, 10_000)
SAMPLES = 150


def megabytes() -> float:
    """Without child processes: the parser's comes and goes."""
    gc.collect()
    return_free_memory()
    return int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


async def join(bot: RunningBot, size: int) -> None:
    """Each workspace has had a message, and so is loaded."""
    await bot.receiver.connected("many", {f"S{each}": f"Server {each}" for each in range(size)})
    for each in range(size):
        await bot.receiver.receive(
            bot.message("morning", place=bot.place(workspace=f"S{each}"), mention=False)
        )
        bot.platform.said.clear()


async def main() -> None:
    chance, questions = random.Random(0), iter(handbook().questions)
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model, bots = await stack.enter_async_context(TimedModel(0)), []
        settings = {
            "default_persona": "desk",
            "model": model_settings(model),
            "limits": {"messages_per_user_per_minute": 0},
        }
        for size in SIZES:
            folder = shutil.copytree(cast_path("demo"), scratch / str(size))
            bots.append(bot := await RunningBot(write_folder(folder, {"walkon.yaml": settings})).start())
            stack.push_async_callback(bot.stop)
            before = megabytes()
            await join(bot, size)
            print(f"{size:,} workspaces: {megabytes() - before:+.0f} MB")
        times: list[list[float]] = [[] for _ in SIZES]
        for _ in range(SAMPLES):
            question = next(questions)
            for size, bot, seconds in zip(SIZES, bots, times, strict=True):
                began = time.perf_counter()
                await bot.ask(question, place=bot.place(workspace=f"S{chance.randrange(size)}"))
                seconds.append(time.perf_counter() - began)
        few, many = map(median, times)
        print(f"Median turn: {few * 1000:.1f} ms, against {many * 1000:.1f} ms: {many / few - 1:+.1%}")


if __name__ == "__main__":
    asyncio.run(main())
