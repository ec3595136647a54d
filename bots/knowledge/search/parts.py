"""A passage cut into what can be quoted alone, and put together again."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bots.knowledge.passage import without_addresses
from bots.text.sentences import sentences_of

Kind: TypeAlias = Literal["sentence", "bullet", "step", "row", "code"]

_CELL_BORDER = re.compile(r"(?<!\\)\|")
_MARKS = re.compile(r"[*`]+|^\s*(?:[-+>]|\d+[.)])\s", re.MULTILINE)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True, kw_only=True)
class Part:
    """A piece of a passage that can be quoted by itself."""

    kind: Kind
    block: int
    """Which paragraph, list, table or code block it is in."""
    text: str
    gap: str = "\n"
    """What stands between it and the part before it in the block."""
    header: str = ""
    """A row's table header, with the rule under it."""

    @cached_property
    def plain(self) -> str:
        """As a model should read it: a row's cells have their column's names."""
        text = self.text
        if self.header:
            named = zip(_cells(self.header.partition("\n")[0]), _cells(text), strict=False)
            text = ". ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
        return _MARKS.sub("", without_addresses(text))


def parts_of(markdown: str) -> list[Part]:
    markdown = markdown.replace("\r", "")
    lines = markdown.split("\n")
    tree = SyntaxTreeNode(_MARKDOWN.parse(markdown))
    return [part for block, node in enumerate(tree.children) for part in _parts(node, block, lines)]


def joined(parts: Sequence[Part], chosen: Collection[int]) -> str:
    text = ""
    last = -1
    for place in sorted(chosen):
        part = parts[place]
        if last < 0 or parts[last].block != part.block:
            text += f"\n\n{part.header}"
        else:
            text += " … " if part.kind == "sentence" and place > last + 1 else part.gap
        text += part.text
        last = place
    return text.strip("\n")


def _parts(node: SyntaxTreeNode, block: int, lines: Sequence[str]) -> Iterator[Part]:
    def source(of: SyntaxTreeNode) -> str:
        return "\n".join(lines[slice(*of.map or (0, 0))]).rstrip()

    text = source(node)
    if node.type in ("bullet_list", "ordered_list"):
        kind: Kind = "bullet" if node.type == "bullet_list" else "step"
        yield from (Part(kind=kind, block=block, text=source(entry)) for entry in node.children)
    elif node.type == "table" and text.count("\n") >= 2:
        names, rule, *rows = text.split("\n")
        yield from (Part(kind="row", block=block, text=row, header=f"{names}\n{rule}\n") for row in rows)
    elif node.type == "paragraph":
        end = 0
        for sentence in sentences_of(text):
            start = text.index(sentence, end)
            yield Part(kind="sentence", block=block, text=sentence, gap=text[end:start])
            end = start + len(sentence)
    elif node.type != "hr":
        yield Part(
            kind="code" if node.type in ("fence", "code_block") else "sentence", block=block, text=text
        )


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BORDER.split(row.strip().removeprefix("|"))]
