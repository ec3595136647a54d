"""The bot folder's MCP servers: started when first needed, checked before each call, and brought back."""

import asyncio
import importlib
import logging
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bots.config.mcp import McpServerSettings
from bots.tools.mcp_messages import Down, RemoteResult, RemoteTool
from bots.util.tasks import Background
from storage.extras import needs

if TYPE_CHECKING:
    from bots.tools.mcp_connection import Connection

log = logging.getLogger(__name__)

# A first start may download the server. Turns do not wait for all of that.
_START_SECONDS = 90.0
_WAITED_SECONDS = 15.0
_LIST_SECONDS = 10.0
_FRESH_SECONDS = 30.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 60.0


class Server:
    """One server, whether or not it is up."""

    def __init__(self, name: str, settings: McpServerSettings, folder: Path, *, logs: bool = True) -> None:
        self.name, self.settings, self._folder, self._logs = name, settings, folder, logs
        self._connection: Connection | None = None
        self._tools: Sequence[RemoteTool] = ()
        self._fault = ""
        self._checking: asyncio.Task[None] | None = None
        self._checked_at = -math.inf
        self._wait_until = self._retry_at = self._pause = 0.0
        self._hung = False
        """The last start was never answered, so no turn waits for the next."""
        self._calls: set[asyncio.Future[None]] = set()
        self._is_closed = False
        self._closing = Background()

    async def tools(self, *, max_age: float = _FRESH_SECONDS, wait: bool = False) -> Sequence[RemoteTool]:
        """Raises Down. `wait`: for as long as a start may take."""
        now = time.monotonic()
        if self._is_closed:
            raise Down("It is no longer among `mcp_servers`.")
        if self._checking is None or self._checking.done():
            # A server that works on a call may answer nothing else, and must not be restarted for that.
            if self._connection and (self._calls or now - self._checked_at < max_age):
                return self._tools
            if now < self._retry_at:
                raise Down(self._fault)
            self._wait_until = now + (0 if self._hung else _WAITED_SECONDS)
            self._checking = asyncio.create_task(self._check())
        seconds = None if wait else max(self._wait_until - now, 0)
        if not (await asyncio.wait([self._checking], timeout=seconds))[0]:
            raise Down("It has not answered yet.")
        if self._connection is None:
            raise Down(self._fault)
        return self._tools

    async def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> RemoteResult:
        """Raises Down if nothing was sent, and Lost or TimeoutError if the call may have acted."""
        listed = await self.tools(max_age=0)
        if self._connection is None or all(each.name != tool for each in listed):
            raise Down("It no longer has that tool.")
        call: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._calls.add(call)
        try:
            async with asyncio.timeout(seconds):
                return await self._connection.call(tool, arguments)
        finally:
            self._calls.remove(call)
            call.set_result(None)

    async def retire(self) -> None:
        """Closes it once the calls under way have ended."""
        self._is_closed = True
        try:
            if self._calls:
                await asyncio.wait(self._calls)
        finally:
            await self.close()

    async def close(self) -> None:
        self._is_closed = True
        if self._checking:
            self._checking.cancel()
            await asyncio.wait([self._checking])
        self._drop()
        await self._closing.settled()

    async def _check(self) -> None:
        if self._connection:
            try:
                return await self._list(self._connection, _LIST_SECONDS)
            except (Down, TimeoutError):
                log.warning("The MCP server `%s` has stopped answering, and is connected again.", self.name)
                self._drop()
        try:
            self._connection = await self._connect()
            await self._list(self._connection, _START_SECONDS)
        except Down as down:
            self._give_up(str(down), hung=False)
        except TimeoutError:
            self._give_up(f"It did not answer in {_START_SECONDS:g} seconds.", hung=True)
        else:
            if self._fault:
                log.info("The MCP server `%s` is back.", self.name)
            self._fault, self._pause, self._hung = "", 0, False

    async def _connect(self) -> "Connection":
        try:
            module = await asyncio.to_thread(importlib.import_module, "bots.tools.mcp_connection")
        except ImportError:
            raise Down(needs("mcp", "MCP")) from None
        # The old program may hold a file or a port that the new one needs.
        await self._closing.settled()
        connection: Connection = module.Connection(self.name, self.settings, self._folder)
        return connection

    async def _list(self, connection: "Connection", seconds: float) -> None:
        async with asyncio.timeout(seconds):
            self._tools = await connection.tools()
        self._checked_at = time.monotonic()

    def _give_up(self, fault: str, *, hung: bool) -> None:
        self._drop()
        if self._logs and fault != self._fault:
            log.warning("The tools of the MCP server `%s` are left out for now. %s", self.name, fault)
        self._pause = min(2 * self._pause or _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        self._fault, self._hung, self._retry_at = fault, hung, time.monotonic() + self._pause

    def _drop(self) -> None:
        if self._connection:
            self._closing.start(self._connection.close())
        self._connection = None


class Servers:
    """The servers that the settings name now."""

    def __init__(self, folder: Path = Path()) -> None:
        self._folder = folder
        self._servers: dict[str, Server] = {}
        self._retired: set[Server] = set()
        self._retiring = Background()

    def get(self, name: str) -> Server:
        """Raises Down."""
        if name not in self._servers:
            raise Down("It is no longer among `mcp_servers`.")
        return self._servers[name]

    def follow(self, settings: Mapping[str, McpServerSettings]) -> None:
        """Keeps each server that is still reached in the same way."""
        for name, server in list(self._servers.items()):
            if name not in settings or settings[name].target != server.settings.target:
                self._retired.add(self._servers.pop(name))
                self._retiring.start(self._retire(server))
        for name in settings.keys() - self._servers.keys():
            self._servers[name] = Server(name, settings[name], self._folder)

    async def close(self) -> None:
        await asyncio.gather(*(each.close() for each in (*self._servers.values(), *self._retired)))
        await self._retiring.close()

    async def _retire(self, server: Server) -> None:
        await server.retire()
        self._retired.remove(server)


def listed_in(names: Sequence[str], tool: RemoteTool) -> bool:
    """Whether a persona's `tools` gives it that one."""
    return tool.title in names or f"{tool.server}.*" in names
