"""A turn's events as one text that only grows, for a client that can neither edit nor take back."""

import re
from collections.abc import Callable
from urllib.parse import quote

from bots.chat.inbound import Place
from bots.chat.outbound import Source
from bots.conversation.events import Begin, Event, Finish, Replace, Text
from bots.text.formatting import escaped, fill, shorten
from bots.wording.phrasebook import Phrasebook

_BREAK = "\n\n"
_NOTE_WIDTH = 1000
_QUIET_LINE = re.compile(r"\*[^*\n](?:[^\n]*[^*\n])?\*")


class Transcript:
    """All that is said to the asker, with guests' names, sources and notes written in."""

    def __init__(self, phrasebook: Phrasebook, host: str, on_text: Callable[[str], None]) -> None:
        self._phrasebook, self._host, self._on_text = phrasebook, host, on_text
        self._pieces: list[str] = []
        self._is_for_staff = False
        self._label = ""
        self._post = ""
        """The current post, as the turn has it."""
        self._sent = ""
        """What the client has had since the last post was finished."""

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def apply(self, event: Event, *, after_tools: bool = False) -> None:
        """`after_tools`: the draft before this event ended in a tool call, and was not found wanting."""
        if isinstance(event, Begin):
            self._is_for_staff = isinstance(event.audience, Place)
        if self._is_for_staff:
            return
        match event:
            case Begin(speaker=speaker):
                is_guest = speaker is not None and speaker.persona != self._host
                self._label = f"**{escaped(speaker.name)}:**{_BREAK}" if speaker and is_guest else ""
                self._post = ""
            case Text() | Replace():
                self._post = (self._post if isinstance(event, Text) else "") + event.text
                self._catch_up(after_tools=after_tools)
            case Finish():
                self._sent = ""
                for line in self._footer(event):
                    self._send(f"{_BREAK}*{line}*")

    def _catch_up(self, *, after_tools: bool) -> None:
        whole = self._label + self._post
        rest = _beyond(self._sent, whole)
        if rest is None:
            if not after_tools:
                # A draft may have broken off inside a block of code.
                fence = "\n```" if self._sent.count("```") % 2 else ""
                self._send(f"{fence}{_BREAK}*{self._phrasebook.program_lines.draft_withdrawn}*")
            self._sent, rest = "", whole
        if rest:
            self._send(_BREAK + rest if self._pieces and not self._sent else rest)
            self._sent += rest

    def _send(self, piece: str) -> None:
        self._pieces.append(piece)
        self._on_text(piece)

    def _footer(self, finish: Finish) -> list[str]:
        notes, lines = list(finish.notes), self._phrasebook.platform_lines
        if finish.files:
            names = ", ".join(file.name for file in finish.files)
            notes.append(fill(self._phrasebook.program_lines.files_apart, names=names))
        cited = "; ".join(map(_cited, finish.sources))
        sources = fill(lines.source if len(finish.sources) == 1 else lines.sources, sources=cited)
        return [*([sources] if cited else []), *(escaped(shorten(note, _NOTE_WIDTH)) for note in notes)]


def without_footer(text: str) -> str:
    """A reply as a client hands it back, less our sources and notes, which a model would learn to imitate."""
    paragraphs = text.strip().split(_BREAK)
    while len(paragraphs) > 1 and _QUIET_LINE.fullmatch(paragraphs[-1]):
        paragraphs.pop()
    return _BREAK.join(paragraphs)


def _cited(source: Source) -> str:
    title = escaped(shorten(source.title or source.document, _NOTE_WIDTH))
    return f"[{title}]({quote(source.url, safe=':/?#&=%+@,;~')})" if source.url else title


def _beyond(sent: str, whole: str) -> str | None:
    """What `whole` adds to `sent`, or None if it says something else. A final text may be spaced anew."""
    if whole.startswith(sent):
        return whole[len(sent) :]
    written = "".join(sent.split())
    if not "".join(whole.split()).startswith(written):
        return None
    places = [at for at, character in enumerate(whole) if not character.isspace()]
    return whole[places[len(written) - 1] + 1 :] if written else whole
