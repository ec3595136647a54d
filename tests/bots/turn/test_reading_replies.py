import pytest

from bots.turn.reading_replies import read_reply


def read(raw, *, cites=True):
    return read_reply(raw, cites=cites, colleagues=["hr", "Hana", "it", "Resume Builder"])


@pytest.mark.parametrize(
    ("raw", "text", "cited"),
    [
        ("Twenty days [1].", "Twenty days.", (1,)),
        ("Twenty days.[2][1] Paid [1, 3].", "Twenty days. Paid.", (2, 1, 1, 3)),
        ("Twenty days [1].\n\nSources: [1]", "Twenty days.", (1, 1)),
        ("Use `argv[1]`.\n```\nrow[2]\n```", "Use `argv[1]`.\n```\nrow[2]\n```", ()),
        ("Twenty days[1]. Paid[2][3]", "Twenty days. Paid", (1, 2, 3)),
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
        ("Please tell me your start date.", True),
        ("Done. Is there anything else?", False),
        ("Done. Shall I go on? [DONE]", False),
        ("See https://example.com/a?b=1 for more.", False),
    ],
)
def test_whether_it_asks_something_back(text, asks):
    assert read(text).asks is asks
