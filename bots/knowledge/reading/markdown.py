"""Markdown as blocks."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from bots.knowledge.reading import inline
from bots.knowledge.reading.blocks import Block, Element, Heading, Outline, code, paragraph, table

_ANCHOR = re.compile(r"\s*\{:?\s*(#[\w-]+)[^{}]*\}$")


def read_markdown(text: str) -> Outline:
    return Outline(elements=markdown_elements(text))


def markdown_elements(text: str) -> list[Element]:
    parser = MarkdownIt("commonmark", {"maxNesting": 60}).enable(["table", "strikethrough"])
    return list(_elements(SyntaxTreeNode(parser.parse(text)).children))


def _elements(nodes: Sequence[SyntaxTreeNode]) -> Iterator[Element]:
    for node in nodes:
        match node.type:
            case "heading":
                text = inline.plain(_tokens(node))
                anchor = _ANCHOR.search(text)
                if text := _ANCHOR.sub("", text):
                    yield Heading(level=int(node.tag[1]), text=text, link=anchor[1] if anchor else "")
            case "paragraph":
                if text := inline.markdown(_tokens(node)):
                    yield paragraph(text)
            case "fence" | "code_block":
                if node.content.strip():
                    yield code(node.content, re.split(r"[^\w+#-]", node.info.strip())[0])
            case "bullet_list" | "ordered_list":
                if not _only_points_within(node) and (items := tuple(_items(node))):
                    yield Block(kind="list", parts=items)
            case "blockquote":
                yield from _elements(node.children)
            case "table":
                yield from _table(node)


def _tokens(node: SyntaxTreeNode) -> Sequence[Token]:
    token = node.children[0].token if node.children else None
    return (token and token.children) or ()


def _items(node: SyntaxTreeNode) -> Iterator[str]:
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}. " if node.type == "ordered_list" else "- "
        if text := "\n".join(element.text for element in _elements(item.children)):
            yield marker + textwrap.indent(text, " " * len(marker)).lstrip()


def _only_points_within(node: SyntaxTreeNode) -> bool:
    """True of a table of contents."""
    lines = [each.children for each in node.walk() if each.type == "inline"]
    return all(len(line) == 1 and str(line[0].attrs.get("href")).startswith("#") for line in lines)


def _table(node: SyntaxTreeNode) -> Iterator[Element]:
    header, *rows = [
        [inline.markdown(_tokens(cell)) for cell in row.children]
        for part in node.children
        for row in part.children
    ]
    yield table(header, rows)
