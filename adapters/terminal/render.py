"""How posts look. All text goes in as `Text` or Markdown, so rich never reads it as markup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from bots.chat.outbound import Button, Post, Source
from bots.text.cleaning import printable

MAX_WIDTH = 100
BOT_NAME = "Walkon"
# Only the terminal's own colours, which suit light and dark backgrounds alike.
COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_THEME = Theme(
    {
        "markdown.code": "cyan",
        "markdown.block_quote": "none",
        "markdown.list": "none",
        "markdown.item.number": "bold",
        "markdown.link": "none",
        "markdown.table.border": "dim",
        "markdown.table.header": "bold",
        **{f"markdown.h{level}": "bold" for level in range(1, 7)},
    }
)
_BUTTON_STYLES = {"plain": "none", "primary": "bold green", "danger": "red"}


@dataclass(frozen=True, kw_only=True)
class Welcome:
    """What a chat opens with."""

    cast: Sequence[tuple[str, str]] = ()
    """Each persona's name and description."""
    suggestions: Sequence[str] = ()
    notes: Sequence[str] = ()


def harmless(text: str) -> str:
    """Without the characters that a terminal would obey instead of showing."""
    return printable(text.replace("\r\n", "\n"), "\ufffd")


def plain(text: str, style: str = "") -> Text:
    return Text(harmless(text), style, overflow="fold")


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        yield Syntax(code, self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _ChatMarkdown(markdown.Markdown):
    """As chat shows it: a line break is kept, `<name>` is text, and a link shows where it goes."""

    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
        self.parsed = parser.disable(["image", "reference"]).parse(harmless(text))
        for block in self.parsed:
            for token in block.children or ():
                if token.type == "softbreak":
                    token.type = "hardbreak"


@dataclass(frozen=True)
class Page:
    """At a width that is easy to read, without padding at the ends of lines."""

    content: RenderableType
    last_lines: int | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        narrow = options.update(width=min(options.max_width, MAX_WIDTH), height=None, overflow="fold")
        with console.use_theme(_THEME):
            lines = console.render_lines(self.content, narrow, pad=False)
        for line in lines[-self.last_lines :] if self.last_lines else lines:
            length = Text("".join(part.text for part in line).rstrip()).cell_len
            for part in Segment.adjust_line_length(line, length):
                shown = harmless(part.text).encode(console.encoding, "replace").decode(console.encoding)
                yield Segment(shown, part.style)
            yield Segment.line()


@dataclass(frozen=True)
class _Trimmed:
    """Rich starts a list, a table or a quotation with a blank line."""

    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = console.render_lines(self.content, options, pad=False, new_lines=True)
        while lines and not "".join(part.text for part in lines[0]).strip():
            del lines[0]
        for line in lines:
            yield from line


def indented(*parts: RenderableType) -> RenderableType:
    return Padding(Group(*parts), (0, 0, 0, 2))


def show_post(post: Post, colour: str, tags: Sequence[str], footer: Sequence[RenderableType]) -> Group:
    header = plain(f"● {post.speaker.name if post.speaker else BOT_NAME}", f"bold {colour}")
    for tag in tags:
        header.append_text(plain(f" · {tag}", "not bold dim default"))
    body: list[RenderableType] = [_Trimmed(_ChatMarkdown(post.text))] if post.text.strip() else []
    below = [*map(_source, post.sources), *map(note, post.notes), *footer]
    return Group(header, indented(*body, *([""] if body and below else []), *below), "")


def _source(source: Source) -> Text:
    line = plain(f"↳ {source.title or source.document}")
    if where := source.url or (source.title and source.document):
        line.append_text(plain(f"  {where}", "dim"))
    return line


def note(text: str) -> Text:
    return plain(text, "dim italic")


@dataclass(frozen=True)
class Chips:
    """Buttons by number, never split across lines."""

    buttons: Mapping[int, Button]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        line = Text()
        for number, button in self.buttons.items():
            label = plain(button.label, _BUTTON_STYLES[button.style])
            chip = Text.assemble(("[", "dim"), (f"/{number} ", "bold cyan"), label, ("]", "dim"))
            if line and line.cell_len + chip.cell_len > options.max_width:
                yield line
                line = Text()
            line.append_text(chip).append(" ")
        yield line


def columns(rows: Sequence[tuple[Text, Text]]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return indented(table)


def show_welcome(welcome: Welcome, colours: Sequence[str]) -> Group:
    parts: list[RenderableType] = [
        Text.assemble((BOT_NAME, "bold"), ("  /help lists commands · /quit leaves", "dim")),
        "",
    ]
    if welcome.cast:
        rows = [
            (plain(f"● {name}", f"bold {colour}"), plain(description))
            for (name, description), colour in zip(welcome.cast, colours, strict=True)
        ]
        parts += [columns(rows), ""]
    if welcome.suggestions:
        parts += [indented(Text("Try asking", "dim"), indented(*map(plain, welcome.suggestions))), ""]
    if welcome.notes:
        parts += [indented(*map(note, welcome.notes)), ""]
    return Group(*parts)
