"""JSON and YAML: FAQs, lists of records, and nested facts."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import yaml

from bots.knowledge.reading.blocks import Block, Element, Heading, Outline
from bots.knowledge.reading.cells import read_cell
from bots.knowledge.reading.columns import names_a_faq
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.prose import is_question
from bots.knowledge.reading.tables import records, sheet

# Every value stays as it was written: `no` is not false, and 1.10 is not 1.1.
Value: TypeAlias = "str | list[Value] | dict[str, Value]"

_NAMES = ("title", "name", "category", "section", "topic")
_WRAPPERS = re.compile(
    "faqs?|questions|articles|intents|items|entries|data|messages|records|results|categories|sections|mainentity"
)
# The pure Python loader refuses a question mark inside [brackets].
_YAML = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PAGING = ("count", "page", "page_count", "per_page", "next_page", "previous_page", "sort_by", "sort_order")
_LONGEST_FACT = 200
_MOST_KEYS = 30


def read_json(text: str) -> Outline:
    """Also one value a line, whatever the extension."""
    decoder = json.JSONDecoder(object_pairs_hook=_mapping, parse_float=str, parse_int=str, strict=False)
    values, at = [], 0
    try:
        while (at := _after_space(text, at)) < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(_spelled(value))
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not valid JSON (line {error.lineno}: {error.msg})") from error
    return _outline(values)


def read_yaml(text: str) -> Outline:
    try:
        nodes = list(yaml.compose_all(text, _YAML))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(f"it is not valid YAML (line {line}: {error.problem})") from error
    budget = iter(range(10 * len(text)))
    return _outline([_built(node, budget) for node in nodes])


def _after_space(text: str, at: int) -> int:
    while at < len(text) and text[at].isspace():
        at += 1
    return at


def _mapping(pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """A key that is given twice keeps both values."""
    mapping: dict[str, Value] = {}
    for key, value in pairs:
        while key in mapping:
            key += " "
        mapping[key] = value
    return mapping


def _spelled(value: object) -> Value:
    if isinstance(value, dict):
        return {key: _spelled(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_spelled(each) for each in value]
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _built(node: yaml.Node, budget: Iterator[int]) -> Value:
    if next(budget, None) is None:
        raise Unreadable("its aliases expand to far more than it holds; write the values out")
    if isinstance(node, yaml.MappingNode):
        return _mapping((_flat(_built(key, budget)), _built(value, budget)) for key, value in node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_built(each, budget) for each in node.value]
    return "" if node.value in ("~", "null") and not getattr(node, "style", None) else str(node.value).strip()


def _outline(values: list[Value]) -> Outline:
    value = values[0] if len(values) == 1 else values
    title = (
        value.get("title") if isinstance(value, dict) and len(value) > 1 and not _is_entry(value) else None
    )
    if isinstance(value, dict) and isinstance(title, str):
        rest = {key: each for key, each in value.items() if key != "title"}
        return Outline(elements=list(_elements(rest, 2)), title=" ".join(title.split()))
    return Outline(elements=list(_elements(value, 2)))


def _is_entry(value: Value) -> bool:
    return isinstance(value, dict) and names_a_faq(list(value))


def _is_simple(value: Value) -> bool:
    return isinstance(value, str) or (
        isinstance(value, list) and all(isinstance(each, str) for each in value)
    )


def _is_record(value: Value) -> bool:
    """Fits a row: it holds no records of its own."""
    if not isinstance(value, dict):
        return False
    inner = (each.values() if isinstance(each, dict) else [each] for each in value.values())
    return _is_entry(value) or all(_is_simple(each) for values in inner for each in values)


def _flat(value: Value) -> str:
    if isinstance(value, dict):
        for key in ("text", "rendered"):
            if isinstance(value.get(key), str):
                return _flat(value[key])
        return "; ".join(f"{key}: {_flat(each)}" for key, each in value.items())
    if isinstance(value, list):
        items = [_flat(each) for each in value]
        if len(items) > 1 and any(map(is_question, items)) and not any(item.endswith(".") for item in items):
            return " ".join(items)
        are_steps = len(items) > 1 and any(item.count(" ") > 1 for item in items)
        return "\n".join(f"- {item}" for item in items) if are_steps else ", ".join(items)
    return value.replace("\r\n", "\n").strip()


def _elements(value: Value, level: int) -> Iterator[Element]:
    if isinstance(value, str):
        yield from _text(value)
    elif isinstance(value, list):
        yield from _sequence(value, level)
    elif rows := _transposed(value):
        yield from _table(rows)
    elif _is_entry(value):
        yield from _table([value])
    elif value and all(map(_is_entry, value.values())):
        yield from _sequence(list(value.values()), level)
    else:
        yield from _fields(value, level)


def _text(text: str) -> Iterator[Element]:
    return (
        Block(parts=(f"**{each.text}**",)) if isinstance(each, Heading) else each for each in read_cell(text)
    )


def _transposed(columns: dict[str, Value]) -> list[dict[str, Value]]:
    """The rows of a table that is stored by column: as pandas does, or as lists of questions and answers."""
    numbered = {
        name: list(cells.values())
        for name, cells in columns.items()
        if isinstance(cells, dict) and "0" in cells and all(map(str.isdecimal, cells))
    }
    listed = {name: cells for name, cells in columns.items() if isinstance(cells, list)}
    found = numbered or (listed if names_a_faq(list(listed)) else {})
    if len(found) < max(2, len(columns)) or len({len(cells) for cells in found.values()}) > 1:
        return []
    return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]


def _with_follow_ups(rows: Sequence[Value]) -> Iterator[dict[str, Value]]:
    """Entries inside an entry become rows after it."""
    for row in rows:
        if isinstance(row, dict):
            inner = {
                key: each
                for key, each in row.items()
                if isinstance(each, list) and each and all(map(_is_entry, each))
            }
            yield {key: each for key, each in row.items() if key not in inner}
            for entries in inner.values():
                yield from _with_follow_ups(entries)


def _table(rows: list[dict[str, Value]]) -> Iterator[Element]:
    rows = list(_with_follow_ups(rows))
    header = list(dict.fromkeys(key for row in rows for key in row))
    return records(header, [[_flat(row.get(key, "")) for key in header] for row in rows], read_cell)


def _sequence(items: list[Value], level: int) -> Iterator[Element]:
    items = [item for item in items if item]
    mappings = [item for item in items if isinstance(item, dict)]
    keys = {key for mapping in mappings for key in mapping}
    if not items:
        return
    if _is_simple(items):
        yield Block(kind="list", parts=tuple(f"- {item}" for item in items))
    elif all(isinstance(item, list) and _is_simple(item) for item in items):
        yield from sheet([[_flat(cell) for cell in item] for item in items], read_cell)
    elif keys == {"role", "content"} and all(len(each) == 2 for each in mappings):
        yield from _table(
            [
                {"question": asked["content"], "answer": reply["content"]}
                for asked, reply in pairwise(mappings)
                if (asked["role"], reply["role"]) == ("user", "assistant")
            ]
            or mappings
        )
    elif all(map(_is_record, items)) and len(keys) <= _MOST_KEYS and _are_alike(mappings, keys):
        yield from _table(mappings)
    else:
        for item in items:
            key = next(
                (key for key in _NAMES if isinstance(item, dict) and isinstance(item.get(key), str)), None
            )
            if key and isinstance(item, dict) and len(item) > 1 and not _is_entry(item):
                yield Heading(level=level, text=_flat(item[key]))
                yield from _elements({each: item[each] for each in item if each != key}, level + 1)
            else:
                yield from _elements(item, level)


def _are_alike(mappings: list[dict[str, Value]], keys: set[str]) -> bool:
    shared = keys.intersection(*mappings)
    return len(keys) > 1 and bool(shared) and not any(map(is_question, keys))


def _fields(mapping: dict[str, Value], level: int) -> Iterator[Element]:
    facts, sections = [], {}
    paging = _PAGING if "per_page" in mapping and "next_page" in mapping else ()
    for key, value in mapping.items():
        if key.startswith(("@", "$")) or not value or key in paging:
            continue
        text = _flat(value) if _is_simple(value) else "\n"
        if "\n" in text or len(text) > _LONGEST_FACT or is_question(key):
            sections[key] = value
        else:
            facts.append(f"- {key.strip()}: {text}")
    if facts:
        yield Block(kind="list", parts=tuple(facts))
    for key, value in sections.items():
        if len(sections) == 1 and _WRAPPERS.fullmatch(key.lower()):
            yield from _elements(value, level)
        else:
            yield Heading(level=level, text=" ".join(key.replace("_", " ").split()))
            yield from _elements(value, level + 1)
