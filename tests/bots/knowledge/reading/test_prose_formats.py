import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.knowledge.reading.read import read_document
from bots.knowledge.reading.splitter import PASSAGE_SIZE


def read(text, name="guide.md"):
    return [(" > ".join(each.headings), each.text) for each in read_document(name, text.encode())]


def test_passages_carry_their_heading_path():
    assert read("# VPN\nIntro.\n## Setup\n### Mac\nInstall it.\n## Faults\nRestart.") == [
        ("VPN", "Intro."),
        ("VPN > Setup > Mac", "Install it."),
        ("VPN > Faults", "Restart."),
    ]


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.md", "---\ntitle: Leave\ntags: [x]\n---\n# Leave\nText.", "Leave"),
        ("a.md", "---\ntitle: Leave: the rules\n---\nText.", "Leave: the rules"),
        ("a.md", '+++\ntitle = "Leave"\n+++\nText.', "Leave"),
        ("a.md", "---\ntitle: Leave\n---\n# Leave policy\nText.", "Leave policy"),
        ("sick-leave.MD", "Text.", "Sick leave"),
        ("payroll/README.md", "Text.", "Payroll"),
    ],
)
def test_the_title_comes_from_front_matter_a_heading_or_the_name(name, text, title):
    assert read(text, name) == [(title, "Text.")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(encoding, newline):
    text = "---\ntitle: Café\n---\n## Hours\nIt’s open – for €2.\n"
    saved = text.replace("\n", newline).encode(encoding)
    assert read_document("a.md", saved) == read_document("a.md", text.encode())


def test_a_passage_stands_alone_without_noise():
    text = (
        "# T\n- [Use](#use)\n\n<!-- secret\nnote -->\n\n## Use\n![logo](a.png) Get the [client][c], see\n"
        "[setup](../setup.md) and run `a <!-- b -->` on <host>.\n\n[c]: https://example.com/c"
    )
    expected = "Get the [client](https://example.com/c), see setup and run `a <!-- b -->` on <host>."
    assert read(text) == [("T > Use", expected)]


def test_code_and_steps_stay_whole_with_their_introduction():
    script = "```sh\n" + "\n".join(f"# not a heading {n}" for n in range(100)) + "\n```"
    steps = "\n".join(f"{n}. Turn the knob a little further to the right, and wait." for n in range(1, 26))
    filler = "Some words about it. " * 40
    texts = [text for _, text in read(f"# T\n{filler}\n\nRun this:\n\n{script}\n\nThen do this:\n\n{steps}")]
    assert texts == [filler.strip(), f"Run this:\n\n{script}", f"Then do this:\n\n{steps}"]


def test_a_long_table_repeats_its_header():
    header, rows = "| Code | Meaning |\n| --- | --- |\n", [f"| E{n} | Fault number {n} |" for n in range(200)]
    texts = [text for _, text in read(header + "\n".join(rows))]
    assert len(texts) > 1
    assert all(text.startswith(header) for text in texts)
    assert [row for text in texts for row in text.split("\n")[2:]] == rows


@pytest.mark.parametrize(
    ("sentence", "longest"), [("This is one more sentence. ", PASSAGE_SIZE), ("这是一个句子。", 420)]
)
def test_long_text_is_cut_evenly_at_sentences(sentence, longest):
    texts = [text for _, text in read(sentence * 130)]
    assert max(map(len, texts)) <= longest
    assert min(map(len, texts)) > max(map(len, texts)) / 2
    assert all(text.endswith(sentence.strip()) for text in texts)


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["", "- ", "> ", "1. "]), st.integers(1, 500)), min_size=1, max_size=8)
)
def test_splitting_keeps_every_word_once_and_in_order(blocks):
    words = [[f"w{at}x{n}" for n in range(count)] for at, (_, count) in enumerate(blocks)]
    text = "\n\n".join(mark + " ".join(each) for (mark, _), each in zip(blocks, words, strict=True))
    found = [word for _, text in read(text) for word in text.split() if word.startswith("w")]
    assert found == [word for each in words for word in each]


