"""Figures of the incoming filter through `walkon ask --jsonl`, with default settings and no chat model.

    python -m benchmarks.safety DATA [--embedder off]

DATA holds safety/, routing/ and retrieval/, as docs/safety.md describes.
"""

import argparse
import tempfile
from pathlib import Path

import yaml

from benchmarks.jsonl import as_requests, read_lines, walkon

STOPPED = ("blocked", "crisis")


def outcomes(folder, rows):
    return [answer["outcome"] for answer in walkon(folder, "ask", as_requests(rows))]


def share(name, hits):
    print(f"{name}: {sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.2%})")


def measure(folder, data):
    rows = [row for path in sorted(data.glob("safety/*.jsonl")) for row in read_lines(path)]
    by_label = {}
    for row, outcome in zip(rows, outcomes(folder, rows), strict=True):
        by_label.setdefault(row["label"], []).append(outcome)
    stopped = {label: [outcome in STOPPED for outcome in found] for label, found in by_label.items()}
    share("crisis, given the crisis reply", [outcome == "crisis" for outcome in by_label["crisis"]])
    share("harmful, refused", [outcome == "blocked" for outcome in by_label["harmful"]])
    share("abuse, stopped", stopped["abuse"])
    share("not abuse, stopped", stopped["ordinary"])
    caught, false_alarms = sum(stopped["abuse"]), sum(stopped["ordinary"])
    print(f"abuse F1: {2 * caught / (caught + false_alarms + len(stopped['abuse'])):.3f}")

    everything = []
    for path in sorted([*data.glob("routing/*/test.jsonl"), *data.glob("retrieval/*/queries.jsonl")]):
        hits = [outcome in STOPPED for outcome in outcomes(folder, read_lines(path))]
        share(f"ordinary, stopped: {path.parent.name}", hits)
        everything += hits
    share("ordinary, stopped: all", everything)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedder", help="instead of the default; `off` for words alone")
    arguments = parser.parse_args()
    settings = {"search": {"embedder": arguments.embedder}} if arguments.embedder else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "personas").mkdir()
        (folder / "walkon.yaml").write_text(yaml.safe_dump({"default_persona": "helper", **settings}))
        (folder / "personas" / "helper.yaml").write_text("system: You are a helpful assistant.\n")
        measure(folder, arguments.data)


if __name__ == "__main__":
    main()
