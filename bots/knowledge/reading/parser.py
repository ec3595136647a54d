"""Reads documents in another process, so that a hang, a crash or a leak costs one file."""

import asyncio
import contextlib
import json
import logging
import math
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable

from bots.knowledge.passage import Passage
from bots.knowledge.reading.errors import ParserStopped, Unreadable
from bots.knowledge.reading.formats import MEGABYTE, check
from bots.knowledge.reading.screenshot import Screenshot
from bots.knowledge.sources.document import unpack

log = logging.getLogger(__name__)

_IDLE_SECONDS = 10
# The worker needs none of the bot's secrets.
_INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT", "TEMP", "TMPDIR")
# Each thread of numpy or kreuzberg, and each heap for one, would count against the memory limit.
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "TOKIO_WORKER_THREADS", "MALLOC_ARENA_MAX")


class Parser:
    """Reads documents in a subprocess, so that a bad file cannot stop the bot."""

    def __init__(self, *, seconds: float = 120, memory: int = 2048 * MEGABYTE) -> None:
        self._seconds = seconds
        self._memory = memory
        self._process: Process | None = None
        self._idle: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    async def read(
        self, name: str, data: bytes, on_gap: Callable[[str], None] | None = None
    ) -> tuple[Passage, ...]:
        """Raises Unreadable. What could not be read goes to `on_gap`, or else to the log."""
        check(name, len(data))
        body = await self._ask("document", name, data)
        gap, _, packed = body.decode().partition("\n")
        if gap and on_gap:
            on_gap(gap)
        elif gap:
            log.warning("Read only part of %s: %s", name, gap)
        return await asyncio.to_thread(unpack, name, packed)

    async def look(self, data: bytes, *, for_model: bool) -> Screenshot:
        """At a member's picture. Raises Unreadable."""
        return Screenshot.unpacked(await self._ask("for model" if for_model else "screenshot", "", data))

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        await self._stop()

    async def _ask(self, task: str, name: str, data: bytes) -> bytes:
        async with self._turn:
            if self._idle:
                self._idle.cancel()
            kind, body = await self._exchange(task, name, data)
            self._idle = asyncio.create_task(self._stop_when_idle())
        if kind == b"unreadable":
            raise Unreadable(body.decode())
        return body

    async def _exchange(self, task: str, name: str, data: bytes) -> tuple[bytes, bytes]:
        try:
            if self._process is None or self._process.returncode is not None:
                self._process = await self._start()
            requests, replies = self._process.stdin, self._process.stdout
            assert requests and replies
            async with asyncio.timeout(self._seconds) as limit:
                requests.write(json.dumps([task, name, len(data)]).encode() + b"\n")
                for start in range(0, len(data), MEGABYTE):
                    requests.write(data[start : start + MEGABYTE])
                    await requests.drain()
                # A scan takes seconds for each page, so each has the whole time to itself.
                while (header := await replies.readuntil()).startswith(b"working"):
                    limit.reschedule(asyncio.get_running_loop().time() + self._seconds)
                kind, size = header.split()
                return kind, await replies.readexactly(int(size))
        except BaseException as error:
            # Also when cancelled: the reply that is still to come would be taken for the next file's.
            await self._stop()
            if isinstance(error, TimeoutError):
                raise ParserStopped(f"reading it took over {self._seconds:g} seconds; split it") from error
            if isinstance(error, OSError | EOFError):
                raise ParserStopped(
                    "the parser crashed or ran out of memory; save it again, or split it"
                ) from error
            raise

    async def _start(self) -> Process:
        environment = {key: os.environ[key] for key in _INHERITED if key in os.environ}
        environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))} | dict.fromkeys(
            _ONE_THREAD, "1"
        )
        # -P keeps the current folder, which is the admin's, off the import path.
        command = (
            "-P",
            "-m",
            "bots.knowledge.reading.worker",
            str(self._memory),
            str(math.ceil(self._seconds) + 5),
        )
        return await asyncio.create_subprocess_exec(
            sys.executable, *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
        )

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(_IDLE_SECONDS)
        await self._stop()

    async def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
