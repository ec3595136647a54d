"""Fills in a page's includes from the other files of its source."""

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath

import yaml

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import LARGEST_TEXT, format_of
from bots.knowledge.reading.templates import INCLUDE, one_snippet_a_line, outside_code
from personas.decoding import NotText, decode_plain

Fetch = Callable[[str], bytes | None]
"""The bytes of the file at a path, if the page may include it."""

_SIGNS = re.compile(rb"8<-|\{%|\{!|(?i:include)|readfile")
# Where generators look, from the site's root.
_FOLDERS = ("", "_includes", "includes", "snippets")
_SECTION = re.compile(r"8<-+ \[(start|end):([\w-]+)\]|ANCHOR(_END)?: *+([\w-]+)")
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n---\n", re.S)
_DEEPEST = 10
_MOST_INCLUDES = 5000


def with_includes(path: str, data: bytes, fetch: Fetch) -> bytes | None:
    """None if the page asks for no other file. What cannot be followed stays, for the reader to name."""
    if format_of(path) not in ("markdown", "mdx", "rst") or not _SIGNS.search(data.replace(b"\0", b"")):
        return None
    try:
        page = _Page(fetch)
        text = page.expand(decode_plain(data), [path])
    except NotText:
        return None
    # The byte order mark leaves the reader no encoding to guess.
    return text.encode("utf-8-sig", "replace") if page.includes else None


class _Page:
    def __init__(self, fetch: Fetch) -> None:
        self.includes = 0
        self._fetch = fetch
        self._room = LARGEST_TEXT
        self._texts: dict[str, str | None] = {}
        self._variables: dict[str, object] = {}

    def expand(self, text: str, chain: Sequence[str]) -> str:
        def filled(part: str) -> str:
            return INCLUDE.sub(lambda found: self._included(found, chain), part)

        lines = one_snippet_a_line(text)
        for at, line in enumerate(lines):
            # Options on the next line choose a part of the file, which is not followed.
            has_options = ".. include::" in line and "".join(lines[at + 1 : at + 2]).lstrip().startswith(":")
            if not has_options and INCLUDE.search(line):
                body = line.lstrip()
                indent = line[: len(line) - len(body)]
                lines[at] = indent + outside_code(body, filled).replace("\n", "\n" + indent[:80])
        return "\n".join(lines)

    def _included(self, found: re.Match[str], chain: Sequence[str]) -> str:
        self.includes += 1
        if self.includes > _MOST_INCLUDES or self._room < 0:
            raise Unreadable("its includes add up to too much; split it into several files")
        kind = found.lastgroup or ""
        # Giving the whole of a file for a part of it could say what the page does not.
        if len(chain) > _DEEPEST or re.search(r"\b(start|end)=", found[0]):
            return found[0]
        for name, part in _data_files(found[kind]) if kind == "data" else [found[kind].partition(":")[::2]]:
            for path in _places(name, chain):
                if path in chain or (text := self._text(path)) is None:
                    continue
                text = (
                    self._variable(path, text, part) if kind == "data" and part else _part(text, part, kind)
                )
                if text is not None:
                    self._room -= len(text)
                    return self.expand(text.strip("\n"), [*chain, path])
        return found[0]

    def _text(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = None
            if (data := self._fetch(path)) is not None:
                with contextlib.suppress(NotText):
                    self._texts[path] = decode_plain(data)
        return self._texts[path]

    def _variable(self, path: str, text: str, keys: str) -> str | None:
        if path not in self._variables:
            self._variables[path] = None
            with contextlib.suppress(yaml.YAMLError, RecursionError):
                self._variables[path] = yaml.load(text, yaml.BaseLoader)
        value = self._variables[path]
        for key in keys.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else None


def _data_files(reference: str) -> Iterator[tuple[str, str]]:
    """`a.b.c` is the page data/a/b/c.md, or a key in data/a/b.yml or data/a.yml."""
    words = reference.split(".")[:_DEEPEST]
    yield posixpath.join("data", *words) + ".md", ""
    for cut in range(len(words) - 1, 0, -1):
        for extension in (".yml", ".yaml"):
            yield posixpath.join("data", *words[:cut]) + extension, ".".join(words[cut:])


def _places(name: str, chain: Sequence[str]) -> Iterator[str]:
    """The site's root is not known, so each folder above the page is tried, the nearest first."""
    for root in PurePath(chain[-1]).parents:
        for folder in _FOLDERS:
            yield os.path.normpath(os.path.join(root, folder, name.lstrip("/~")))  # noqa: PTH118


def _part(text: str, part: str, kind: str) -> str | None:
    """All of a file, the lines `FROM:TO`, or a named section."""
    lines = (text if part else _FRONT_MATTER.sub("", text)).split("\n")
    if numbers := re.fullmatch(r"(\d{0,9})(:(\d{0,9}))?", part):
        # One number is one line to mdBook, and the first line to MkDocs.
        last = numbers[3] or (numbers[1] if kind == "book" and not numbers[2] else "")
        lines = lines[max(int(numbers[1] or 1) - 1, 0) : int(last or len(lines))]
    else:
        marks = [
            at
            for at, line in enumerate(lines)
            if (mark := _SECTION.search(line)) and part in mark.group(2, 4)
        ]
        if len(marks) < 2:
            return None
        lines = lines[marks[0] : marks[1]]
    return "\n".join(line for line in lines if not _SECTION.search(line))
