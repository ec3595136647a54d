"""Times whole `walkon run` processes beside a bare bot, on the loopback platforms. Needs Linux."""

import argparse
import asyncio
import gc
import sys
from pathlib import Path

from benchmarks.load.bench import Bench
from benchmarks.load.corpus import handbook
from benchmarks.load.folder import indexed_folder
from benchmarks.load.measures import MEASURES
from benchmarks.load.sites import SITES


async def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("measure", nargs="+", choices=MEASURES)
    parser.add_argument("--work", type=Path, required=True, help="where the embedded folder is kept")
    parser.add_argument("--platform", choices=SITES, help="left out: each in turn")
    parser.add_argument("--samples", type=int, default=100, help="questions for `latency` and `growth`")
    parser.add_argument("--turns", type=int, default=20_000, help="for `memory`")
    parser.add_argument("--paced", action="store_true", help="the model writes during half of its time")
    options = parser.parse_args()
    book = handbook()
    options.work.mkdir(parents=True, exist_ok=True)
    indexed = await indexed_folder(options.work.resolve(), book)
    for name in options.measure:
        bench = Bench(
            indexed=indexed,
            questions=iter(book.questions),
            platforms=[options.platform] if options.platform else list(SITES),
            samples=options.samples,
            turns=options.turns,
            paced=options.paced,
        )
        print(f"# {name}")
        await MEASURES[name](bench)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    # The fakes keep all that they have seen. Their pauses to look it over would count against the bots.
    gc.disable()
    asyncio.run(main())
