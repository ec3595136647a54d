"""Turns what site generators add to Markdown into plain Markdown."""

import contextlib
import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping

import yaml

from bots.knowledge.reading.templates import INCLUDE, VARIABLE, one_snippet_a_line, outside_code

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^([\w-]+)[ \t]*[:=][ \t]*(.*)$", re.M)
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_ADMONITION = re.compile(r"""(\s*)(?:!!!|\?\?\?\+?|===(?=\s+"))\s++([\w-]*+)[\w -]*+(?:"(.*)")?\s*$""")
_CONTAINER = re.compile(r"(\s*+):{3,}+\s*+\{?(\w*+)\}?\s*+\[?(.*)")
_ALERT = re.compile(r"^(\s*>\s*)\[!(\w+)\][+-]?")
_COMPONENT = re.compile(r"(\s*)<(/?)[A-Z][a-z][\w.]*(\s[^<>]*?)?(/?)>\s*$")
_ONE_LINE = re.compile(r"\s*<([A-Z][a-z][\w.]*)(\s[^<>]*)?>(.*)</\1>\s*$")
_CAPTIONS = ("title|label|question|header|summary", "value|path|query|body|name")
_MODULE = re.compile(r"""import\s+(["'{*]|\w+(,|\s+from\s))|export\s+(const|default|function|let|\{)""")
_IMPORTED_PAGE = re.compile(r"""\sfrom ["']([^"']+\.mdx?)["']""")
# None may run on past the next of its kind, or a line of unclosed ones would be read again for each.
_NOISE = re.compile(
    r"\{%-?\s*+comment\s*+-?%\}(?:(?!\{%).)*?\{%-?\s*+endcomment\s*+-?%\}|\{#\s(?:(?!\{#).)*?#\}"
    # Obsidian's comments. One word between the marks is more often a placeholder, and `a %% b` a remainder.
    r"|(?<![\w%])(?<!\d )(?<!\b\w )%%[^%\s]*+\s[^%]*+%%(?!\w)"
    r"|\{%(?:(?!\{%).)*?%\}|\{\{[<%#](?:(?!\{\{).)*?\}\}|\{/\*(?:(?!\{/\*).)*?\*/\}"
    r"|(?<=\))\{:?\s*+[.\w][^{}]*+\}|^\{:[^{}]*+\}$|^\[\[?_?TOC_?\]\]?$|<!-- -+8<-+ \[[\w:-]+\] -->"
)
# How a comment of several lines starts and ends: in Jekyll, Jinja, Docusaurus and Obsidian.
_COMMENTS = tuple(
    (re.compile(rf" {{0,3}}{start}"), re.compile(end))
    for start, end in (
        (r"\{%-?\s*+comment\s*+-?%\}", r"\{%-?\s*+endcomment\s*+-?%\}"),
        (r"\{#(?!\S)", r"#\}"),
        (r"\{/\*", r"\*/\}"),
        (r"%%\s*+$", "%%"),
        (r"%% (?!.*%%)", r"^%%\s*+$"),
    )
)
_OPEN_PERCENTS = re.compile(r"(?<!\S)%%[^%\s][^%]*+$")
_WIKI_LINK = re.compile(r"!?\[\[(?:[^\[\]|]*+\|)?(\w[^\[\]|]*+)\]\]")
_DEFINITION = re.compile(r" {0,3}(\[[^\[\]^][^\[\]]*+\]):[ \t]*+(\S.*)")
_LABEL = re.compile(r"\[[^\[\]\n]++\]")
_FOOTNOTE = re.compile(r"^\[\^([^\]]+)\]:")


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its text fields, and the rest of the page."""
    match = _FRONT_MATTER.match(text)
    if not match or (match[2] and not _FIELD.match(re.sub(r"\A(\s*#.*\n)*\s*", "", match[2]))):
        return {}, text
    source = match[2] or ""
    # TOML, and YAML with a stray colon, still give up their one-line fields.
    fields = {key: value.strip().strip("\"'") for key, value in _FIELD.findall(source)}
    with contextlib.suppress(yaml.YAMLError):
        if isinstance(loaded := yaml.load(source, yaml.BaseLoader), dict):
            fields = {key: value for key, value in loaded.items() if isinstance(value, str)}
    return {key.lower(): " ".join(value.split()) for key, value in fields.items()}, text[match.end() :]


def plain_markdown(text: str, fields: Mapping[str, str], *, mdx: bool) -> tuple[str, list[str]]:
    """The page, and the includes and variables that it lacks. `fields` are those of its front matter."""
    converter = _Converter(mdx, fields)
    return "\n".join(converter.lines(text)), converter.lost


class _Converter:
    def __init__(self, mdx: bool, fields: Mapping[str, str]) -> None:
        self.lost: list[str] = []
        self._fields = fields
        self._mdx = mdx
        self._labels: Counter[str] = Counter()
        self._bodies: list[int] = []
        """The indents of the open admonitions, whose bodies would pass for code."""
        self._in_import = False

    def lines(self, text: str) -> Iterator[str]:
        fence = ""
        self._labels.update(_LABEL.findall(text.lower()))
        source = deque(one_snippet_a_line(text))
        unclosed: set[re.Pattern[str]] = set()
        is_open = False
        while source:
            line = self._dedented(source.popleft())
            marks = _FENCE.match(line)
            if fence:
                if marks and marks[1].startswith(fence) and not line[marks.end() :].strip():
                    fence = ""
                if INCLUDE.fullmatch(line.strip()):
                    self.lost.append(line)
                yield line
            elif marks:
                fence = marks[1]
                yield line
            # The mark may end a comment that began in a way which is not told from text.
            elif not (is_open and "%%" in line) and _skips_comment(line, source, unclosed):
                continue
            elif self._mdx and self._is_script(line):
                self.lost += _IMPORTED_PAGE.findall(line)
            else:
                if "%%" in line:
                    is_open = not is_open and bool(_OPEN_PERCENTS.search(line))
                yield self._convert(_whole_tag(line, source) if self._mdx else line)

    def _dedented(self, line: str) -> str:
        if not self._bodies or not line.strip():
            return line
        line = line.expandtabs(4)
        indent = len(line) - len(line.lstrip())
        while self._bodies and indent < self._bodies[-1] + 4 * len(self._bodies):
            self._bodies.pop()
        return line[4 * len(self._bodies) :]

    def _is_script(self, line: str) -> bool:
        if self._in_import:
            self._in_import = bool(line.strip())
        elif _MODULE.match(line):
            self._in_import = not re.match(r"""import .*["'];?$""", line.strip())
        else:
            return False
        return True

    def _convert(self, line: str) -> str:
        if match := _ADMONITION.match(line):
            self._bodies.append(len(match[1]))
            return _label(match[1], match[3] or match[2].capitalize())
        if match := _CONTAINER.match(line):
            return _label(match[1], match[3].rstrip().removesuffix("]") or match[2].capitalize())
        if (match := _COMPONENT.match(line)) and (self._mdx or match[2] or match[4] or "=" in line):
            return _label("", _caption(line))
        if self._mdx and (match := _ONE_LINE.match(line)):
            return f"{_label('', _caption(match[2] or ''))}\n{self._convert(match[3].strip())}\n"
        if line.startswith(("    ", "\t")):
            self.lost += [line] if INCLUDE.fullmatch(line.strip()) else []
            return line
        if (match := _DEFINITION.match(line)) and (address := self._address(match[2])):
            # Site generators take one straight after a paragraph too. One that nothing uses is text there.
            return "\n" * (self._labels[match[1].lower()] > 1) + f"{match[1]}: {address}"
        line = outside_code(line, self._without_templates)
        line = _ALERT.sub(lambda alert: f"{alert[1]}**{alert[2].capitalize()}:**", line)
        return _FOOTNOTE.sub(r"\n[^\1] ", line)

    def _address(self, written: str) -> str:
        """Of a link's definition, or an empty string if the line is none.

        One that only the site's generator can fill in would make text of itself and of those after it.
        """
        first = VARIABLE.sub("\0", _NOISE.sub("\0", written)).split()
        if len(first) > 1 and not first[1].startswith(('"', "'")):
            return ""
        if "\0" not in first[0]:
            return written if first[0].startswith(("https://", "http://")) else ""
        filled = VARIABLE.sub(self._variable, written)
        return "." if "{" in filled or "[…]" in filled else filled

    def _without_templates(self, text: str) -> str:
        text = VARIABLE.sub(self._variable, INCLUDE.sub(self._missing, text))
        return _WIKI_LINK.sub(r"\1", _NOISE.sub("", text))

    def _missing(self, found: re.Match[str]) -> str:
        self.lost.append(found[0])
        # A sentence must not read as whole without it.
        return "" if found.start() == 0 and not found.string[found.end() :].strip() else "[…]"

    def _variable(self, found: re.Match[str]) -> str:
        name = (found["name"] or "").lower().removeprefix("page.").removeprefix("meta.")
        if name in self._fields:
            return self._fields[name]
        self.lost.append(found[0])
        return found[0] if found["name"] else "[…]"


