"""The process that parses. In: a line of JSON, then the file's bytes. Out: a kind, a size, then text."""

import contextlib
import json
import os
import signal
import sys
import warnings

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.read import look_at, read_document
from bots.knowledge.sources.document import pack


def _confine(memory: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(5)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # macOS refuses this limit.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def _die_after(seconds: int) -> None:
    """The bot keeps the time, but it may be killed while a parser hangs."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def serve(memory: int, seconds: int) -> None:
    _confine(memory)
    warnings.simplefilter("ignore")
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    # Whatever a library prints must not be taken for a reply.
    os.dup2(2, 1)

    def reply(kind: str, text: str) -> None:
        body = text.encode(errors="replace")
        replies.write(f"{kind} {len(body)}\n".encode() + body)
        replies.flush()

    def on_page() -> None:
        _die_after(seconds)
        reply("working", "")

    while line := requests.readline():
        task, name, size = json.loads(line)
        _die_after(seconds)
        try:
            if task == "document":
                gaps: list[str] = []
                packed = pack(read_document(name, requests.read(size), gaps.append, on_page))
                kind, text = "passages", f"{'; '.join(gaps)}\n{packed}"
            else:
                kind, text = "picture", look_at(requests.read(size), for_model=task == "for model").packed()
        except Unreadable as error:
            kind, text = "unreadable", error.cause
        _die_after(0)
        reply(kind, text)


if __name__ == "__main__":
    serve(memory=int(sys.argv[1]), seconds=int(sys.argv[2]))
