"""Markdown and plain text as blocks."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from bots.knowledge.reading import inline
from bots.knowledge.reading.anchors import numbered
from bots.knowledge.reading.blocks import TOPIC, Block, Element, Heading, Outline, code, paragraph
from bots.knowledge.reading.dialects import front_matter, plain_markdown
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.implied import titled, with_implied_headings
from bots.knowledge.reading.markup import parse, to_markdown
from bots.knowledge.reading.tables import embedded_table
from bots.knowledge.reading.templates import unfilled

_ANCHOR = re.compile(r" ?\{:?\s*+(#[\w-]++)[^{}]*+\}$")
_DEEPEST = 100
# What is indented or quoted further than this joins the level above.
_TOO_DEEP = re.compile(r"^( {40}|\t{20}|(?:> ?){20})[ \t>]++", re.M)
_BULLET = re.compile(r"^([ \t]*)[•▪◦‣●·][ \t]+", re.M)
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.S)
_IN_BACKTICKS = re.compile(r"(?<!`)(?:`{3,}+[^`]++|`++[^`\n]++)`++")
_PLACEHOLDER = re.compile(r"<([\w-]+)>(?!.*</)", re.S)


def read_markdown(text: str, *, mdx: bool = False) -> Outline:
    fields, body = front_matter(text)
    # MDX has no indented code, so that what is inside a component can be indented.
    parser = _parser(html=True).disable(["code"] if mdx else [])
    plain, lost = plain_markdown(body, fields, mdx=mdx)
    elements = with_implied_headings(_with_anchors(_parse(parser, plain)))
    addresses = (fields.get(key, "") for key in ("url", "canonical_url", "permalink", "link", "source"))
    if not any(isinstance(each, Block) for each in elements) and fields.get("description"):
        elements.append(paragraph(fields["description"]))
    return Outline(
        elements=elements,
        title=fields.get("title", ""),
        link=next(filter(inline.is_address, addresses), ""),
        gap=unfilled(lost),
    )


def _with_anchors(elements: list[Element]) -> list[Element]:
    stated = {
        at: each
        for at, each in enumerate(elements)
        if isinstance(each, Heading) and each.level < TOPIC and not each.link
    }
    for (at, heading), anchors in zip(
        stated.items(), numbered(each.text for each in stated.values()), strict=True
    ):
        elements[at] = replace(heading, numbered=anchors)
    return elements


def read_text(text: str) -> Outline:
    """People write lists and underline headings in plain text too, but mean each character as it is."""
    parser = _parser(html=False).disable(["code", "escape", "entity", "reference", "image"])
    elements = _parse(parser, _BULLET.sub(r"\1- ", text.replace("\f", "\n\n")))
    return titled(with_implied_headings(elements, bare_lines=True))


def markdown_elements(text: str, *, html: bool) -> list[Element]:
    return _parse(_parser(html=html), text)


def _parser(*, html: bool) -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": html, "maxNesting": _DEEPEST}).enable(["table", "strikethrough"])


def _parse(parser: MarkdownIt, text: str) -> list[Element]:
    # At its deepest level markdown-it drops the rest of the page, without a word.
    for attempt in (text, _TOO_DEEP.sub(r"\1", text)):
        tokens = parser.parse(attempt)
        if all(token.level < _DEEPEST - 1 for token in tokens):
            return list(_elements(SyntaxTreeNode(tokens).children))
    raise Unreadable("it is nested too deeply")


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
            case "html_block":
                yield from _html(node.content)


def _tokens(node: SyntaxTreeNode) -> Sequence[Token]:
    token = node.children[0].token if node.children else None
    return (token and token.children) or ()


def _items(node: SyntaxTreeNode) -> Iterator[str]:
    # Writers number every item 1 to have them counted; other numbers are meant as written.
    counted = len({item.info for item in node.children}) == 1
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number if counted else item.info}. " if node.type == "ordered_list" else "- "
        if text := "\n".join(element.text for element in _elements(item.children)):
            yield marker + textwrap.indent(text, " " * len(marker)).lstrip()


def _only_points_within(node: SyntaxTreeNode) -> bool:
    """True of a table of contents."""
    lines = [each.children for each in node.walk() if each.type == "inline"]
    return all(len(line) == 1 and str(line[0].attrs.get("href")).startswith("#") for line in lines)


def _table(node: SyntaxTreeNode) -> Iterator[Element]:
    rows = (row for part in node.children for row in part.children)
    yield from embedded_table([[inline.markdown(_tokens(cell)) for cell in row.children] for row in rows])


def _html(source: str) -> Iterator[Element]:
    source = _COMMENT.sub("", source).strip()
    if _PLACEHOLDER.match(source) and not inline.is_markup(source):
        yield paragraph(source)
    elif source:
        if "<pre" not in source:  # Code in backticks may hold placeholders, such as <host>.
            source = _IN_BACKTICKS.sub(
                lambda code: code[0] if "</" in code[0] else code[0].replace("<", "&lt;"), source
            )
        text = to_markdown(parse(source), escape=False)
        yield from _parse(_parser(html=False), text)
