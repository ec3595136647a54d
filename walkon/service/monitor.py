"""/health and /metrics."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bots.runtime.core import Core
from storage import inbox, marks
from storage.errors import StorageError
from walkon.service.connections import Connection
from walkon.service.metrics import Metrics

log = logging.getLogger(__name__)

_PROBE_SECONDS = 2
# Checking the file reads all of it, so the next check waits this many times as long as the last one took.
_REST_FACTOR = 100


@asynccontextmanager
async def monitor(address: str, core: Core, connections: Sequence[Connection]) -> AsyncIterator[None]:
    if address == "off":
        yield
        return
    pages = _Pages(core, connections)
    app = web.Application()
    app.add_routes([web.get("/health", pages.health), web.get("/metrics", pages.metrics)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    host, _, port = address.rpartition(":")
    try:
        await web.TCPSite(runner, host.strip("[]"), int(port)).start()
        log.info("Health and metrics: http://%s:%d/health", host, runner.addresses[0][1])
    except OSError as error:
        log.warning(
            "Running without /health and /metrics: cannot listen on %s (%s). "
            "Give `monitor` or --monitor another address, or `off`.",
            address,
            error.strerror,
        )
    try:
        yield
    finally:
        await runner.cleanup()
        await pages.close()


class _Pages:
    def __init__(self, core: Core, connections: Sequence[Connection]) -> None:
        self._core, self._connections = core, connections
        self._metrics = Metrics()
        self._probe: asyncio.Task[str | None] | None = None
        self._check: asyncio.Task[None] | None = None
        self._check_due = 0.0
        self._platforms = {connection.name for connection in connections}
        core.observers.append(self._metrics.observe)

    async def health(self, _request: web.Request) -> web.Response:
        faults = await self._faults()
        healthy = not any(faults.values())
        parts = {part: fault or "ok" for part, fault in faults.items()}
        return web.json_response({"ok": healthy, **parts}, status=200 if healthy else 503)

    async def metrics(self, _request: web.Request) -> web.Response:
        for part, fault in (await self._faults()).items():
            self._metrics.up.labels(part).set(not fault)
        body = generate_latest(self._metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def close(self) -> None:
        for task in filter(None, (self._probe, self._check)):
            task.cancel()
            await asyncio.wait([task])

    async def _faults(self) -> dict[str, str | None]:
        # One probe at a time, so that requests cannot pile up behind a database that hangs.
        if not self._probe or self._probe.done():
            self._probe = asyncio.create_task(self._try_database())
        probe = self._probe
        awaited: list[asyncio.Task[object]] = [probe]
        if time.monotonic() >= self._check_due:
            self._check_due, self._check = math.inf, asyncio.create_task(self._check_file())
            awaited.append(self._check)
        await asyncio.wait(awaited, timeout=_PROBE_SECONDS)
        database = probe.result() if probe.done() else f"It has not taken a write in {_PROBE_SECONDS} s."
        if damage := self._core.database.damage:
            database = str(damage)
        return {"database": database, **{each.name: each.fault for each in self._connections}}

    async def _check_file(self) -> None:
        """The database remembers damage, and any other fault shows in the probe."""
        began = time.monotonic()
        with suppress(StorageError):
            await self._core.database.verify()
        self._check_due = began + (time.monotonic() - began) * _REST_FACTOR

    async def _try_database(self) -> str | None:
        """A write, since a full or locked database can still be read."""
        try:
            async with self._core.database.read() as connection:
                backlogs = {backlog.platform: backlog for backlog in await inbox.backlogs(connection)}
            self._platforms |= backlogs.keys()
            for platform in self._platforms:
                backlog = backlogs.get(platform)
                self._metrics.depth.labels(platform).set(backlog.waiting if backlog else 0)
                self._metrics.age.labels(platform).set(time.time() - backlog.oldest if backlog else 0)
            async with self._core.database.write() as connection:
                await marks.put(connection, marks.PROBED, time.time())
        except StorageError as error:
            return str(error)
        return None
