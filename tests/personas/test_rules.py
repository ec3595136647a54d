from personas import rules
from personas.rules import first_reply, search
from personas.schema import Rule

SLOW = Rule(match=r"^(a|aa)+$", reply="slow")
BAIT = "a" * 80 + "!"


def test_the_first_match_wins_whatever_the_case():
    both = [Rule(match=r"\bcafé\b", reply="one"), Rule(match="open", reply="two")]
    assert first_reply(both, "Is the CAFÉ open?") == "one"
    assert first_reply(both, "OPEN?") == "two"
    assert first_reply(both, "cafés") is None


def test_input_is_inserted_literally():
    text = r"\1 \g<0> {input} {0}"
    assert first_reply([Rule(match=".", reply="{x} <{input}>")], text) == "{x} <" + text + ">"


def test_a_slow_rule_is_skipped_and_logged_without_the_message(caplog):
    assert first_reply([SLOW, Rule(match="!", reply="next")], BAIT) == "next"
    assert SLOW.match in caplog.text
    assert BAIT not in caplog.text


def test_many_slow_rules_are_bounded_in_total(monkeypatch, caplog):
    monkeypatch.setattr(rules, "TOTAL_SECONDS", 0.1)
    assert first_reply([SLOW] * 1000, BAIT) is None
    assert len(caplog.records) <= 2


def test_search_gives_the_span():
    assert search("project x", "About Project X.").span() == (6, 15)
