"""Finds a site generator's includes and variables in a page. Imports no parser."""

import re
from collections.abc import Callable, Iterable

INCLUDE = re.compile(
    # MkDocs's snippets, Liquid and Jinja, mdBook, markdown-include, Hugo, DocFX and reStructuredText.
    r"""^[ \t]*+-++8<-++[ \t]++["'](?P<snippet>[^"'\n]++)["']"""
    r"""|\{%-?\s*+include(?:_relative|-markdown)?\s++["']?(?P<liquid>[^\s"'{}%]++)[^{}%]*+%\}"""
    r"|\{%-?\s*+(?:data|indented_data_reference)\s++(?P<data>[\w.-]++)[^{}%]*+%\}"
    r"|\{\{\s*+#(?:rustdoc_)?include\s++(?P<book>[^\s{}]++)\s*+\}\}"
    r"|\{!\s*+(?P<bang>[^\s!{}]++)\s*+!\}"
    r"""|\{\{[<%]\s*+(?:include|readfile)\s++(?:file=)?"(?P<hugo>[^"{}\n]++)"[^{}]*+\}\}"""
    r"|\[!(?i:include) ?\[[^\[\]\n]*+\]\((?P<docfx>[^()\[\n]++)\)\]"
    r"|^[ \t]*+\.\. include:: ++(?P<rst>\S++)$(?!\n[ \t]++:)",
    re.M,
)
VARIABLE = re.compile(
    r"(?<!\$)\{\{-?\s*+(?P<name>[^\W\d][\w.-]*+)\s*+(?:\|[^{}]*+)?-?\}\}|\{\{[<%]\s*+param\s[^{}]*+\}\}"
)
_SNIPPET_BLOCK = re.compile(r"[ \t]*+-++8<-++[ \t]*+")
_MOST_NAMED = 5


def outside_code(line: str, change: Callable[[str], str]) -> str:
    """Applies a change to all of a line but its code spans."""
    if "`" not in line:
        return change(line)
    runs = list(re.finditer("`+", line))
    closers: dict[int, int] = {}
    later: dict[int, int] = {}
    for at in reversed(range(len(runs))):
        if (length := len(runs[at][0])) in later:
            closers[at] = later[length]
        later[length] = at
    pieces, done = [], 0
    for at, run in enumerate(runs):
        if run.start() >= done and at in closers:
            end = runs[closers[at]].end()
            pieces += [change(line[done : run.start()]), line[run.start() : end]]
            done = end
    return "".join([*pieces, change(line[done:])])


def one_snippet_a_line(text: str) -> list[str]:
    """The lines, with MkDocs's block of file names written as an include for each."""
    lines, inside = [], False
    for line in text.split("\n"):
        name = line.strip()
        if _SNIPPET_BLOCK.fullmatch(line):
            inside = not inside
        elif inside and name and " " not in name.removeprefix("; "):
            lines.append("" if name.startswith(";") else line.replace(name, f'--8<-- "{name}"'))
        else:
            lines.append(line)
    return lines


def unfilled(lost: Iterable[str]) -> str:
    """The clause that names them for an admin."""
    names = list(dict.fromkeys(" ".join(each.split())[:80] for each in lost))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    named = ", ".join(names[:_MOST_NAMED])
    return f"these includes or variables could not be filled in: {named}{more}" if names else ""
