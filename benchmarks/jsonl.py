"""JSON lines from a data set, and through the `walkon` command."""

import json
import subprocess
import sys


def read_lines(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def walkon(folder, command, requests):
    """One result for each request. An error in any ends the benchmark."""
    finished = subprocess.run(
        [sys.executable, "-m", "walkon", "-C", str(folder), command, "--jsonl"],
        input="".join(json.dumps(request) + "\n" for request in requests),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    results = [json.loads(line) for line in finished.stdout.split("\n") if line]
    if errors := [result["error"] for result in results if "error" in result]:
        sys.exit(f"walkon {command} failed on {len(errors)} lines. The first: {errors[0]}")
    return results


def as_requests(rows):
    """Without the labels."""
    return [{"text": row["text"], "history": row.get("history", [])} for row in rows]
