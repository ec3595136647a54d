"""`walkon ask` on the demo, against the least that any such program does: python -m benchmarks.starting

The least is to import numpy and onnxruntime and to load the embedder, with none of Walkon's code. Both are
whole processes, run in turn. Each is first run once uncounted, so that the index is ready and Python has
compiled the modules, as an installation does.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bots.config.search import SearchSettings
from bots.encoders.files import locate
from walkon.folder.scaffold import cast_path

TARGET = 4
QUESTION, ANSWER = "How many vacation days do I get?", "25 days"
LEAST = """
import sys, numpy, onnxruntime, tokenizers
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
onnxruntime.InferenceSession(sys.argv[1], options, ["CPUExecutionProvider"])
tokenizers.Tokenizer.from_file(sys.argv[2])
"""


class Seconds(NamedTuple):
    """What one process took."""

    clock: float
    processor: float


def timed(arguments: list[str], expected: str = "") -> Seconds:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    # The `walkon` command sets this for itself.
    environment["OPENBLAS_NUM_THREADS"] = "1"
    before, started = os.times(), time.perf_counter()
    result = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    clock, after = time.perf_counter() - started, os.times()
    if result.returncode or result.stderr or expected not in result.stdout:
        raise SystemExit(
            f"It did not run cleanly, so there is nothing to time.\n{result.stdout}{result.stderr}"
        )
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return Seconds(clock, used)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    runs = parser.parse_args().runs
    files = locate(str(SearchSettings().embedder), Path())
    least = ["-c", LEAST, str(files.graph), str(files.tokenizer)]
    with tempfile.TemporaryDirectory() as scratch:
        demo = shutil.copytree(cast_path("demo"), Path(scratch, "demo"))
        ask = ["-m", "walkon", "-C", str(demo), "ask", QUESTION]
        subprocess.run([sys.executable, *ask], capture_output=True, check=True)
        pairs = [(timed(least), timed(ask, ANSWER)) for _ in range(runs + 1)][1:]
    print(f"Medians of {runs} runs   the least   walkon ask   ratio")
    ratios = {}
    for kind in Seconds._fields:
        floor, asked = (statistics.median(getattr(pair[side], kind) for pair in pairs) for side in (0, 1))
        ratios[kind] = asked / floor
        print(f"{kind + ' time':<18} {floor:9.2f} s {asked:10.2f} s {ratios[kind]:6.2f}")
    if ratios["clock"] > TARGET:
        raise SystemExit(f"The target is {TARGET} times, by the clock.")


if __name__ == "__main__":
    main()
