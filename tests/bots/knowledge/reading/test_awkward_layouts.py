import pytest
from openpyxl.chart import BarChart, Reference

from bots.knowledge.reading.archives import SPACES
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.read import read_document
from tests.fakes.documents import docx, hebrew, line, para, part, pdf, with_parts, xlsx


def text(name, data):
    return "\n\n".join(each.text for each in read_document(name, data))


def word(*body, **parts):
    return with_parts(docx(para("It is so."), *body), "word/document.xml", parts)


def math(tag, **parts):
    inner = "".join(f"<m:{name}><m:r><m:t>{each}</m:t></m:r></m:{name}>" for name, each in parts.items())
    return f"<m:{tag}>{inner}</m:{tag}>"


@pytest.mark.parametrize(
    ("formula", "typed"),
    [
        (math("f", num="a+b", den="2"), "(a+b)/2"),
        (math("sSup", e="10", sup="3"), "10^3"),
        (math("rad", e="x"), "√x"),
        (math("d", e="h-40"), "(h-40)"),
    ],
    ids=range(4),
)
def test_an_equation_is_typed_on_one_line(formula, typed):
    assert text("a.docx", word(f"<w:p><m:oMath>{formula}</m:oMath></w:p>")) == f"It is so.\n\n{typed}"


def test_smart_art_is_a_nested_list():
    points = "".join(
        f'<dgm:pt modelId="{name}"><dgm:t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></dgm:t></dgm:pt>'
        for name in ("Clerk", "Lead")
    )
    model = part("dgm:dataModel", f'{points}<dgm:cxn srcId="Lead" destId="Clerk"/>')
    graphic = f'<a:graphicData uri="{SPACES["dgm"]}"><dgm:relIds r:dm="d"/></a:graphicData>'
    data = word(f"<w:p><w:r><w:drawing>{graphic}</w:drawing></w:r></w:p>", d=("diagramData", "d.xml", model))
    assert text("a.docx", data) == "It is so.\n\n- Lead\n  - Clerk"


@pytest.mark.parametrize("with_fallback", [False, True])
def test_a_text_box_is_read_once(with_fallback):
    box = f"<w:txbxContent>{para('Mind the gap.')}</w:txbxContent>"
    new, old = (
        f"<w:drawing><a:graphic>{box}</a:graphic></w:drawing>",
        f"<w:pict><v:shape>{box}</v:shape></w:pict>",
    )
    both = part("mc:AlternateContent", f"<mc:Choice>{new}</mc:Choice><mc:Fallback>{old}</mc:Fallback>")
    data = word(f"<w:p><w:r>{both if with_fallback else new}</w:r></w:p>")
    assert text("a.docx", data) == "It is so.\n\nMind the gap."


def test_page_headers_in_use_are_read_without_page_numbers():
    number = "<w:p><w:r><w:t>Page </w:t></w:r>"
    number += '<w:fldSimple w:instr=" PAGE "><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>'
    data = word(
        '<w:sectPr><w:headerReference r:id="a"/><w:headerReference w:type="first" r:id="b"/></w:sectPr>',
        a=("header", "a.xml", part("w:hdr", para("Policy 204") + number)),
        b=("header", "b.xml", part("w:hdr", para("Never shown"))),
    )
    assert text("a.docx", data) == "Policy 204\n\nIt is so."


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.html", "<html><head><title>T</title></head><p>Soup.</p></html>"),
        ("c.txt", "Soup."),
        ("c.mht", "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>So=\nup.</p>"),
        ("c.docx", docx(para("Soup."))),
    ],
    ids=range(4),
)
def test_a_document_merged_into_word_is_read(name, content):
    assert (
        text("a.docx", word('<w:altChunk r:id="c"/>', c=("aFChunk", name, content))) == "It is so.\n\nSoup."
    )


def test_what_word_embeds_and_cannot_be_read_is_named():
    gaps = []
    read_document(
        "a.docx", word('<w:altChunk r:id="c"/>', c=("aFChunk", "c.rtf", r"{\rtf1 Hi}")), gaps.append
    )
    assert "an embedded file" in gaps[0]


