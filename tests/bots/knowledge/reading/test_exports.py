import json

import pytest

from bots.knowledge.reading.read import read_document


def read(name, text):
    return [(" > ".join(each.headings), each.text) for each in read_document(name, text.encode())]


def body(html):
    ((_, text),) = read("a.html", html)
    return text


def test_a_confluence_page_keeps_what_is_folded_and_loses_what_surrounds_it():
    page = """<div id="breadcrumb-section"><ol><li>IT</ol></div><h1>VPN</h1>
    <div class="page-metadata">Created by Ida</div><p>More</p>
    <div class="expand-content" style="display:none">Port 443.</div>
    <div class="pageSection"><div><h2 id="attachments">Attachments:</h2></div>a.png</div>"""
    assert read("a.html", page) == [("VPN", "More\n\nPort 443.")]


def test_a_google_document_has_its_title_and_real_links_but_no_comments():
    page = """<body class="doc-content"><p class="title">Travel</p><h1>Booking</h1>
    <p>Use <a href="https://www.google.com/url?q=https://example.com/?a%3D1&amp;sa=D">this</a><sup><a
    href="#cmnt1" id="cmnt_ref1">[a]</a></sup></p><div><p><a href="#cmnt_ref1">[a]</a>Too dear!</p></div>"""
    assert read("a.html", page) == [("Travel > Booking", "Use [this](https://example.com/?a=1)")]


def test_a_notion_export_has_no_id_in_its_title_and_no_tag_in_its_callouts():
    assert read(f"Leave {'1a' * 16}.md", "<aside>\nAsk first.\n\n</aside>") == [("Leave", "Ask first.")]


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        ('<td><img alt="yes"><td><svg aria-label="no"></svg>', "| Team | yes | no |"),
        ("<td colspan=2>Included", "| Team | Included | Included |"),
        ("<td><pre>up</pre><td><pre>down</pre>", "| Team | `up` | `down` |"),
    ],
)
def test_each_cell_of_a_web_table_says_what_it_shows(cells, row):
    assert body(f"<table><tr><th>Plan<th>SSO<th>API<tr><td>Team{cells}</table>").split("\n")[2] == row


def test_a_value_that_is_struck_out_stays_so():
    assert body('<p><span style="text-decoration: line-through">10</span> 20 GB') == "~~10~~ 20 GB"


def test_line_numbers_are_no_part_of_code():
    assert body('<pre><span class="linenos">1</span>a = 1</pre>') == "```\na = 1\n```"


def test_each_tab_of_a_web_page_is_named_before_its_text():
    page = """<div><ul role="tablist"><li role="tab">Mac<li role="tab">Windows</ul>
    <div role="tabpanel">Use brew.</div><div role="tabpanel" hidden>Use winget.</div></div>"""
    assert body(page) == "Mac:\n\nUse brew.\n\nWindows:\n\nUse winget."


@pytest.mark.parametrize(
    "tab",
    [
        '<TabItem value="m" label="Mac">Use brew.</TabItem>',
        '<TabItem value="Mac">\n  Use brew.\n</TabItem>',
        '<TabItem\n  value="m"\n  label="Mac">\n  Use brew.\n</TabItem>',
    ],
)
def test_an_mdx_tab_keeps_its_name_however_it_is_written(tab):
    page = f"import Tabs from '@theme/Tabs';\n# Install\n\n<Tabs>\n{tab}\n</Tabs>"
    assert read("a.mdx", page) == [("Install", "**Mac**:\n\nUse brew.")]


def test_a_sphinx_field_is_no_heading_for_what_follows():
    page = "API\n===\n\nOpens it.\n\n:returns: A socket.\n\n.. only:: html\n\n   See :pep:`8`.\n"
    assert read("a.rst", page) == [("API", "Opens it.\n\nreturns:\n\nA socket.\n\nSee PEP 8.")]


def test_a_help_desk_export_gives_published_articles_with_their_public_address():
    article = {
        "url": "https://example.com/api/1.json",
        "html_url": "https://example.com/1",
        "author_id": 12345,
        "created_at": "2024-01-01",
        "draft": False,
        "name": "Parking",
        "title": "Parking",
        "body": "<p>Use the yard behind the house.</p>",
    }
    data = json.dumps(
        {"per_page": 30, "next_page": None, "articles": [article, article | {"title": "Fees", "draft": True}]}
    )
    (passage,) = read_document("a.json", data.encode())
    assert (passage.title, passage.text) == ("A › Parking", "Use the yard behind the house.")
    assert passage.link == "https://example.com/1"


def chat(*turns):
    return {"messages": [{"role": ("user", "assistant")[at % 2], "content": x} for at, x in enumerate(turns)]}


@pytest.mark.parametrize(
    "data",
    [
        {"question": {"0": "Why?", "1": "How?"}, "answer": {"0": "Because.", "1": "So."}},
        {"questions": ["Why?", "How?"], "answers": ["Because.", "So."]},
        [{"q": "Why?", "a": "Because.", "children": [{"q": "How?", "a": "So."}]}],
        [{"q": {"rendered": q}, "a": {"rendered": a}} for q, a in [("Why?", "Because."), ("How?", "So.")]],
        chat("Why?", "Because.", "How?", "So."),
    ],
)
def test_each_question_keeps_its_answer_in_any_shape_of_json(data):
    assert read("a.json", json.dumps(data)) == [("A > Why?", "Because."), ("A > How?", "So.")]
