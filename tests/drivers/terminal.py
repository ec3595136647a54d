"""The driver for `walkon chat`: it types lines, and reads what was printed."""

import asyncio
import io
import re
import textwrap
from types import SimpleNamespace

from rich.console import Console

from adapters.terminal.platform import TERMINAL
from tests.drivers.chat import Exchange, Seen
from walkon.cli.terminal import converse

_YOU = SimpleNamespace(id="you", direct=None)
_POST = re.compile(r"^● (.+?)(?: · .*)?\n((?:  .*\n|\n)*)", re.MULTILINE)
_BUTTON = re.compile(r"\[/(\d+) (.+?)\]")


class TerminalChat:
    """There is one member, who is an admin, and one place: `where` and `by` mean nothing here."""

    name = "terminal"
    workspace = SimpleNamespace(id=TERMINAL.workspace)
    general = None
    ana = admin = _YOU

    async def __aenter__(self):
        self._screen = io.StringIO()
        self.connected = False
        return self

    async def __aexit__(self, *_):
        pass

    async def run(self, folder, stop):
        self._typed, self._prompted = asyncio.Queue(), asyncio.Event()
        leaving = asyncio.ensure_future(stop.wait())
        leaving.add_done_callback(lambda _: self._typed.put_nowait("/quit"))
        try:
            await converse(folder, console=Console(file=self._screen, width=100), lines=self._lines())
        finally:
            self.connected = False
            leaving.cancel()

    async def say(self, text, where=None, *, by=None):
        start = self._screen.tell()
        self._prompted.clear()
        self._typed.put_nowait(text)
        await asyncio.wait_for(self._prompted.wait(), 30)
        printed = self._screen.getvalue()[start:]
        return Exchange([_seen(*post) for post in _POST.findall(printed)], printed)

    ask = dm = say

    async def click(self, post, label, *, by=None):
        return await self.say(f"/{post.raw[label]}")

    async def command(self, line, where=None, /, **arguments):
        return await self.say(" ".join([line, *arguments.values()]))

    async def _lines(self):
        self.connected = True
        while True:
            self._prompted.set()
            yield await self._typed.get()


def _seen(speaker, block):
    """Without colours small print looks like text, so the last of several paragraphs counts as both."""
    numbers = {label: number for number, label in _BUTTON.findall(block)}
    text = _BUTTON.sub("", textwrap.dedent(block)).strip()
    above, _, below = text.rpartition("\n\n")
    return Seen(
        speaker=speaker,
        text=text,
        small_print=below if above else "",
        buttons=tuple(numbers),
        only_for=_YOU,
        raw=numbers,
    )
