import pytest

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


def test_word_steps_count_on_after_a_remark_until_a_list_starts_again():
    def step(text, number):
        listed = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{number}"/></w:numPr>'
        return f"<w:p><w:pPr>{listed}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>"

    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"/></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    body = step("Open", 1), para("It asks."), step("Save", 1), para("To undo:"), step("Close", 2)
    assert read("a.docx", docx(*body, numbering=numbering)) == [
        ("A", "1. Open\n\nIt asks.\n\n2. Save\n\nTo undo:\n\n1. Close")
    ]


def test_word_text_is_read_as_shown_with_changes_accepted():
    runs = (
        "<w:r><w:t>E</w:t><w:noBreakHyphen/></w:r><w:del><w:r><w:delText>41</w:delText></w:r></w:del>"
        "<w:ins><w:r><w:t>42</w:t></w:r></w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
    )
    assert read("a.docx", docx(f"<w:p>{runs}</w:p>")) == [("A", "E-42")]


def test_a_word_row_that_starts_in_a_later_column_stays_there():
    late = f'<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc>{para("25")}</w:tc></w:tr></w:tbl>'
    ((_, text),) = read("a.docx", docx(word_table(["Years", "Days"], ["1", "20"]).replace("</w:tbl>", late)))
    assert text.endswith("| 1 | 20 |\n|  | 25 |")


@pytest.mark.parametrize("drawn_across", [False, True])
def test_short_pdf_columns_are_read_one_after_the_other(drawn_across):
    left = ["Staff may park in the yard", "on any of the working days", "if they show a permit at"]
    right = ["Bikes belong in the old shed", "by the gate, which is kept", "locked at night and opens to"]
    left, right = [*left, "the gate on the way in."], [*right, "the badge of any of us."]
    lines = [(y, x, text) for x, column in ((72, left), (320, right)) for y, text in enumerate(column)]
    page = [line(text, 130 + 14 * y, x) for y, x, text in (sorted(lines) if drawn_across else lines)]
    assert read("a.pdf", pdf(page)) == [("A, p. 1", f"{' '.join(left)}\n\n{' '.join(right)}")]


def test_a_pdf_link_keeps_its_address_unless_its_words_also_stand_unlinked():
    page = [line("Book a desk", 100), line("today.", 100, 136), line("Here.", 130), line("Here too.", 160)]
    desk = "https://example.com/desk"
    links = [(desk, 100, 72, 99), (desk, 100, 99, 133), ("https://example.com/x", 130, 72, 97)]
    ((_, text),) = read("a.pdf", pdf(page, links=links))
    assert text == f"[Book a desk]({desk}) today.\n\nHere.\n\nHere too."


@pytest.mark.parametrize(
    ("name", "data"), [("a.txt", pdf([line("It is so.", 100)])), ("a.pdf", docx(para("It is so.")))], ids=len
)
def test_a_file_under_the_wrong_extension_is_read_as_what_it_is(name, data):
    assert [text for _, text in read(name, data)] == ["It is so."]


def test_a_price_list_with_dots_stays_and_a_table_of_contents_goes():
    contents = [line("Contents are these.", 100), line("Prices .......... 2", 130)]
    prices = [
        line("Prices", 100, size=16),
        line("Coffee .......... 3", 130),
        line("Day pass .......... 25", 150),
    ]

    text = " ".join(text for _, text in read("a.pdf", pdf(contents, prices)))

    assert "Coffee" in text
    assert "25" in text
    assert "Prices" not in text


def test_word_text_that_a_style_hides_is_not_read():
    hiding = (
        '<w:style w:type="paragraph" w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="Aside"><w:basedOn w:val="Note"/></w:style>'
    )
    runs = (
        '<w:r><w:t>Shown.</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Aside"/></w:rPr><w:t>Ask Gil.</w:t></w:r>'
    )
    data = docx(para("Fill this in.", "Note"), f"<w:p>{runs}</w:p>", styles=hiding)
    assert read("a.docx", data) == [("A", "Shown.")]
