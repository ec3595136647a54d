from bots.knowledge.reading.read import read_document
from tests.fakes.documents import docx, line, para, pdf, word_table


def read(name, data):
    return [(each.title, each.text) for each in read_document(name, data)]


def test_a_pdf_has_headings_and_pages_but_no_running_headers():
    def page(number, *lines):
        return [line("Acme handbook", 40, size=9), *lines, line(f"Page {number} of 2", 760, size=9)]

    data = pdf(
        page(
            1,
            line("Leave", 100, size=24),
            line("Holidays", 140, size=16),
            line("Everyone has twenty days, and may ask for the reim-", 160),
            line("bursement of a ticket through the self-", 174),
            line("service desk. The self-service desk is open daily.", 188),
        ),
        page(
            2,
            line("Sick days", 100, size=16),
            line("Who do I call?", 130, font="bold"),
            line("1. Call your manager.", 150),
            line("2. Stay in bed.", 164),
            line("leave --sick", 190, font="code"),
        ),
    )
    assert read("a.pdf", data) == [
        (
            "Leave › Holidays, p. 1",
            "Everyone has twenty days, and may ask for the reimbursement of a ticket through the "
            "self-service desk. The self-service desk is open daily.",
        ),
        (
            "Leave › Sick days › Who do I call?, p. 2",
            "1. Call your manager.\n2. Stay in bed.\n\n```\nleave --sick\n```",
        ),
    ]


def test_pages_that_start_alike_keep_their_text_and_their_numbers():
    data = pdf(*([line(f"Rule {n} says to lock door {n}.", 72)] for n in (1, 2, 3)))
    assert read("a.pdf", data) == [(f"A, p. {n}", f"Rule {n} says to lock door {n}.") for n in (1, 2, 3)]


def test_a_pdf_table_keeps_its_rows():
    rows = [("Plan", "Seats", "Cost"), ("Basic", "5", "$10"), ("Team", "50", "$80")]
    cells = [
        line(cell, 130 + 14 * y, 72 + 120 * x) for y, row in enumerate(rows) for x, cell in enumerate(row)
    ]
    table = "| Plan | Seats | Cost |\n| --- | --- | --- |\n| Basic | 5 | $10 |\n| Team | 50 | $80 |"
    assert read("a.pdf", pdf([line("Our plans:", 100), *cells])) == [("A, p. 1", f"Our plans:\n\n{table}")]


def test_a_pdf_outline_marks_headings_that_look_like_text():
    pages = [[line(title, 100), line("It is so.", 130)] for title in ("Parking", "Bikes")]
    data = pdf(*pages, bookmarks=[("Parking", 0), ("Bikes", 1)])
    assert [title for title, _ in read("a.pdf", data)] == ["A › Parking, p. 1", "A › Bikes, p. 2"]


def test_word_styles_give_the_title_and_headings():
    data = docx(
        para("Handbook", "Title"),
        para("Leave 3", "toc 1"),
        para("Leave", "heading 1"),
        para("Days", "heading 2"),
        para("1. is no list, and *this* no emphasis."),
        word_table(["Years", "Days"], ["1", "20"]),
    )
    table = "| Years | Days |\n| --- | --- |\n| 1 | 20 |"
    assert read("a.docx", data) == [
        ("Handbook › Leave › Days", f"1. is no list, and *this* no emphasis.\n\n{table}")
    ]


def test_bold_and_large_lines_are_headings_where_word_has_no_styles():
    data = docx(
        para("Parking", bold=True),
        para("Use the yard behind the house."),
        para("Bikes", size=16),
        para("Use the shed beside the gate."),
        para("Is it locked?", bold=True),
        para("Always."),
    )
    assert [title for title, _ in read("a.docx", data)] == [
        "A › Parking",
        "A › Bikes",
        "A › Bikes › Is it locked?",
    ]