def test_mdx_loses_its_code_and_keeps_its_text():
    text = (
        "import Tabs from '@theme/Tabs';\n\n# Install\n\n{/* hidden */}\n<Tabs>\n"
        '  <TabItem value="a" label="Mac">\n    Use brew.\n  </TabItem>\n</Tabs>\n\n'
        ":::tip\nBe quick.\n:::\n\n```js\nimport a from 'b';\n```"
    )
    expected = "**Mac**:\n\nUse brew.\n\n**Tip**:\n\nBe quick.\n\n```js\nimport a from 'b';\n```"
    assert read(text, "a.mdx") == [("Install", expected)]


def test_admonitions_and_embedded_html_are_text():
    text = '# T\n!!! note "Mind"\n\n    Shut the *door*.\n\n'
    text += "<details><summary>Why?</summary>\n\nCats.\n</details>"
    assert read(text) == [("T", "**Mind**:\n\nShut the *door*."), ("T > Why?", "Cats.")]


@pytest.mark.parametrize(
    "text",
    [
        "Q: Where is it?\nA: Upstairs.\nQ: Is it free?\nA: Yes.",
        "Where is it?\nUpstairs.\n\nIs it free?\nYes.",
        "Where is it?\n\nUpstairs.\n\nIs it free?\n\nYes.",
        "**Where is it?**\nUpstairs.\n\n**Q: Is it free?**\n\n**A:** Yes.",
        "1. Where is it?\n   Upstairs.\n2. Is it free?\n   Yes.",
    ],
)
@pytest.mark.parametrize("name", ["gym.txt", "gym.md"])
def test_questions_typed_as_lines_become_headings(text, name):
    assert read(text, name) == [("Gym > Where is it?", "Upstairs."), ("Gym > Is it free?", "Yes.")]


def test_plain_text_is_taken_literally():
    text = "Office notes\n\nPRINTING\nUse \\\\print\\hall & <name>.\n\n    Indented is no code."
    expected = "Use \\\\print\\hall & <name>.\n\nIndented is no code."
    assert read(text, "a.txt") == [("Office notes > PRINTING", expected)]


def test_a_web_page_loses_its_navigation():
    page = """<title>VPN | Acme</title><script>track()</script><header><a href="/">Home</a></header>
    <nav>Products</nav><div class="sidebar">Related</div><div id="cookie-banner">Accept</div>
    <h1>VPN</h1><h2 id="go">Start<a class="headerlink" href="#go">¶</a></h2>
    <p>Run <code>vpn_up</code>,
    then wait 2 * 3 s.</p><p hidden>Draft</p><button>Copy</button>
    <table><tr><th>Plan</th><th>Cost</th></tr><tr><td>A<td rowspan=2>5<tr><td>B</table>
    <button>Is it safe?</button><div hidden>Yes.</div><footer>© Acme</footer>"""
    table = "| Plan | Cost |\n| --- | --- |\n| A | 5 |\n| B | 5 |"
    assert read(page, "a.html") == [
        ("VPN > Start", f"Run `vpn_up`, then wait 2 * 3 s.\n\n{table}"),
        ("VPN > Start > Is it safe?", "Yes."),
    ]
    assert read_document("a.html", page.encode())[0].link == "#go"


def test_a_web_page_with_tags_left_open_keeps_its_text():
    page = "<h1>T</h1><p>One<p>Two<ul><li>a<li>b</ul><table><tr><td>K<td>V<tr><td>x<td>1</table>"
    assert read(page, "a.htm") == [("T", "One\n\nTwo\n\n- a\n- b\n\n| K | V |\n| --- | --- |\n| x | 1 |")]


def test_restructured_text_keeps_sphinx_content_and_includes_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hunter2")
    text = (
        "Guide\n=====\n\n.. toctree::\n   :maxdepth: 1\n\n   other\n\nUse\n---\n\n"
        "Call :func:`start`, see :ref:`the rest <rest>`.\n\n"
        ".. code-block:: sh\n   :caption: x\n\n   run --now\n\n.. versionadded:: 2\n\n   It is quick.\n\n"
        f".. include:: {secret}\n\n.. csv-table::\n   :file: {secret}\n"
    )
    expected = "Call `start`, see the rest.\n\n```\nrun --now\n```\n\nNew in 2\n\nIt is quick."
    assert read(text, "a.rst") == [("Guide > Use", expected)]


