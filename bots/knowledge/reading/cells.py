"""The text of a cell or a field, which helpdesk exports often write as HTML."""

import re

from bots.knowledge.reading.blocks import Element, paragraph
from bots.knowledge.reading.markdown import markdown_elements
from bots.knowledge.reading.markup import parse, to_markdown

_HTML = re.compile(r"</(p|a|li|b|i|em|strong|div|span|td|h\d)>|<br\s*+/?>", re.I)


def read_cell(text: str) -> list[Element]:
    if "```" in text:
        return markdown_elements(text, html=False)
    if _HTML.search(text):
        return markdown_elements(to_markdown(parse(text), escape=False), html=False)
    return [paragraph(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip()]
