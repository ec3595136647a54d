import pytest

from bots.turn.agent.reading_replies import DraftReader, read_reply


def read(raw, *, cites=True):
    return read_reply(raw, cites=cites, colleagues=["hr", "Hana", "it", "Resume Builder"], speaker="Ida")


@pytest.mark.parametrize(
    ("raw", "text", "cited"),
    [
        ("Twenty days [1].", "Twenty days.", (1,)),
        ("Twenty days.[2][1] Paid [1, 3].", "Twenty days. Paid.", (2, 1, 1, 3)),
        ("Twenty days [1].\n\nSources: [1]", "Twenty days.", (1, 1)),
        ("Use `argv[1]`.\n```\nrow[2]\n```", "Use `argv[1]`.\n```\nrow[2]\n```", ()),
        ("Twenty days[1]. Paid[2][3]", "Twenty days. Paid", (1, 2, 3)),
        ("According to passage [1], you get 20.", "According to the documents, you get 20.", (1,)),
        ("It is paid, as stated in [1] and [2].", "It is paid, as stated in the documents.", (1, 2)),
        (
            "Passage [2] says so. See [1] for more.",
            "The document says so. See the documents for more.",
            (2, 1),
        ),
        ("Twenty days (see [1]), paid (Source: [2], [3]).", "Twenty days, paid.", (1, 2, 3)),
        ("Twenty days ([1]) (see passage [2]).", "Twenty days.", (1, 2)),
        ("Twenty days (paid [1]).", "Twenty days (paid).", (1,)),
        ("Then log in [1]. It is open source [2].", "Then log in. It is open source.", (1, 2)),
        ("Print sys.argv[1] first.", "Print sys.argv[1] first.", ()),
        ("See [1](https://example.com).", "See [1](https://example.com).", ()),
    ],
)
def test_citations_are_taken_out_of_prose_alone(raw, text, cited):
    assert (read(raw).text, read(raw).cited) == (text, cited)


def test_brackets_are_no_citations_when_no_passage_was_given():
    assert read("Pick [1] or [2].", cites=False).text == "Pick [1] or [2]."


@pytest.mark.parametrize(
    "promise",
    [
        "Let me pass you to HR.",
        "I'll hand this over to a colleague.",
        "I'm transferring you to the right team!",
        "Let me get Hana for you.",
        "I will bring in the Resume Builder.",
        "Let me get a human.",
    ],
)
def test_a_promise_is_noticed_and_taken_out(promise):
    assert (read(f"Sure. {promise}").text, read(f"Sure. {promise}").promise) == ("Sure.", promise)


@pytest.mark.parametrize(
    "text",
    [
        "Let me get it for you.",
        "Send it to HR by Friday.",
        "I'll put it to you simply.",
        "Ask Hana.",
        "Let me refer you to the VPN guide.",
        "I have run kitchens for years. I will bring strong team leadership to this role.",
        "Send this:\n\n> Thanks. I will forward this to our billing team. You will hear back.",
        'Just say "Thanks. Let me pass you to HR." and hang up.',
    ],
)
def test_other_sentences_promise_nothing(text):
    assert read(text).text == text


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("Skills only, or education too?", True),
        ("Which one?\n- Skills\n- Education", True),
        ("技能还是教育？", True),
        ("أيهما تريد؟", True),
        ('See "How do I book leave?" in the handbook.', False),
        ("Please tell me your start date.", True),
        ("Done. Is there anything else?", False),
        ("Done. Shall I go on? [DONE]", False),
        ("See https://example.com/a?b=1 for more.", False),
    ],
)
def test_whether_it_asks_something_back(text, asks):
    assert read(text).asks is asks


@pytest.mark.parametrize(
    ("raw", "text", "cited"),
    [
        ("Twenty days [1-3].", "Twenty days.", (1, 2, 3)),
        ("Twenty days [1], [2].", "Twenty days.", (1, 2)),
        ("Twenty days [Source 2].", "Twenty days.", (2,)),
        ("二十天【1】。", "二十天。", (1,)),
        ("It lies in [0, 1] and uses ports [80, 81].", "It lies in [0, 1] and uses ports [80, 81].", ()),
    ],
)
def test_citations_in_other_styles_and_lists_that_are_none(raw, text, cited):
    assert (read(raw).text, read(raw).cited) == (text, cited)


