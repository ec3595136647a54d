"""The unit that is searched, quoted and cited."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True, slots=True)
class Passage:
    document: str
    """Its path from the bot folder, with forward slashes."""
    position: int
    """Its place in the document, from 0."""
    headings: tuple[str, ...]
    """The document's title, then the headings above it. For a FAQ entry the last is the question."""
    text: str
    """Markdown, without those headings."""
    page: int | None = None

    @property
    def title(self) -> str:
        path = " › ".join(self.headings)
        return f"{path}, p. {self.page}" if self.page else path

    @property
    def searched_text(self) -> str:
        return f"{' › '.join(self.headings)}\n{self.text}"
