import json
from datetime import date, timedelta

import pytest

from bots.knowledge.reading.read import read_document
from tests.fakes.documents import docx, word_table, xlsx

Q1, A1, Q2, A2 = "Where is the café?", "Upstairs, on the left.", "Is it free?", "No"
FAQ = [(f"Faq > {Q1}", A1), (f"Faq > {Q2}", A2)]
ROWS = [["Question", "Answer"], [Q1, A1], [Q2, A2]]


def read(name, data):
    passages = read_document(name, data.encode() if isinstance(data, str) else data)
    return [(" > ".join(each.headings), each.text) for each in passages]


FORMS = {
    "clean.csv": f'question,answer\n{Q1},"{A1}"\n{Q2},{A2}\n',
    "semicolons.CSV": f"Frage;Antwort\r\n{Q1};{A1}\r\n{Q2};{A2}".encode("cp1252"),
    "unicode text.tsv": f"Q\tA\n{Q1}\t{A1}\n{Q2}\t{A2}".encode("utf-16"),
    "stated separator.csv": f"sep=|\nQ|A\n{Q1}|{A1}\n{Q2}|{A2}",
    "title rows.csv": f";Our FAQ;\n;Exported;2024\n;;\n;Question;Answer\n\n;{Q1};{A1}\n;;\n;{Q2};{A2}",
    "reordered.csv": f"ID;Reply;Customer question\n1;{A1};{Q1}\n2;{A2};{Q2}",
    "unknown names.csv": f"Kysymys;Vastaus\n{Q1};{A1}\n{Q2};{A2}",
    "no header.csv": f"{Q1};{A1}\n{Q2};{A2}",
    "unquoted comma.csv": f"question,answer\n{Q1},{A1}\n{Q2},{A2}",
    "fenced.csv": f"```csv\nQ;A\n{Q1};{A1}\n{Q2};{A2}\n```\n",
    "html answers.csv": f"question;answer\n{Q1};<p>{A1}</p>\n{Q2};<p>{A2}</p>",
    "sheet.xlsx": xlsx(Sheet1=[["Our FAQ"], [], *ROWS], Empty=[]),
    "table.docx": docx(word_table(*ROWS)),
    "table.md": f"| Question | Answer |\n|-|-|\n| {Q1} | {A1} |\n| {Q2} | {A2} |",
    "records.json": json.dumps({"faqs": [{"id": 1, "q": Q1, "a": A1}, {"id": 2, "q": Q2, "a": A2}]}),
    "mapping.json": json.dumps({Q1: A1, Q2: A2}),
    "pairs.json": json.dumps(ROWS[1:]),
    "schema.org.json": json.dumps(
        {"@type": "FAQPage", "mainEntity": [{"name": q, "acceptedAnswer": {"text": a}} for q, a in ROWS[1:]]}
    ),
    "lines.jsonl": "\n".join(json.dumps({"question": q, "answer": a}) for q, a in ROWS[1:]),
    "records.yaml": f"- question: {Q1}\n  answer: |\n    {A1}\n- question: {Q2}\n  answer: {A2}",
    "list of mappings.yml": f"- {Q1}: {A1}\n- {Q2}: {A2}",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_faq_reads_the_same_however_it_was_saved(form):
    assert read("faq." + form.rpartition(".")[2], FORMS[form]) == FAQ


def test_a_stray_quotation_mark_swallows_no_row():
    assert read("faq.csv", 'question,answer\nSize?,"15 inches\nColour?,"Red, mostly"\n') == [
        ("Faq > Size?", '"15 inches'),
        ("Faq > Colour?", "Red, mostly"),
    ]


def test_a_faq_keeps_its_categories_links_and_other_columns():
    text = "Category,Question,Answer,URL,Owner\nIT,Why?,Because.,https://example.com/why,Ida\nIT,How?,So.,,"
    first, second = read_document("faq.csv", text.encode())
    assert (first.headings, first.text) == (("Faq", "IT", "Why?"), "Because.\n\nOwner: Ida")
    assert (first.link, second.link) == ("https://example.com/why", "")


def test_a_category_holds_until_the_next_as_merged_cells_export():
    assert read("faq.csv", "Category,Question,Answer\nIT,Why?,Because.\n,How?,So.")[1] == (
        "Faq > IT > How?",
        "So.",
    )


def test_any_other_table_stays_a_table_under_its_title_row():
    table = "| Room | Price |\n| --- | --- |\n| Blue | 4,50 |\n| Red | 5,00 |"
    assert read("rooms.csv", "Prices for May;\nRoom;Price\nBlue;4,50\nRed;5,00") == [
        ("Rooms", f"Prices for May\n\n{table}")
    ]


def test_a_workbook_shows_values_as_excel_does_and_hides_hidden_sheets():
    def adjust(workbook):
        for cell, style in zip(workbook["Rates"][2], ["0%", '"$"#,##0.00', "00000", "d-mmm"], strict=True):
            cell.number_format = style
        workbook["Rates"]["XFD1048576"].number_format = "0%"
        workbook["Salaries"].sheet_state = "hidden"

    rates = [["Tax", "Fee", "Zip", "From"], [0.07, 4.5, 2134, date(2025, 3, 1)]]
    data = xlsx(adjust, Rates=rates, Help=ROWS[:2], Salaries=[["Ida", 1], ["Bo", 2]])
    assert read("a.xlsx", data) == [
        (
            "A > Rates",
            "| Tax | Fee | Zip | From |\n| --- | --- | --- | --- |\n| 7% | $4.50 | 02134 | 2025-03-01 |",
        ),
        (f"A > Help > {Q1}", A1),
    ]


def test_nested_facts_keep_their_path_and_spelling():
    text = "title: Offices\noslo:\n  country: no\n  version: 1.10\n  desks:\n    - {name: A, seats: 2}\n"
    assert read("a.yaml", text) == [
        ("Offices > oslo", "- country: no\n- version: 1.10"),
        ("Offices > oslo > desks", "| name | seats |\n| --- | --- |\n| A | 2 |"),
    ]


def test_an_id_that_members_would_ask_about_is_kept():
    assert read("faq.csv", "id,question,answer\nE1042,Why?,Because.") == [
        ("Faq > Why?", "Because.\n\nid: E1042")
    ]


def test_short_values_under_a_name_like_response_keep_their_header():
    table = "| Priority | Response |\n| --- | --- |\n| P1 | 1 hour |"
    assert read("sla.csv", "Priority,Response\nP1,1 hour") == [("Sla", table)]


def test_a_header_may_have_a_blank_corner():
    table = "|  | Mon | Tue |\n| --- | --- | --- |\n| Ida | in | out |\n| Bo | in | in |"
    assert read("rota.csv", ",Mon,Tue\nIda,in,out\nBo,in,in") == [("Rota", table)]


def test_topics_with_no_header_and_no_question_mark_are_a_faq():
    assert read("faq.csv", "Parking,Use the yard.\nBikes,Use the shed.") == [
        ("Faq > Parking", "Use the yard."),
        ("Faq > Bikes", "Use the shed."),
    ]


def test_a_faq_in_categories_may_word_a_question_in_several_ways():
    text = "categories:\n- name: Pay\n  faqs:\n  - questions: [When?, What day?]\n    answer: Friday."
    assert read("faq.yaml", text) == [("Pay > When? What day?", "Friday.")]


def test_an_unquoted_comma_stays_in_the_answer_whatever_columns_follow():
    (passage,) = read_document("a.csv", f"question,answer,url\n{Q1},{A1},https://example.com".encode())
    assert (passage.text, passage.link) == (A1, "https://example.com")


def test_a_question_mark_in_a_header_makes_no_faq():
    table = "| Name | Role | Remote? |\n| --- | --- | --- |\n| Ida | Dev | Yes |"
    assert read("a.csv", "Name,Role,Remote?\nIda,Dev,Yes") == [("A", table)]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (1 / 3, "0.0%", "33.3%"),
        (1234.5, "#,##0", "1235"),
        (1200, "General", "1200"),
        (1234.5, "#,##0.00 [$€-407]", "1234.50 €"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "-$5.00"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (2, "0.##\\ \\k\\g", "2 kg"),
        (125550100, "000-000-0000", "012-555-0100"),
        (0.00012, "0.00E+00", "0.00012"),
        (42, "@", "42"),
        (timedelta(hours=36), "[h]:mm", "36:00"),
        (date(2025, 3, 1), "mmm yyyy", "2025-03"),
    ],
)
def test_a_value_means_what_its_format_shows(value, style, shown):
    def adjust(workbook):
        workbook["S"]["B2"].number_format = style

    ((_, text),) = read("a.xlsx", xlsx(adjust, S=[["Name", "Value"], ["x", value]]))
    assert text.endswith(f"| x | {shown} |")


