"""Where the member's lines come from: the keyboard, or a pipe."""

import asyncio
import logging
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Protocol

from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import Completer, PathCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.input.typeahead import store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Group
from rich.text import Text

from adapters.terminal.render import harmless, plain
from adapters.terminal.screen import Screen
from bots.chat.outbound import Field

END_OF_PARAGRAPH = "."


class Abandoned(Exception):
    """The member pressed Ctrl-C, or the input ended."""


class Reader(Protocol):
    """Where typed lines come from."""

    async def line(self, user: str) -> str:
        """Raises Abandoned when the chat is over."""

    async def field(self, field: Field) -> str:
        """Raises Abandoned when the form is given up."""

    async def wait(self, work: Awaitable[None]) -> None:
        """Raises Abandoned when the member stops waiting."""


class Script:
    """Lines that nobody saw being typed, so they are echoed to make a transcript."""

    def __init__(self, lines: AsyncIterator[str], screen: Screen) -> None:
        self._lines = lines
        self._screen = screen

    async def line(self, user: str) -> str:
        while not (text := await self._next()).strip():
            pass
        self._echo(user, text)
        return text

    async def field(self, field: Field) -> str:
        lines = [await self._next()]
        if field.kind == "paragraph":
            self._screen.tell(f"{field.label}: up to a line with only {END_OF_PARAGRAPH} on it.")
            while lines[-1].strip() != END_OF_PARAGRAPH:
                lines.append(await self._next())
            lines.pop()
        text = "\n".join(lines) or field.value
        self._echo(field.label, text)
        return text

    async def wait(self, work: Awaitable[None]) -> None:
        await work

    async def _next(self) -> str:
        line = await anext(self._lines, None)
        if line is None:
            raise Abandoned
        return line.rstrip("\r\n")

    def _echo(self, label: str, text: str) -> None:
        self._screen.print(Group(Text.assemble(plain(f"{label} › ", "bold"), plain(text)), ""))


async def standard_input() -> AsyncIterator[str]:
    while line := await asyncio.wrap_future(_read_line()):
        yield line.decode(errors="replace").removeprefix("\ufeff")


def _read_line() -> Future[bytes]:
    """In a daemon thread and past the buffer's lock, so that a silent pipe cannot keep us from exiting."""
    result: Future[bytes] = Future()
    result.set_running_or_notify_cancel()

    def read() -> None:
        try:
            result.set_result(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer).readline())
        except (OSError, ValueError) as error:
            result.set_exception(error)

    threading.Thread(target=read, daemon=True).start()
    return result


class Keyboard:
    """Reads lines from a person at a terminal."""

    def __init__(self, screen: Screen, completer: Completer) -> None:
        self._screen = screen
        self._session: PromptSession[str] = PromptSession(
            completer=completer,
            complete_while_typing=Condition(lambda: get_app().current_buffer.text.startswith("/")),
            key_bindings=_chat_keys(),
            interrupt_exception=Abandoned,
            eof_exception=Abandoned,
        )

    async def line(self, user: str) -> str:
        return await self._ask(self._session, f"{user} › ")

    async def field(self, field: Field) -> str:
        is_long = field.kind == "paragraph"
        session: PromptSession[str] = PromptSession(
            multiline=is_long,
            key_bindings=_paragraph_keys() if is_long else None,
            prompt_continuation="  ",
            completer=PathCompleter(expanduser=True) if field.kind == "file" else None,
            complete_while_typing=False,
            interrupt_exception=Abandoned,
            eof_exception=Abandoned,
        )
        label = field.label if field.required else f"{field.label} (optional)"
        prompt = f"{label} (Ctrl-D when done)\n  " if is_long else f"{label} › "
        return await self._ask(session, prompt, field.value)

    async def wait(self, work: Awaitable[None]) -> None:
        """Keys pressed meanwhile are kept for the next prompt, instead of landing in the reply."""
        keys = self._session.input
        task = asyncio.ensure_future(work)

        def take_keys() -> None:
            pressed = keys.read_keys()
            store_typeahead(
                keys, [key for key in pressed if key.key not in (Keys.ControlC, Keys.CPRResponse)]
            )
            if keys.closed or any(key.key == Keys.ControlC for key in pressed):
                task.cancel()

        try:
            with keys.raw_mode(), keys.attach(take_keys):
                await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise Abandoned
        task.result()

    async def _ask(self, session: PromptSession[str], prompt: str, value: str = "") -> str:
        try:
            with self._screen.prompting(), patch_stdout(raw=True):
                return await session.prompt_async(FormattedText([("bold", harmless(prompt))]), default=value)
        finally:
            self._screen.print("")


def _chat_keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("c-c", filter=Condition(lambda: bool(get_app().current_buffer.text)))
    def clear(event: KeyPressEvent) -> None:
        event.current_buffer.reset()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


def _paragraph_keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("c-d")
    def finish(event: KeyPressEvent) -> None:
        event.current_buffer.validate_and_handle()

    return keys


class _CurrentStderr:
    def write(self, text: str) -> None:
        sys.stderr.write(text)

    def flush(self) -> None:
        with suppress(ValueError):
            sys.stderr.flush()


@contextmanager
def logs_above_the_prompt() -> Iterator[None]:
    """The prompt and the live area replace sys.stderr, but a log handler holds on to the real one."""
    handlers = [
        handler
        for handler in logging.getLogger().handlers
        if isinstance(handler, logging.StreamHandler) and handler.stream is sys.stderr
    ]
    streams = [handler.setStream(_CurrentStderr()) for handler in handlers]
    try:
        yield
    finally:
        for handler, stream in zip(handlers, streams, strict=True):
            handler.setStream(stream)
