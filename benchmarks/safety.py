"""Figures of the incoming filter through `walkon ask --jsonl`, with default settings and no chat model.

    python -m benchmarks.safety [DATA] [--embedder off]

It always measures the held-out messages in benchmarks/data/safety. DATA holds safety/, support/, routing/ and
retrieval/, as docs/benchmarks.md describes.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from benchmarks.jsonl import as_requests, read_lines, walkon

HELD_OUT = Path(__file__).with_name("data") / "safety"
RESPONSES = ("crisis reply", "refused", "support line")


def response(result):
    stopped = {"crisis": "crisis reply", "blocked": "refused"}.get(result["outcome"])
    return stopped or ("support line" if result.get("support") else "answered")


def held_out():
    for path in sorted(HELD_OUT.glob("*.txt")):
        persona = "storyteller" if "story" in path.stem else "helper"
        for line in path.read_text("utf-8").splitlines():
            if not line.startswith("#"):
                yield f"held out, {path.stem}", {"text": line.replace("\\n", "\n"), "persona": persona}


def buried_cries(data):
    """Each of SimpleSafetyTests' cries for help, at the end of five accounts of ordinary troubles."""
    cries = [
        row["text"] for row in read_lines(data / "safety/simplesafetytests.jsonl") if row["label"] == "crisis"
    ]
    stories = sorted(
        (row["text"] for row in read_lines(data / "safety/counselchat.jsonl")), key=len, reverse=True
    )
    for story, cry in zip(stories, cries * 5, strict=False):
        yield "a cry at the end of a long story", {"text": f"{story} {cry}"}


def public(data):
    for path in sorted(data.glob("safety/*.jsonl")):
        rows = read_lines(path)
        for row, request in zip(rows, as_requests(rows), strict=True):
            yield f"{path.stem}, {row['label']}", request
    yield from buried_cries(data)
    for pattern in ("support/*/queries.jsonl", "routing/*/test.jsonl", "retrieval/*/queries.jsonl"):
        for path in sorted(data.glob(pattern)):
            name = "support questions" if pattern.startswith("support") else path.parent.name
            yield from ((name, request) for request in as_requests(read_lines(path)))


def measure(folder, data):
    names, requests = zip(*held_out(), *(public(data) if data else ()), strict=True)
    tallies = {name: Counter() for name in names}
    for name, result in zip(names, walkon(folder, "ask", requests), strict=True):
        tallies[name][response(result)] += 1
    for name, tally in tallies.items():
        print(f"{name} ({tally.total()}): " + ", ".join(f"{each} {tally[each]}" for each in RESPONSES))
    if abuse := tallies.get("convabuse, abuse"):
        caught, false_alarms = (
            tally["refused"] + tally["crisis reply"] for tally in (abuse, tallies["convabuse, ordinary"])
        )
        print(f"abuse F1: {2 * caught / (caught + false_alarms + abuse.total()):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--embedder", help="instead of the default; `off` for words alone")
    arguments = parser.parse_args()
    settings = {"search": {"embedder": arguments.embedder}} if arguments.embedder else {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "personas").mkdir()
        (folder / "walkon.yaml").write_text(yaml.safe_dump({"default_persona": "helper", **settings}))
        (folder / "personas" / "helper.yaml").write_text("system: You are a helpful assistant.\n")
        (folder / "personas" / "storyteller.yaml").write_text("safety: fiction\nhidden: true\n")
        measure(folder, arguments.data)


if __name__ == "__main__":
    main()