def _skips_comment(line: str, rest: deque[str], unclosed: set[re.Pattern[str]]) -> bool:
    """Takes the other lines of a comment that this one starts. `unclosed`: ends that never come."""
    for start, end in _COMMENTS:
        if end in unclosed or not (opened := start.match(line)) or end.search(line, opened.end()):
            continue
        for count, following in enumerate(rest):
            if closed := end.search(following):
                for _ in range(count + 1):
                    rest.popleft()
                if after := following[closed.end() :].strip():
                    rest.appendleft(after)
                return True
        unclosed.add(end)
    return False


def _whole_tag(line: str, rest: deque[str]) -> str:
    """A component whose attributes take several lines, as one line or as its caption."""
    if not re.match(r"\s*<[A-Z][a-z][^>]*$", line):
        return line
    while rest:
        following = rest.popleft()
        line += " " + following.strip()
        if line.endswith(">"):
            break
    return line if _ONE_LINE.match(line) else _label("", _caption(line))


def _caption(tag: str) -> str:
    found = (re.search(rf"""\s(?:{names})=(["'])(.*?)\1""", tag) for names in _CAPTIONS)
    return next((match[2] for match in found if match), "")


def _label(indent: str, text: str) -> str:
    """The colon is outside the bold, so that only a question can be taken for a heading."""
    return f"\n{indent}**{text.rstrip(':')}**{'' if text.endswith('?') else ':'}\n" if text else ""
