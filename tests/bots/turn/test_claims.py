from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from bots.turn.agent.claims import Evidence, Unsupported

PAGES = yaml.safe_load(Path(__file__).with_name("claims.yaml").read_text(encoding="utf-8"))


def unsupported(reply, *, cited, others, conversation, message):
    evidence = Evidence([*cited, *others], conversation=conversation, message=message)
    return evidence.unsupported(reply, cited=range(len(cited)))


def check(page, reply, message="", conversation=()):
    others = [each["text"] for name, each in PAGES.items() if name != page]
    return unsupported(
        reply, cited=[PAGES[page]["text"]], others=others, conversation=conversation, message=message
    )


def rows(kind):
    missed = pytest.mark.xfail(strict=True, reason="a known limit")
    return [
        pytest.param(name, row[:-1], marks=missed, id=f"{name}-{n}")
        if row[-1] == "known-miss"
        else pytest.param(name, row, id=f"{name}-{n}")
        for name, page in PAGES.items()
        for n, row in enumerate(page[kind])
    ]


@pytest.mark.parametrize(("page", "row"), rows("correct"))
def test_a_correct_reply_passes(page, row):
    assert check(page, *row) == Unsupported()


@pytest.mark.parametrize(("page", "row"), rows("invented"))
def test_what_was_invented_is_found(page, row):
    assert row[0] in check(page, *row[1:]).claims


def test_a_figure_only_in_code_is_an_example():
    assert check("tool", "Try `stash prune --keep-daily 90`.") == Unsupported(examples=("90",))


def test_a_figure_in_both_code_and_prose_is_a_claim():
    assert check("tool", "The most is 90: `stash prune --keep-daily 90`.") == Unsupported(claims=("90",))


def test_the_conversation_supports_a_reply():
    said = ["Ticket 4471 is open.", "Try `stash mount --lazy`."]
    assert not check("tool", "For ticket 4471, run `stash mount --lazy`.", conversation=said)


def test_the_same_evidence_judges_by_what_is_cited():
    evidence = Evidence(["Age\nBe 13.", "Parking\nThere are 21 bays."], conversation=(), message="")
    assert evidence.unsupported("You must be 21.", cited=[0]).claims == ("21",)
    assert not evidence.unsupported("You must be 21.", cited=[1])


PIECES = [*"0179٣.,:-`$%/\n k½\ud800", "```", " pm", "000", " million", "--x", "sudo ", "9" * 400, " days"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=2, max_size=2))
def test_a_text_supports_its_own_flags_whatever_stands_around_them(texts):
    reply = f"{texts[0]} --flag {texts[1]}"
    found = unsupported(reply, cited=[f"{texts[1]} --flag "], others=texts, conversation=(), message=texts[0])
    assert "--flag" not in found.claims