def test_a_sheet_gives_its_header_and_its_charts_title():
    def adjust(workbook):
        sheet, chart = workbook["S"], BarChart()
        sheet.oddHeader.center.text = "&BR&&D only"
        sheet.oddFooter.right.text = "Page &P of &N"
        chart.title = "Seats sold"
        chart.add_data(Reference(sheet, 1, 1, 1, 1))
        sheet.add_chart(chart)

    assert text("a.xlsx", xlsx(adjust, S=[["It is so."]])) == "R&D only\n\nIt is so.\n\nSeats sold"


def test_a_sheet_gives_its_text_boxes():
    drawing = part("xdr:wsDr", "<xdr:sp><a:p><a:r><a:t>Net prices.</a:t></a:r></a:p></xdr:sp>")
    data = with_parts(
        xlsx(S=[["It is so."]]), "xl/worksheets/sheet1.xml", {"d": ("drawing", "d.xml", drawing)}
    )
    assert text("a.xlsx", data) == "It is so.\n\nNet prices."


ROWS = [("Van", "Tyre pressure", "Oil"), ("Small", "3 bar", "6 litres"), ("Large", "4 bar", "9 litres")]
CELLS = [line(cell, 300 + 18 * y, 72 + 120 * x) for y, row in enumerate(ROWS) for x, cell in enumerate(row)]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("turned", ["1 0 0 1 0 0", "0 1 -1 0 612 0", "-1 0 0 -1 612 792", "0 -1 1 0 0 792"])
def test_a_turned_pdf_table_reads_as_an_upright_one(turned, rotate):
    assert text("a.pdf", pdf([f"{turned} cm", *CELLS], rotate=rotate)) == text("a.pdf", pdf(CELLS))


def test_a_sideways_table_on_an_upright_page_keeps_its_rows():
    page = [line("This page has a good deal more upright text than it has text in its one table.", 60)]
    assert "| Small | 3 bar | 6 litres |" in text("a.pdf", pdf([*page, "0 1 -1 0 612 0 cm", *CELLS]))


def test_a_right_to_left_line_is_whole_and_keeps_a_latin_name_in_order():
    assert text("a.pdf", pdf([hebrew("JIH on air GFE DCBA", 100, 500)])) == "אבגד הוז on air חטי"


def test_a_right_to_left_table_starts_at_the_right():
    rows = [("BA", "DC", "FE"), ("HG", "12", "JI")]
    cells = [hebrew(row[x], 100 + 18 * y, 500 - 120 * x) for y, row in enumerate(rows) for x in (2, 1, 0)]
    assert text("a.pdf", pdf(cells)) == "| אב | גד | הו |\n| --- | --- | --- |\n| זח | 12 | טי |"


@pytest.mark.parametrize(
    ("encoding", "written"),
    [
        ("cp1250", "Příspěvek na stravu činí sto korun denně. Žádost vyřizuje mzdová účtárna každý měsíc."),
        (
            "cp1254",
            "Yıllık yemek ödeneği her ayın başında yatırılır. İşe yeni başlayanlar için de geçerlidir.",
        ),
    ],
)
def test_czech_and_turkish_code_pages_are_read(encoding, written):
    assert text("a.txt", written.encode(encoding)) == written


@pytest.mark.parametrize("depth", [50, 300])
@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_what_follows_a_deep_list_is_read(name, depth):
    page = "".join(f"{'  ' * at}- item {at}\n" for at in range(depth)) + "\n## After\n\nThe end."
    assert text(name, page.encode()).endswith("The end.")


@pytest.mark.parametrize(
    ("name", "page"), [("a.md", "- " * 200 + "x\n\nEnd."), ("a.html", "<div>" * 3000 + "End.")], ids=len
)
def test_what_is_too_deep_to_read_is_refused(name, page):
    with pytest.raises(Unreadable, match="nested too deeply"):
        read_document(name, page.encode())


def test_what_follows_a_run_of_backticks_is_read():
    assert text("a.md", f"Start {'`' * 4000} here.\n\n## After\n\nThe end.".encode()).endswith("The end.")
