"""The unit that is searched, quoted and cited."""

import hashlib
import re
from dataclasses import dataclass

_LINK = re.compile(r"\[([^\[\]\n]*)\]\((?:https?|mailto|tel):(?:(?!\]\()[^\s)])*+\)")


def without_addresses(markdown: str) -> str:
    """Links reduced to their words: one address can fill a fifth of what the embedder reads."""
    return _LINK.sub(r"\1", markdown)


@dataclass(frozen=True, kw_only=True, slots=True)
class Passage:
    """A piece of a document, as it is searched and cited."""

    document: str
    """Its path from the bot folder, with forward slashes."""
    position: int
    """Its place in the document, from 0."""
    headings: tuple[str, ...]
    """The document's title, then the headings above it. For a FAQ entry the last is the question."""
    text: str
    """Markdown, without those headings."""
    page: int | None = None
    link: str = ""
    """Its address, or the `#anchor` of its heading, where the document itself gives one."""
    pieces: int = 1
    """How many of the document's passages it holds, where neighbours were joined for a prompt."""

    @property
    def title(self) -> str:
        path = " › ".join(self.headings)
        return f"{path}, p. {self.page}" if self.page else path

    @property
    def section(self) -> tuple[str, ...]:
        return (self.document, *self.headings)

    @property
    def digest(self) -> str:
        """Of what it says, wherever it stands."""
        return hashlib.sha256(f"{self.headings}{self.text}".encode(errors="replace")).hexdigest()[:12]

    @property
    def searched_text(self) -> str:
        return f"{' › '.join(self.headings)}\n{without_addresses(self.text)}"