@pytest.mark.parametrize(
    ("raw", "text", "gave_up"),
    [
        ("**NO\\_ANSWER**", "", True),
        ("`NO_ANSWER`", "", True),
        ("No answer.", "", True),
        ("Sure. NO_ANSWER", "", True),
        ("Twenty days [1]. Parental leave: NO_ANSWER", "Twenty days.", False),
        ("The cause is `NO_ANSWER`, so call again.", "The cause is `NO_ANSWER`, so call again.", False),
        ("Updated. **[done]**", "Updated.", False),
        ("**Updated.** [DONE]", "**Updated.**", False),
        ("It ends with `data: [DONE]`.", "It ends with `data: [DONE]`.", False),
        ("- [DONE] Order a laptop", "- [DONE] Order a laptop", False),
    ],
)
def test_markers_are_never_shown_and_their_namesakes_are(raw, text, gave_up):
    assert (read(raw).text, read(raw).gave_up) == (text, gave_up)


@pytest.mark.parametrize(
    "text", ["If that fails, I'll pass you to HR.", "Let me know and I'll connect you with Hana."]
)
def test_an_offer_for_later_is_no_promise(text):
    assert (read(text).text, read(text).promise) == (text, "")


def test_an_inch_mark_opens_no_quotation():
    assert read('A 27" monitor is hardware. Let me pass you to HR.').promise == "Let me pass you to HR."


def test_taking_out_a_promise_keeps_the_lines_around_it():
    assert read("Sure. Let me pass you to HR.\n- One").text.splitlines()[1] == "- One"


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (r"You get \( 80 \times \frac{3}{4} \) = 60.", "You get 80 × 3/4 = 60."),
        ("So:\n\\[\n\\frac{a+b}{2} \\le \\sqrt{x^2}\n\\]\nDone.", "So:\n(a+b)/2 ≤ √(x²)\nDone."),
        (r"$$\text{pay} = \$1{,}200 \cdot 75\%$$", "pay = $1,200 · 75%"),
        (r"It is $1\frac{1}{2}$ days, or \boxed{12} hours.", "It is 1 1/2 days, or 12 hours."),
        (r"Let \(\Delta t = 2\pi\) at \(20^\circ\).", "Let Δ t = 2π at 20°."),
        ("Twenty days【4:0†source】.", "Twenty days."),
        ("Twenty days. \ue200cite\ue202turn0file1\ue201", "Twenty days."),
        ("[cite_start]Twenty days[cite: 1, 2].", "Twenty days."),
        ("Ida: Twenty days.", "Twenty days."),
        ("**Ida:** **Twenty** days.", "**Twenty** days."),
        ("**IDA**:\nTwenty days.", "Twenty days."),
        ("Assistant: [Ida]: Twenty days.", "Twenty days."),
        pytest.param(
            "Twenty" + " " * 10_000 + "days." + "\n" * 500 + "Paid.", "Twenty days.\n\nPaid.", id="space"
        ),
    ],
)
def test_machine_markup_is_made_readable(raw, text):
    assert read(raw, cites=False).text == text


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 or $10, and $$ marks a dear one. Set $HOME=$PWD.",
        r"See \[optional\] in C:\temp\new.",
        "Run `sed 's/\\(a\\)/【1†L1】/'`.\n```tex\n\\( \\frac{3}{4} \\)" + " " * 50 + "%\n```",
        "~~~\n\\(x\\) [1]\n~~~",
        "Idaho: a state. Ask Ida: she knows.",
        "【注意】请重启。",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert read(text).text == text


def test_a_citation_with_line_numbers_cites_its_passage():
    reading = read("Twenty days【2†L1-L2】 a year.")
    assert reading.text == "Twenty days a year."
    assert reading.cited == (2,)


@pytest.mark.parametrize(
    "raw",
    [
        "Dr. Who: Twenty days. [1] Paid.[2] Ask us [1].\n\nSources:\n[1]\n",
        "Run this:\n```sh\necho a. b [1]\n\n\\(x\\)\n```\nThen `a. b [2]` ends it [1].\n",
        "So:\n\\[\n80 \\times 3\n\\]\nand\n$$\nx^2\n$$\nDone. Let me pass you to HR. Bye. [DONE]\n",
        "二十天【1†L1-L2】。带薪。\n",
        "According to [1], yes. Paid (see [2]). Passage [1] says so.\n",
        "> Thanks. Let me pass you to HR. Bye.\nLet me pass you to HR. Wait.\n",
        pytest.param("One." + " " * 10_000 + "Two.\n", id="space"),
    ],
)
@pytest.mark.parametrize("size", [1, 7])
def test_a_draft_reads_as_the_whole_reply_does(raw, size):
    how = {"cites": True, "colleagues": ["hr"], "speaker": "Dr. Who"}
    draft, whole = DraftReader(**how), read_reply(raw, **how)
    text = "".join(draft.feed(raw[at : at + size]) for at in range(0, len(raw), size))
    assert text.strip() == whole.text
    assert set(draft.cited) == set(whole.cited)
