import pytest
from openpyxl.styles import Font

from bots.knowledge.reading.read import read_document
from tests.fakes.documents import docx, field, line, para, part, pdf, with_parts, xlsx


def text(name, data):
    return "\n\n".join(each.text for each in read_document(name, data))


def run(words, font=""):
    looks = f'<w:rPr><w:rFonts w:ascii="{font}"/></w:rPr>' if font else ""
    return f'<w:r>{looks}<w:t xml:space="preserve">{words}</w:t></w:r>'


def control(properties, shown):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{run(shown)}</w:sdtContent></w:sdt>"


def old_field(kind, data):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
        f'<w:r><w:instrText> {kind} </w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


CHOICES = '<w:listEntry w:val="No"/><w:listEntry w:val="Some"/>'


@pytest.mark.parametrize(
    ("xml", "shown"),
    [
        (control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', "x"), "☒ "),
        (control('<w14:checkbox><w14:checked w14:val="0"/></w14:checkbox>', "o"), "☐ "),
        (control("<w:dropDownList/>", "Some"), "Some "),
        (control("<w:showingPlcHdr/>", "Choose an item."), ""),
        (old_field("FORMCHECKBOX", "<w:checkBox><w:checked/></w:checkBox>"), "☒ "),
        (old_field("FORMCHECKBOX", '<w:checkBox><w:default w:val="1"/></w:checkBox>'), "☒ "),
        (old_field("FORMCHECKBOX", '<w:checkBox><w:default/><w:checked w:val="0"/></w:checkBox>'), "☐ "),
        (old_field("FORMDROPDOWN", f'<w:ddList><w:result w:val="1"/>{CHOICES}</w:ddList>'), "Some "),
        (f'<w:fldSimple w:instr="MERGEFIELD n">{run("Two")}</w:fldSimple>', "Two "),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>', "☐ "),
        (run("R", "Wingdings 2"), "☑ "),
    ],
    ids=range(11),
)
def test_a_word_field_stands_beside_its_label(xml, shown):
    assert text("a.docx", docx(f"<w:p>{xml}{run(' Implants')}</w:p>")) == f"{shown}Implants"


def test_a_word_bullet_that_is_a_cross_is_kept():
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/>'
        '<w:lvlText w:val="\uf0fb"/><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    listed = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
    item = f"<w:p><w:pPr>{listed}</w:pPr>{run('Implants')}</w:p>"
    assert text("a.docx", docx(para("Cover:"), item, numbering=numbering)) == "Cover:\n\n- ✗ Implants"


def test_a_box_that_is_all_of_its_section_is_kept():
    data = docx(para("Fillings", "heading 1"), para("☒"), para("Implants", "heading 1"), para("☐"))
    found = [(each.headings[-1], each.text) for each in read_document("a.docx", data)]
    assert found == [("Fillings", "☒"), ("Implants", "☐")]


ON, OFF = "/FT/Btn/T(a)/V/Yes/AS/Yes", "/FT/Btn/T(b)/V/Off/AS/Off"


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize(
    ("page", "fields", "expected"),
    [
        (
            [line("Meet at:", 100), line("Go.", 130)],
            [field("/FT/Tx/T(a)/V(Gate 2)", 100, 200)],
            "Meet at: Gate 2\n\nGo.",
        ),
        ([line("Meet at", 100)], [field("/FT/Tx/T(a)/V(Gate 2)", 116, 72, 99)], "Meet at: Gate 2"),
        ([line("Wait ______ days.", 100)], [field("/FT/Tx/T(a)/V(5)", 100, 98, 30)], "Wait 5 days."),
        ([line("Go.", 100)], [field("/FT/Tx/T(a)/TU(Exit)/V(North)", 300, 72)], "Go.\n\nExit: North"),
        ([line("Code:", 100)], [field("/FT/Tx/T(a)/Ff 8192/V(secret)", 100, 200)], "Code:"),
        ([line("Code:", 100)], [field("/FT/Tx/T(a)/F 2/V(hidden)", 100, 200)], "Code:"),
        (
            [line("Fillings", 100, 90), line("Implants", 114, 90)],
            [field(OFF, 114, 72), field(ON, 100, 72)],
            "- ☒ Fillings\n- ☐ Implants",
        ),
        (
            [line("Fillings", 100), line("Implants", 114)],
            [field(ON, 100, 300), field(OFF, 114, 300)],
            "- Fillings: ☒\n- Implants: ☐",
        ),
        (
            [line("Covered?", 100), line("Yes", 100, 215), line("No", 100, 275)],
            [field(OFF, 100, 200), field(ON, 100, 260)],
            "- Covered?: ☐ Yes ☒ No",
        ),
        (
            [line("Fillings", 100, 88), line("Implants", 100, 146)],
            [field(ON, 100, 72), field(OFF, 100, 130)],
            "- ☒ Fillings; ☐ Implants",
        ),
    ],
    ids=range(10),
)
def test_a_pdf_field_stands_beside_its_label(page, fields, expected, listed):
    assert text("a.pdf", pdf(page, fields=fields, listed=listed)) == expected


def test_a_pdf_choice_gives_its_words_and_not_its_code():
    choice = field("/FT/Ch/Ff 131072/T(a)/Opt[[(n)(North)][(s)(South)]]/V(s)", 100, 200)
    assert text("a.pdf", pdf([line("Exit:", 100)], fields=[choice])) == "Exit: South"


def test_a_note_typed_over_a_pdf_is_read():
    note = field("/Contents(South)", 100, 200).replace("Widget", "FreeText")
    assert text("a.pdf", pdf([line("Exit:", 100)], fields=[note], listed=False)) == "Exit: South"


def test_a_flattened_pdf_form_keeps_values_with_their_labels():
    page = [line("Exit:", 100), line("Fillings", 130, 90), line("That is all.", 160), "/S0 Do /S1 Do"]
    stamps = [line("South", 100, 200), line("4", 130, 72, font="marks")]
    assert text("a.pdf", pdf(page, stamps=stamps)) == "Exit: South\n\n- ✔ Fillings\n\nThat is all."


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_boxes_in_a_page_keep_their_state(name):
    page = b'<p><input type="checkbox" checked> Fillings <input type=radio> Implants</p>'
    assert text(name, page).split() == ["☒", "Fillings", "☐", "Implants"]


def test_a_box_within_a_line_of_markdown_keeps_its_state():
    assert text("a.md", b'Cover: <input type="checkbox"> Implants') == "Cover: ☐ Implants"


def test_a_web_form_gives_its_values_but_no_secrets():
    page = (
        b'<p>Exit: <select><option>North<option selected>South</select> Floor: <input value="3">'
        b'<input type=password value=x><input type=hidden value=y><input type=checkbox class="md-toggle">'
    )
    assert text("a.html", page) == "Exit: South Floor: 3"


def test_excel_controls_and_symbols_stand_in_their_rows():
    def shape(kind, row, state):
        anchor = f"<x:Anchor>1, 5, {row - 1}, 18, 2, 0, {row + 1}, 1</x:Anchor>"
        return f'<v:shape><x:ClientData ObjectType="{kind}">{anchor}{state}</x:ClientData></v:shape>'

    def adjust(workbook):
        workbook["Plan"]["B5"].font = Font(name="Wingdings")

    rows = [["Care", "Covered"], ["Fillings"], ["Implants"], ["Crowns"], ["Braces", "û"]]
    shapes = shape("Checkbox", 1, "<x:Checked>1</x:Checked>") + shape("Checkbox", 2, "")
    shapes += shape("Drop", 3, "<x:FmlaRange>$A$2:$A$3</x:FmlaRange><x:Sel>2</x:Sel>")
    parts = {"v": ("vmlDrawing", "a.vml", part("xml", shapes))}
    data = with_parts(xlsx(adjust, Plan=rows), "xl/worksheets/sheet1.xml", parts)
    assert text("a.xlsx", data).split("\n")[2:] == [
        "| Fillings | ☒ |",
        "| Implants | ☐ |",
        "| Crowns | Implants |",
        "| Braces | ✗ |",
    ]
