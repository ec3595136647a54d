"""YAML text to nodes that know their lines, without the parts of YAML that surprise or do harm."""

import re
from typing import Any

import yaml

from personas.faults import Fault

MAX_CHARACTERS = 1_000_000
MAX_DEPTH = 40

_QUOTE = "If the text contains `: ` or starts with a symbol, put it in 'single quotes'."
_INDENT = "Indent with spaces, and line up the keys that belong together. " + _QUOTE
# Text copied from a web page or a word processor is indented with no-break spaces.
_PASTED_SPACES = re.compile(r"^[ \xa0]*(?:-[ \xa0]+)?(?:\w+:\xa0)?", re.MULTILINE)
# Text copied from a chat comes inside a Markdown fence.
_FENCED = re.compile(r"\A(\s*)```\w*+(.*\n)```\s*\Z", re.DOTALL)


class _Composer(yaml.SafeLoader):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text)
        self.file = file
        self.faults: list[Fault] = []
        self.depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        mark = event.start_mark
        if self.depth > MAX_DEPTH:
            raise RecursionError
        if isinstance(event, yaml.AliasEvent):
            self.get_event()  # type: ignore[no-untyped-call]
            self._refuse(event, f"`*{event.anchor}` is a YAML alias", "Write the value out")
            return yaml.ScalarNode("", "", mark, mark)
        if event.anchor:
            self._refuse(event, f"`&{event.anchor}` is a YAML anchor", "Remove it")
            event.anchor = None
        if event.tag:
            self._refuse(event, "This value starts with `!`, a YAML tag", "Remove the tag")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def _refuse(self, event: Any, what: str, fix: str) -> None:
        problem = f"{what}, which is not allowed."
        fix += ", or put the text in 'single quotes'."
        self.faults.append(Fault(self.file, event.start_mark.line + 1, problem, fix))


def compose(text: str, file: str) -> tuple[yaml.Node | None, list[Fault]]:
    """The document's root, which is None if it is empty or cannot be parsed, and its faults."""
    if len(text) > MAX_CHARACTERS:
        problem = f"The file has more than {MAX_CHARACTERS:,} characters."
        return None, [Fault(file, None, problem, "Move long texts into documents.")]
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\xa0", " "), text)
    text = _FENCED.sub(r"\1\2", text)
    root, faults = _compose(text, file)
    return _compose_despite_tabs(text, file) if root is None and "\t" in text else (root, faults)


def _compose_despite_tabs(text: str, file: str) -> tuple[yaml.Node | None, list[Fault]]:
    """YAML allows a tab wherever it does not indent, PyYAML allows few, and editors indent with them."""
    text = "\n".join(map(_without_inner_tabs, text.split("\n")))
    root, faults = _compose(text, file)
    if root is None and (tab := re.search(r"^ *\t", text, re.MULTILINE)):
        root, remaining = _compose(text.replace("\t", "  "), file)
        if root is not None:
            line, problem = text.count("\n", 0, tab.start()) + 1, "Each tab was read as two spaces."
            return root, [*remaining, Fault(file, line, problem, "Indent with spaces.", warning=True)]
    return root, faults


def _without_inner_tabs(line: str) -> str:
    content = line.lstrip(" \t")
    indent = "" if content[:1] in ("", "#") and "\t" in line else line[: len(line) - len(content)]
    return indent + content.replace("\t", " ")


def _compose(text: str, file: str) -> tuple[yaml.Node | None, list[Fault]]:
    try:
        composer = _Composer(text, file)
    except yaml.reader.ReaderError as error:
        problem = f"There is an invisible control character here (U+{error.character:04X})."
        return None, [Fault(file, text.count("\n", 0, error.position) + 1, problem, "Retype the line.")]
    roots: list[Any] = []
    try:
        while composer.check_node():
            roots.append(composer.get_node())
    except yaml.MarkedYAMLError as error:
        return None, [*composer.faults, _explain(error, text, file)]
    except RecursionError:
        problem = f"Values are nested more than {MAX_DEPTH} deep."
        return None, [Fault(file, composer.line + 1, problem, "Check the brackets and the indentation.")]
    except (ValueError, OverflowError):
        return None, [Fault(file, composer.line + 1, "This escape is no character.", "Use 'single quotes'.")]
    roots = [root for root in roots if root.value != ""]
    for extra in roots[1:]:
        problem = "A second YAML document starts here."
        composer.faults.append(Fault(file, extra.start_mark.line + 1, problem, "Remove the `---` above."))
    return (roots[0] if roots else None), composer.faults


def _explain(error: yaml.MarkedYAMLError, text: str, file: str) -> Fault:
    context, found = error.context or "", error.problem or ""
    # What was left open is noticed only later, so the place where it opened is the useful one.
    is_unclosed = "flow" in context or "quoted scalar" in context or "simple key" in context
    mark = (error.context_mark if is_unclosed and "escape" not in found else None) or error.problem_mark
    number = min(mark.line if mark else 0, text.rstrip("\n").count("\n"))
    line = text.split("\n")[number]
    if re.match(r" *\t", line):
        problem, fix = "This line is indented with a tab.", "Indent with spaces, here and below."
    elif re.match(r" \w+:", line) and "block end" in found:
        problem, fix = "This line starts with one space.", "Remove it, here and in the lines that go with it."
    elif "escape" in found:
        problem, fix = "A backslash in double quotes starts an escape.", "Use 'single quotes'."
    elif "quoted scalar" in context:
        problem, fix = "This quote is never closed.", "Close it with the same straight quote."
    elif "flow" in context and re.search(r"[\[{,:]\s*#\w", line):
        problem, fix = "An unquoted # starts a comment.", 'Put the name in quotes: "#name".'
    elif "flow" in context:
        problem = "This [list] or {mapping} cannot be read."
        fix = "Close its bracket, and put in quotes any value that contains one of , ? : { } [ ]."
    elif re.search(r"[“”‘’].*: |: .*: ", line) and "mapping values" in found:
        problem, fix = "This value contains `: `.", "Put it in straight 'single quotes'."
    elif "simple key" in context:
        problem, fix = (
            "This line is not `key: value`.",
            "Put a colon and a space after the key, or indent it.",
        )
    elif re.search(r"(?:: +|- +)'.*\w'\w", line):
        problem, fix = "An apostrophe ends the single quotes here.", "Write it twice: 'don''t'."
    else:
        problem, fix = f"This is not valid YAML: {found}.", _INDENT
    return Fault(file, number + 1, problem, fix)
