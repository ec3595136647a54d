"""CSV and TSV, with whatever separator the spreadsheet chose."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from bots.knowledge.reading.blocks import Outline
from bots.knowledge.reading.cells import read_cell
from bots.knowledge.reading.columns import faq_columns, names_a_faq
from bots.knowledge.reading.formats import LARGEST_TEXT
from bots.knowledge.reading.tables import sheet

# Commas come last, since prose has them too.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200


def read_delimited(text: str) -> Outline:
    csv.field_size_limit(LARGEST_TEXT)
    lines = [line + "\n" for line in text.split("\n")]
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.I):
        separator, lines = stated[1], lines[1:]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(list(islice(_rows(lines, each), _SAMPLE_ROWS))))
    return Outline(elements=list(sheet(list(_rejoined(_rows(lines, separator), separator)), read_cell)))


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    """A row with a stray quotation mark is taken as typed, so that it cannot swallow those after it."""
    start = 0
    while start < len(lines):
        offset = start
        rest = (lines[at] for at in range(offset, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            for row in reader:
                start = offset + reader.line_num
                yield row
            return
        except csv.Error:
            yield _as_typed(lines[start].rstrip("\n"), separator)
            start += 1


def _as_typed(line: str, separator: str) -> list[str]:
    mark = re.escape(separator)
    end = rf" *+(?={mark}|$)"
    # A quotation that is never closed is given up where the next begins.
    inside = rf'(?:(?!{mark} {{0,9}}+"(?!"|{end})).)*?'
    cells = re.findall(rf'(?:^|{mark})(?: {{0,9}}+"({inside})"{end}|([^{mark}]*))', line)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _fit(rows: Sequence[list[str]]) -> tuple[bool, int]:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # The wrong separator cuts quoted cells in two.
    leftovers = sum(cell.count('"') % 2 for row in rows for cell in row)

    return any(map(names_a_faq, rows)), max(widths.values(), default=-len(rows)) - leftovers


def _rejoined(rows: Iterator[list[str]], separator: str) -> Iterator[list[str]]:
    """In a FAQ typed by hand, cells beyond the header's are the rest of an unquoted answer."""
    width = answer = 0
    for row in rows:
        if width and any(row[width:]):
            end = answer + 1 + len(row) - width
            yield [*row[:answer], f"{separator} ".join(filter(None, row[answer:end])), *row[end:]]
        else:
            yield row
            if not width and names_a_faq(row) and (columns := faq_columns(row, [])):
                width, answer = len(row), columns.answer