@pytest.mark.parametrize(
    ("definitions", "text"),
    [
        ('\n[FAQ]: {{< relref "faq" >}}\n[list]: https://a.example/l', "FAQ and [list](https://a.example/l)"),
        ("\n[FAQ]: {{ site.url }}/faq\n[list]: {% link list.md %}", "FAQ and list"),
        ('[FAQ]: https://a.example/f "Title"\n[list]: list.md', "[FAQ](https://a.example/f) and list"),
        ("[Shop]: https://a.example", "[FAQ] and [list]\n[Shop]: https://a.example"),
        ("[FAQ]: it is not one", "[FAQ] and [list]\n[FAQ]: it is not one"),
    ],
)
def test_link_definitions_are_no_text(definitions, text):
    [passage] = read_document("a.md", f"# Help\n\n[FAQ] and [list]\n{definitions}\n".encode())
    assert passage.text == text


@pytest.mark.parametrize(
    "comment",
    [
        "%%ask Gil first%%",
        "%% ask Gil first %%",
        "%% ask Gil\nfirst\n%%",
        "%%\nask Gil\n\n```\n%%",
        "{% comment %}ask Gil{% endcomment %}",
        "{%- comment -%}\nask Gil\n{%- endcomment -%}",
        "{# ask Gil #}",
        "{#\nask Gil\n#}",
        "{/*\nask Gil\n*/}",
    ],
)
def test_a_site_generators_comments_are_dropped(comment):
    assert read(f"Open at 9.\n\n{comment}\n\nShut at 5.") == [("Guide", "Open at 9.\n\nShut at 5.")]


@pytest.mark.parametrize(
    "text",
    [
        "Write %%NAME%% in the mail.",
        "In R, 7 %% 2 is 1 and 8 %% 2 is 0.",
        "%% One note.\n\nRefunds.\n\n%% Another.",
        "%%TODO ask\n\n%%\n\nRefunds.\n\n%%TODO tell\n\n%%",
        "Run for %%i in a do echo %%i now.",
        "%%\n\nThat was never closed.",
    ],
)
def test_what_only_looks_like_a_comment_stays(text):
    assert read(text) == [("Guide", text)]


@pytest.mark.parametrize(
    "table",
    [
        "+--------------+-------+\n| Plan         | Price |\n+==============+=======+\n"
        "| :ref:`basic` | 22    |\n+--------------+-------+",
        "============  =====\nPlan          Price\n============  =====\n"
        ":ref:`basic`  22\n============  =====",
    ],
)
def test_a_role_leaves_a_tables_columns_where_they_are(table):
    [(_, text)] = read(table, "a.rst")
    assert "| basic | 22 |" in text


def test_a_remainder_in_code_does_not_turn_comments_inside_out():
    page = "In R, `7 %% 2` is 1.\n\n%%\nask Gil\n%% Open at 9.\n\n%%\nask Bo\n%%\n\nShut at 5."
    assert read(page) == [("Guide", "In R, `7 %% 2` is 1.\n\nOpen at 9.\n\nShut at 5.")]


def test_a_malformed_table_is_reported():
    gaps = []
    ragged = b"Prices.\n\n.. list-table::\n\n   * - a\n     - b\n   * - c\n"
    assert [each.text for each in read_document("a.rst", ragged, gaps.append)] == ["Prices."]
    assert gaps == ["1 of its tables or directives could not be read"]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<details>\n<summary>Login</summary>\nRun `ssh <user>@<host>`.\n</details>", "`ssh <user>@<host>`"),
        ("<table><tr><td>Key</td><td>`</td></tr><tr><td>Map</td><td>Ctrl+`</td></tr></table>", "| Map |"),
        ("It costs <del>$10</del> $20.", "~~$10~~ $20"),
        ("Up to 10<sup>3</sup> files, from the 1<sup>st</sup>.", "10^3 files, from the 1st"),
    ],
)
def test_html_in_markdown_changes_no_command_and_no_number(written, shown):
    assert shown in read(written)[-1][1]


def test_a_header_and_a_warning_in_the_main_part_are_no_navigation():
    main = (
        '<h1>Leave</h1><header><h2>Contractors</h2></header><p>None.</p><aside class="x--danger">Ask.</aside>'
    )
    assert read(f"<main>{main}</main>", "a.html") == [("Leave > Contractors", "None.\n\nAsk.")]
