"""Writes Markdown's inline tokens back as text that stands alone in a chat message."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from markdown_it.token import Token

from bots.knowledge.reading.prose import unwrap
from bots.knowledge.reading.ticks import box

_TAGS = (
    "a|abbr|aside|b|big|br|center|cite|code|del|details|div|em|font|i|iframe|img|ins|kbd|li|mark|ol|p|picture|"
    "s|samp|small|span|strong|sub|summary|sup|tt|u|ul|var|video|wbr|table|tbody|thead|tr|td|th|hr|section|figure"
)
# Other names in angle brackets are placeholders, such as <host>, and must stay.
_MARKUP = re.compile(rf"<!--|</?(?i:{_TAGS})[\s/>]|<[A-Z]\w*(\s+\w+=|\s*/>)|</[A-Z]")
_BOX = re.compile(r"""<input\s(?=[^>]*\btype=["']?(checkbox|radio))""", re.I)
_HREF = re.compile(r"""<a\s[^>]*href=["']([^"']+)""", re.I)


def is_address(text: str) -> bool:
    return bool(re.fullmatch(r"(https?://|mailto:|tel:)\S+", text))


def is_markup(text: str) -> bool:
    return bool(_MARKUP.match(text))


def markdown(tokens: Sequence[Token]) -> str:
    paragraphs: list[list[str]] = [[""]]
    link: tuple[str, str] | None = None
    for token, following in zip_longest(tokens, tokens[1:]):
        lines = paragraphs[-1]
        tag = token.content if token.type == "html_inline" else ""
        if token.type == "link_open" or (href := _HREF.match(tag)):
            address = str(token.attrs["href"]) if token.type == "link_open" else href[1] if href else ""
            link, lines[-1] = (lines[-1], address), ""
        elif link and (token.type == "link_close" or tag.lower() == "</a>"):
            lines[-1], link = link[0] + _link(lines[-1], link[1]), None
        elif token.type in ("softbreak", "hardbreak") or tag.lower().startswith("<br"):
            if link:
                lines[-1] += " "
            elif token.type == "softbreak":
                lines.append("")
            else:
                paragraphs.append([""])
        elif tag.lower() == "<sup>" and following and re.match(r"[-−]?\d", following.content):
            lines[-1] += "^"
        else:
            lines[-1] += _written(token)
    if link:
        paragraphs[-1][-1] = link[0] + paragraphs[-1][-1]
    return "\n".join(filter(None, (unwrap([line.strip() for line in lines]).strip() for lines in paragraphs)))


def plain(tokens: Sequence[Token]) -> str:
    kept = (
        " " if token.type.endswith("break") else token.content
        for token in tokens
        if token.type != "image" and not (token.type == "html_inline" and is_markup(token.content))
    )
    return " ".join("".join(kept).split())


def _link(words: str, address: str) -> str:
    """A link to a neighbouring file leads nowhere from a chat, so only its words are kept."""
    if not words.strip() or not is_address(address):
        return words
    if words in (address, address.partition(":")[2]):
        return words
    return f"[{words.strip()}]({address.replace('(', '%28').replace(')', '%29')})"


def _written(token: Token) -> str:
    match token.type:
        case "code_inline":
            space = " " if "`" in token.content else ""
            return f"{token.markup}{space}{token.content}{space}{token.markup}"
        case "html_inline" if _BOX.match(token.content):
            return box(bool(re.search(r"\schecked\b", token.content, re.I)))
        case "html_inline" if re.fullmatch(r"(?i)</?(del|s)>", token.content):
            return "~~"
        case "html_inline":
            return "" if is_markup(token.content) else token.content
        case "image":
            return ""
        case _ if token.tag in ("strong", "em", "s"):
            return token.markup
        case _:
            return token.content.replace("\xa0", " ")