def test_merged_cells_count_for_each_column_and_a_hidden_column_is_not_read():
    def adjust(workbook):
        for cells in ("A1:A2", "B1:C1", "B4:C4"):
            workbook["S"].merge_cells(cells)
        workbook["S"].column_dimensions["D"].hidden = True

    rows = [["Plan", "Monthly", None, "Margin"], [None, "EUR", "USD"], ["Team", 8, 9, 3], ["Trial", "Free"]]
    ((_, text),) = read("a.xlsx", xlsx(adjust, S=rows))
    assert text.split("\n") == [
        "| Plan | Monthly EUR | Monthly USD |",
        "| --- | --- | --- |",
        "| Team | 8 | 9 |",
        "| Trial | Free | Free |",
    ]


def test_a_second_table_on_a_sheet_has_its_own_header_but_an_empty_row_starts_none():
    rooms = [["Room", "Seats"], ["Blue", 4], [], ["Red", "none"], ["Grey", 2]]
    cars = [["Cars"], ["Car", "Plate", "Fuel"], ["Van", "X1", "Diesel"]]
    ((_, text),) = read("a.xlsx", xlsx(S=[*rooms, [], *cars]))
    assert text.split("\n\n") == [
        "| Room | Seats |\n| --- | --- |\n| Blue | 4 |\n| Red | none |\n| Grey | 2 |",
        "Cars",
        "| Car | Plate | Fuel |\n| --- | --- | --- |\n| Van | X1 | Diesel |",
    ]


def test_a_header_that_repeats_a_name_takes_in_no_row():
    table = "|  | Score | Score |\n| --- | --- | --- |\n| Ida | 1 | 2 |\n| Bo | 3 | 4 |"
    assert read("a.md", table) == [("A", table)]
