"""The transcript, and under it a live area for drafts and the spinner."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from adapters.terminal.render import COLOURS, Page, indented, note


class Screen:
    """Draws the conversation."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.is_live = console.is_terminal and not console.is_dumb_terminal
        self._colours: dict[str, str] = {}
        self._drafts: dict[str, RenderableType] = {}
        self._spinner = Spinner("dots", style="dim")
        self._live: Live | None = None
        self._jobs = 0
        self._is_prompting = False

    def print(self, content: RenderableType) -> None:
        self.console.print(Page(content))

    def tell(self, text: str) -> None:
        """A remark of the terminal's own, which no persona made."""
        self.print(Group(indented(note(text)), ""))

    def colour_of(self, name: str) -> str:
        return self._colours.setdefault(name, COLOURS[len(self._colours) % len(COLOURS)])

    def set_draft(self, id: str, content: RenderableType | None) -> None:
        if content is None:
            self._drafts.pop(id, None)
        else:
            self._drafts[id] = content
        self._update()

    @contextmanager
    def busy(self) -> Iterator[None]:
        self._jobs += 1
        self._update()
        try:
            yield
        finally:
            self._jobs -= 1
            self._update()

    @contextmanager
    def prompting(self) -> Iterator[None]:
        """The prompt and the live area both redraw the last lines, so they take turns."""
        self._is_prompting = True
        self._update()
        try:
            yield
        finally:
            self._is_prompting = False

    def close(self) -> None:
        """Give the cursor back, even if a draft was never finished."""
        self.is_live = False
        self._update()

    def _update(self) -> None:
        if not self.is_live or self._is_prompting or not (self._jobs or self._drafts):
            if self._live:
                self._live.stop()
            self._live = None
            return
        # What scrolls off the top cannot be erased, so a long draft shows only its end.
        content = Page(Group(*self._drafts.values(), self._spinner), max(1, self.console.height - 2))
        if self._live is None:
            self._live = Live(content, console=self.console, transient=True, refresh_per_second=12)
            self._live.start()
        self._live.update(content, refresh=True)
