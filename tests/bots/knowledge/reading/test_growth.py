"""The readers' own patterns do ten times the work, not a hundred, on ten times the text."""

import gc
import random
import re
import time

import pytest

from bots.knowledge.passage import without_addresses
from bots.knowledge.reading import (
    anchors,
    blocks,
    columns,
    delimited,
    dialects,
    drawings,
    implied,
    inline,
    markdown,
    prose,
    read,
    restructured,
)
from bots.knowledge.reading.pdf import furniture, structure
from bots.knowledge.sources.including import with_includes

USUAL = 2000
COMMON = [" ", "a", "1", "\n"]


def converted(text):
    return dialects.plain_markdown(dialects.front_matter(text)[1], {}, mdx=True)


# Each with the pieces that its patterns look for.
READERS = {
    "code spans": (converted, ["`", "``", "~~~", "> ", "- "]),
    "templates": (
        converted,
        ["{%", "{{", "{{<", "{/*", "{% include ", "{{#include ", "{!", "--8<--", "){", "[[", "|"],
    ),
    "admonitions": (converted, ["!!! ", ":::", '"', "[", "]", "<Tab", "<Tab a", ">", ' title="', "import "]),
    "includes": (
        lambda text: with_includes("a.md", f"8<-\n{text}".encode(), lambda _: None),
        ["`", "-", "{%", "8<", "[!include["],
    ),
    "fences": (blocks.code, ["`", "``"]),
    "anchors": (lambda text: markdown._ANCHOR.search(" ".join(text.split())), ["{#", "{", "-", "}"]),
    "slugs": (lambda text: list(anchors.numbered(text.split("\n"))), ["-", "é"]),
    "nesting": (lambda text: markdown._TOO_DEEP.sub("", text), [">", "\t"]),
    "tags": (inline._BOX.match, ["<input ", "type=", "<"]),
    "wrapping": (lambda text: prose.unwrap(text.split("\n") * 2), ["_", "*", "?", ":", "\t"]),
    "implied": (
        lambda text: implied.with_implied_headings([blocks.paragraph(text)] * 2),
        ["**", "_", "Q", ":", "?"],
    ),
    "links": (without_addresses, ["[", "](", "[a](http:", ")"]),
    "columns": (columns._name, ["(", "A", "_"]),
    "quotes": (lambda text: delimited._as_typed(text.replace("\n", ""), ","), ['"', ",", ',"a', '""']),
    "roles": (lambda text: restructured._ROLE.sub(restructured._role, text), [":", ":a:`", "`", "<", ">"]),
    "directives": (lambda text: restructured._DIRECTIVE.sub("", text), [".. ", "::", ".. a::", "\n :a:"]),
    "leaders": (furniture._LEADER.search, [".", ". ", "i"]),
    "hyphens": (lambda text: structure._BROKEN_WORD.sub("", text), ["\x02", "-"]),
    "margins": (lambda text: drawings.margin_notes([text]), ["page", drawings.PAGE_NUMBER, "/"]),
    "cleaning": (lambda text: read._unfenced(read._clean(text)), ["\x1b[", ";", "```"]),
}


def cost(work, text):
    """This thread's own processor time, which waiting for a busy machine does not add to."""
    gc.disable()
    try:
        start = time.thread_time()
        work(text)
        return time.thread_time() - start
    finally:
        gc.enable()


def is_linear(work, start, unit, end):
    usual, large = (start + unit * (size // len(unit)) + end for size in (USUAL, 10 * USUAL))
    # A clock may tick coarsely and a cache may be cold, but a quadratic pattern is slow every time.
    return any(cost(work, large) <= 30 * cost(work, usual) + 0.02 for _ in range(5))


@pytest.mark.parametrize("name", READERS)
def test_work_grows_with_the_text_and_no_faster(name):
    work, own = READERS[name]
    pieces, chance = own + COMMON, random.Random(name)
    cases = [(start, unit, "x!") for start in ("", *own) for unit in (" ", "a", start or "1")]
    cases += [
        tuple("".join(chance.choices(pieces, k=chance.randint(least, 3))) for least in (0, 1, 0))
        for _ in range(25)
    ]
    assert [case for case in cases if not is_linear(work, *case)] == []


def test_a_quadratic_pattern_is_noticed():
    assert not is_linear(re.compile(r"a++b").search, "", "a", "")
