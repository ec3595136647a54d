"""One connection to an MCP server. Only this module imports the SDK, which is an extra and slow to load."""

import asyncio
import logging
import os
import shutil
import sysconfig
import threading
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from bots.config.mcp import McpServerSettings
from bots.text.formatting import shorten
from bots.text.secrets import mask
from bots.tools.mcp_messages import Down, Lost, RemoteResult, RemoteTool, Unread
from bots.tools.tool import as_json, error_without, printable, result_without
from storage.text import storable, storable_within

_MOST_PAGES = 100
_EVENT_BYTES = 16 * 2**20
_KEPT_BYTES = 8192
_CAUSE_WIDTH = 300
_SDK_LOGGERS = ("mcp.client", "mcp.shared", "client", "httpx2", "httpcore2")
# The server turned the request down before running anything.
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


class Connection:
    """A running program or an HTTP session. Once it is broken, it stays so."""

    def __init__(self, name: str, settings: McpServerSettings, folder: Path) -> None:
        self._name, self._settings, self._folder = name, settings, folder
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._scope = anyio.CancelScope()
        self._failure: BaseException | None = None
        self._status = 0
        """Of the last answer to a POST."""
        self._last_words = b""
        # The SDK's client must be closed in the task that opened it.
        self._task = asyncio.create_task(self._hold(), name=f"MCP server {name}")

    async def tools(self) -> list[RemoteTool]:
        """Raises Down. It is safe to repeat, and so serves to see that the server is there."""
        either: list[asyncio.Future[Any]] = [self._client, self._task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._task.done():
            raise Down(self._explain(self._failure))
        listed: list[types.Tool] = []
        cursor = None
        try:
            for _ in range(_MOST_PAGES):
                page = await self._client.result().list_tools(cursor=cursor)
                listed += page.tools
                if not (cursor := page.next_cursor):
                    break
        except Exception as error:
            raise Down(self._explain(error)) from None
        return [
            RemoteTool(
                server=self._name,
                name=each.name,
                description=result_without(storable(each.description or ""), self._settings.secrets),
                schema=storable_within(each.input_schema),
            )
            for each in {each.name: each for each in listed}.values()
        ]

    async def call(self, tool: str, arguments: dict[str, Any]) -> RemoteResult:
        """Raises Lost. It sends the call once, whatever happens."""
        try:
            result = await self._client.result().call_tool(tool, arguments)
        except ConnectionClosedError:
            raise Lost("The connection closed.") from None
        except MCPError as error:
            if error.code in _REFUSALS:
                return RemoteResult(parts=(error.message,), failed=True)
            raise Lost(self._quoted(error.message)) from None
        except Exception as error:
            raise Lost(f"Its answer could not be read ({type(error).__name__}).") from None
        parts = [_part(block) for block in result.content]
        if result.structured_content is not None and not any(isinstance(part, str) for part in parts):
            parts.append(as_json(result.structured_content))
        return RemoteResult(parts=tuple(parts), failed=result.is_error)

    async def close(self) -> None:
        # Cancelling the task itself would cut short the SDK's ending of the program.
        self._scope.cancel()
        await asyncio.wait([self._task])

    async def _hold(self) -> None:
        loggers = [
            logging.getLogger(name) for name in list(logging.root.manager.loggerDict) if _is_the_sdks(name)
        ]
        for logger in loggers:
            logger.addFilter(self._clean)
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    transport = await self._transport(stack)
                    # With no callbacks, a server can ask for no completion, no folder and no member's input.
                    client = Client(transport, cache=None, validate_tool_results=False)
                    self._client.set_result(await stack.enter_async_context(client))
                    await anyio.sleep_forever()
        except Exception as error:
            self._failure = error
        finally:
            for logger in loggers:
                logger.removeFilter(self._clean)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        settings = self._settings
        if settings.url:
            http = await asyncio.to_thread(
                httpx2.AsyncClient,
                headers={name: value.get_secret_value().strip() for name, value in settings.headers.items()},
                timeout=httpx2.Timeout(10, read=None),
                event_hooks={"response": [self._note_status]},
            )
            await stack.enter_async_context(http)
            return streamable_http_client(
                settings.url,
                http_client=http,
                max_sse_event_size=_EVENT_BYTES,
                keep_open_on_network_error=True,
            )
        env = {name: value.get_secret_value() for name, value in settings.env.items()}
        program = _located(settings.command[0], env.get("PATH"))
        parameters = StdioServerParameters(
            command=program, args=list(settings.command[1:]), env=env, cwd=self._folder
        )
        return stdio_client(parameters, errlog=stack.enter_context(self._error_pipe()))

    def _error_pipe(self) -> TextIO:
        """What a program writes there may quote a member or a key, so only its end is kept, in memory."""
        reading, writing = os.pipe()

        def drain() -> None:
            with os.fdopen(reading, "rb", buffering=0) as pipe:
                while chunk := pipe.read(_KEPT_BYTES):
                    self._last_words = (self._last_words + chunk)[-_KEPT_BYTES:]

        threading.Thread(target=drain, name="MCP server's errors", daemon=True).start()
        return os.fdopen(writing, "w")

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    def _clean(self, record: logging.LogRecord) -> bool:
        """The SDK logs addresses, and tracebacks that quote what a server wrote."""
        record.msg, record.args = error_without(record.getMessage(), self._settings.secrets), None
        record.exc_info = None
        return True

    def _explain(self, error: BaseException | None) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, ConnectionClosedError) and error.__cause__:
            error = error.__cause__
        if isinstance(error, httpx2.RequestError):
            return f"It cannot be reached ({type(error).__name__}). Check `url`, and that it is running."
        if self._status >= 300:
            key = "headers" if self._status in (401, 403) else "url"
            return f"It answers with HTTP {self._status}. Check `{key}`."
        if isinstance(error, OSError):
            program = self._quoted(self._settings.command[0]) if self._settings.command else "It"
            fix = "Install it, or give its whole path. Write `command` as a list: [PROGRAM, ARGUMENT]."
            return f"`{program}` cannot be started ({error.strerror}). {fix}"
        if isinstance(error, ConnectionClosedError) or error is None:
            # Once it has served calls, its last words may be about one of them.
            said = "" if self._client.done() else self._last_words.decode(errors="replace")
            last = _most_telling(error_without(said, self._settings.secrets).splitlines())
            return f"It ended, saying: {self._quoted(last)}" if last else "It closed the connection."
        said = self._quoted(error.message) if isinstance(error, MCPError) else type(error).__name__
        return f"It does not answer as an MCP server with tools ({said})."

    def _quoted(self, text: str) -> str:
        return printable(
            shorten(mask(error_without(text[:_KEPT_BYTES], self._settings.secrets)).text, _CAUSE_WIDTH)
        )


def _is_the_sdks(logger: str) -> bool:
    return any(f"{logger}.".startswith(f"{name}.") for name in _SDK_LOGGERS)


def _located(program: str, path: str | None) -> str:
    """A server that pip has put beside Walkon is found although that environment is not activated."""
    if Path(program).name != program:
        return program
    return (
        shutil.which(program, path=path)
        or shutil.which(program, path=sysconfig.get_path("scripts"))
        or program
    )


def _most_telling(lines: Sequence[str]) -> str:
    """Python ends on its error, but Node follows its own with a stack and its version."""
    written = [line.strip() for line in lines if line.strip()]
    errors = [line for line in written if "error" in line.lower() and not line.startswith("at ")]
    return (errors or written or [""])[-1]


def _part(block: types.ContentBlock) -> str | Unread:
    """A link is passed on as text, and never followed."""
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ImageContent):
        return Unread(kind=block.mime_type, base64=block.data)
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    if isinstance(block, types.AudioContent):
        return Unread(kind=block.mime_type)
    if isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    kind = block.resource.mime_type or "file"
    return Unread(kind=kind, base64=block.resource.blob if kind.startswith("image/") else "")
