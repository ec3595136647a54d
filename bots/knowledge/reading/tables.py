"""Rows as blocks: a FAQ becomes a heading for each question, and any other table stays one."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bots.knowledge.passage import without_addresses
from bots.knowledge.reading.blocks import Element, Heading, paragraph, table
from bots.knowledge.reading.columns import Columns, Row, asking_column, faq_columns, is_draft, names_a_faq
from bots.knowledge.reading.inline import is_address
from bots.knowledge.reading.prose import is_question

# Below any heading that the table itself stands under.
_CATEGORY, _QUESTION = 100, 101
_MOST_TITLE_ROWS = 20

ReadAnswer = Callable[[str], Sequence[Element]]


def embedded_table(rows: Sequence[Row]) -> Iterator[Element]:
    """A table inside a document, whose first row is its header."""
    if not (rows := _tidy(rows)):
        return
    header, *body = _with_one_header(rows)
    if names_a_faq(header) and body and (columns := faq_columns(header, body)):
        yield from _entries(header, body, columns, lambda text: [paragraph(text)])
    else:
        yield table(header, body) if body else paragraph(" · ".join(filter(None, header)))


def sheet(rows: Sequence[Row], read_answer: ReadAnswer) -> Iterator[Element]:
    """A table that is a file of its own, and may have title rows or no header."""
    if not (rows := _tidy(rows)):
        return
    start = _header_row(rows)
    notes = [" ".join(filter(None, row)) for row in rows[:start]]
    header, *body = rows = _with_one_header(_tidy(rows[start:]))
    if len(header) == 1:
        yield from (element for text in (*notes, *(row[0] for row in rows)) for element in read_answer(text))
        return
    # Among several columns, one may well be headed "Remote?".
    asking = asking_column(body if body and len(header) > 2 else rows)
    if not names_a_faq(header) and _is_entry(header, asking):
        header, body = [""] * len(header), rows
    # Joined exports repeat their header.
    body = [row for row in body if row != header]
    if columns := faq_columns(header, body):
        # Above a FAQ, a row that is no sentence only names the file or says when it was exported.
        yield from (paragraph(note) for note in notes if note.endswith((".", "!", "。")))
        yield from _entries(header, body, columns, read_answer)
    else:
        yield from map(paragraph, notes)
        yield table(header, body)


def records(header: Row, rows: Sequence[Row], read_answer: ReadAnswer) -> Iterator[Element]:
    if columns := faq_columns(header, rows):
        yield from _entries(header, rows, columns, read_answer)
    else:
        yield table(header, rows)


def _tidy(rows: Sequence[Row]) -> list[Row]:
    """Without empty rows and columns, and all of one width."""
    filled = [cells for row in rows if any(cells := [cell.replace("\xa0", " ").strip() for cell in row])]
    used = sorted({at for row in filled for at, cell in enumerate(row) if cell})
    return [[row[at] if at < len(row) else "" for at in used] for row in filled]


def _with_one_header(rows: list[Row]) -> list[Row]:
    """Joins a header that is merged across columns with the row that tells those columns apart."""
    if len(rows) < 3:
        return rows
    upper, lower, *body = rows
    merged = [at for at in range(1, len(upper)) if upper[at] and upper[at] == upper[at - 1]]
    single = [at for at, cell in enumerate(upper) if upper.count(cell) == 1]
    tells_apart = merged and all(lower[at] != lower[at - 1] for at in merged)
    # A row of data would have values under the other headers.
    if not (tells_apart and single and all(lower[at] in ("", upper[at]) for at in single)):
        return rows
    return [[" ".join(dict.fromkeys(pair)).strip() for pair in zip(upper, lower, strict=True)], *body]


def _header_row(rows: Sequence[Row]) -> int:
    top = rows[:_MOST_TITLE_ROWS]
    if (named := next((at for at, row in enumerate(top) if names_a_faq(row)), None)) is not None:
        return named
    widths = [sum(map(bool, row)) for row in rows]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    width = usual[0][0] if usual else 1
    # The corner above a column of names is often left blank.
    is_full = (
        widths[at] + (not row[0] and widths[at] > 1) >= max(2, 0.7 * width) for at, row in enumerate(top)
    )
    return next((at for at, full in enumerate(is_full) if full), 0)


def _is_entry(row: Row, asking: int | None) -> bool:
    """Whether a first row is already data. A header has neither a question nor a sentence in it."""
    has_prose = any(len(cell) > 40 or (" " in cell and cell.endswith(".")) for cell in row)
    if asking is None:
        return len(row) == 2 and has_prose
    return is_question(row[asking]) or has_prose


def _entries(
    header: Row, rows: Sequence[Row], columns: Columns, read_answer: ReadAnswer
) -> Iterator[Element]:
    category = ""
    for row in rows:
        question = " ".join(without_addresses(row[columns.question]).strip("*").split())
        link = row[columns.link] if columns.link is not None and is_address(row[columns.link]) else ""
        details = [
            f"{header[at]}: {row[at]}".removeprefix(": ")
            for at in columns.others
            if row[at] not in ("", link, row[columns.question])
        ]
        if columns.category is not None and row[columns.category] not in ("", category):
            category = row[columns.category]
            yield Heading(level=_CATEGORY, text=" ".join(category.split()))
        if is_draft(header, row):
            continue
        if question and not (row[columns.answer] or details or link):
            if not is_question(question):
                yield Heading(level=_CATEGORY, text=question)
                category = question
            continue
        # An answer with no question goes on from the row above.
        if question:
            yield Heading(level=_QUESTION, text=question, link=link)
        for element in read_answer(row[columns.answer] or link):
            yield paragraph(f"**{element.text}**") if isinstance(element, Heading) else element
        if details:
            yield paragraph("\n".join(details))
