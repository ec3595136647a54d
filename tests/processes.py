"""The `walkon` command in real processes. Each is forked with its imports done, which saves seconds."""

import asyncio
import multiprocessing
import os
import re
import signal

from walkon.cli.main import main

PATIENCE = 90
_IMPORTED = [
    "walkon.service.serving",
    "adapters.discord.gateway",
    "adapters.slack.gateway",
    "bots.queue.shared",
    "bots.model.client",
    "bots.turn.stages.generating",
    "alembic.command",
    "sklearn.kernel_ridge",
]


async def eventually(condition, timeout=PATIENCE):
    """For what no event announces. The condition may be async."""
    async with asyncio.timeout(timeout):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.03)


def _run(arguments, log):
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    main(arguments)


class Process:
    def __init__(self, arguments, log):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([*_IMPORTED, "pytest"])
        log.touch()
        self._child, self._log = context.Process(target=_run, args=(arguments, log)), log

    async def start(self):
        await asyncio.to_thread(self._child.start)

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child.exitcode is None

    @property
    def output(self):
        return self._log.read_text()

    async def logged(self, pattern):
        def found():
            running, match = self.running, re.search(pattern, self.output)
            assert match or running, self.output
            return match

        return await eventually(found)

    def send(self, number):
        if self.running:
            os.kill(self.pid, number)

    async def ended(self):
        """Returns the exit status."""
        await eventually(lambda: not self.running)
        return self._child.exitcode

    async def kill(self):
        self.send(signal.SIGKILL)
        await self.ended()
