"""reStructuredText, with Sphinx's additions reduced to what docutils knows."""

import re

from docutils.core import publish_parts

from bots.knowledge.reading.blocks import Outline
from bots.knowledge.reading.implied import with_implied_headings
from bots.knowledge.reading.markdown import markdown_elements
from bots.knowledge.reading.markup import parse, remove, to_markdown
from bots.knowledge.reading.templates import unfilled

_SETTINGS = {
    # A document must not pull in other files or addresses, nor may a docutils.conf allow it.
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "report_level": 3,
    "warning_stream": False,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "line_length_limit": 1_000_000,
}
_KNOWN = re.compile(
    "admonition|attention|caution|danger|error|hint|important|note|tip|warning|"
    "(csv-|list-)?table|figure|image|topic|sidebar|rubric|epigraph|parsed-literal|role"
)
_NO_CONTENT = re.compile(
    r"toctree|contents|index|meta|raw|(literal)?include|highlight|auto\w+|(current)?module|sectnum|todo"
)
_LAYOUT = ("only", "ifconfig", "container", "rst-class", "cssclass", "grid")
_DIRECTIVE = re.compile(r"^( *)\.\. +([\w:-]+):: *(.*)((?:\n\1 +:[\w-]+:(?: .*)?$)*)", re.M)
_ROLE = re.compile(r"(?<![\w`]):([\w:-]{1,60}):`[~!]?([^`]++)`")
# Words with single spaces between, and whether a gap or a border follows them.
_CELL = re.compile(r"[^\s|]++(?: [^\s|]++)*+(?=(  | ?\|)?)")
_TARGET = re.compile(r"(?<=.)<[^<>]++>$", re.S)
_INCLUDE = re.compile(r"^ *+(\.\. ++(?:literal)?include::.*)", re.M)


def read_restructured(text: str) -> Outline:
    source = _ROLE.sub(_role, _CELL.sub(_cell, _DIRECTIVE.sub(_directive, text.expandtabs())))
    page = parse(publish_parts(source, writer="html5", settings_overrides=_SETTINGS)["body"])
    malformed = len(page.select(".system-message:has(pre)"))
    remove(page, ".system-messages, .system-message, .backrefs")
    for literal in page.select("span.literal"):
        literal.name = "code"
    for label in page.select(".field-list > dt"):
        label.name = "p"
    for title in page.select(".admonition-title"):
        title.string = title.get_text().rstrip(":!") + ":"
    elements = with_implied_headings(markdown_elements(to_markdown(page), html=False))
    left_out = f"{malformed} of its tables or directives could not be read" if malformed else ""
    return Outline(
        elements=elements, gap="; ".join(filter(None, (unfilled(_INCLUDE.findall(text)), left_out)))
    )


def _cell(match: re.Match[str]) -> str:
    """It keeps its width, or the columns of its table would no longer line up."""
    return _ROLE.sub(_role, match[0]).ljust(len(match[0])) if match[1] else match[0]


def _directive(match: re.Match[str]) -> str:
    indent, name, argument = match[1], match[2].lower(), match[3]
    if _KNOWN.fullmatch(name):
        return re.sub(r"\n +:collapsible:.*", "", match[0])
    if _NO_CONTENT.fullmatch(name):
        return f"{indent}.. left out"
    if name in ("code", "code-block", "sourcecode", "doctest", "math"):
        return f"{indent}.. code::"
    labels = {
        "versionadded": "New in",
        "versionchanged": "Changed in",
        "deprecated": "Deprecated in",
        "seealso": "See also",
    }
    label = "" if name in _LAYOUT else f"{labels.get(name, '')} {argument}".strip()
    # docutils would drop a directive that it does not know, with all that is in it.
    return f"{indent}{label}\n" if label else f"{indent}..\n"


def _role(match: re.Match[str]) -> str:
    words = _TARGET.sub("", match[2]).rstrip()
    if match[1] in ("pep", "rfc"):
        return f"{match[1].upper()} {words}"
    is_prose = match[1] in ("ref", "doc", "term", "abbr", "guilabel", "menuselection", "emphasis", "strong")
    return words if is_prose else f"``{words}``"
