"""One line of JSON out for each line in."""

import io
import json
import logging
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from typing import cast

from pydantic import ValidationError

from bots.util.tasks import in_own_thread
from storage.tables import Json
from walkon.api.asking import BadQuestion, Question

log = logging.getLogger(__name__)


async def answer_lines(answer: Callable[[Question], Awaitable[Json]]) -> None:
    output = sys.stdout
    # After Ctrl-C a thread is left waiting for a line. If it held the lock of sys.stdin, exiting would crash.
    lines = io.BufferedReader(cast(io.RawIOBase, getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)))
    # A persona's tool may print, and must not break the format.
    with redirect_stdout(sys.stderr):
        while line := await in_own_thread(lines.readline):
            print(json.dumps(await _result(line, answer)), file=output, flush=True)


def describe(error: ValidationError) -> str:
    faults = []
    for fault in error.errors():
        problem = "must not be empty" if fault["type"] == "string_pattern_mismatch" else fault["msg"]
        faults.append(f"{'.'.join(map(str, fault['loc']))}: {problem}".removeprefix(": "))
    return "; ".join(faults)


async def _result(line: bytes, answer: Callable[[Question], Awaitable[Json]]) -> Json:
    try:
        question = Question.model_validate_json(line.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        return {"error": describe(error)}
    try:
        return await answer(question)
    except BadQuestion as error:
        return {"error": str(error)}
    except Exception as error:
        log.exception("A line could not be answered.")
        return {"error": f"{type(error).__name__}: {error}"}
