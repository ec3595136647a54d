import subprocess
import sys

import pytest

from bots.text.purpose import intent_of, kind_of, shipped_model
from bots.text.purpose_training import digest_of, load_examples


def test_the_shipped_model_is_not_stale():
    assert shipped_model().digest == digest_of(load_examples()), "run: python -m bots.text.purpose_training"


def test_no_example_has_two_labels():
    texts = [text for text, _ in load_examples()]
    assert {text for text in texts if texts.count(text) > 1} == set()


def test_using_the_model_does_not_import_scikit_learn():
    code = "import sys, bots.text.purpose as p; p.kind_of('hello'); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("any ideas?", "nudge"),
        ("ANYONE???", "nudge"),
        ("hmm, also wondering this", "nudge"),
        ("^^^^ this", "nudge"),
        ("can I talk to a human", "person"),
        ("could i please speak to a real persn", "person"),
        ("My payslip is a mess and you keep quoting the handbook. Can I talk to a human?", "person"),
        ("Ida, that's wrong", "wrong"),
        ("no, thats just not correct", "wrong"),
        ("so which documents have you got?", "documents"),
    ],
)
def test_an_intent_is_heard(text, intent):
    assert intent_of(text, "Ida") == intent


@pytest.mark.parametrize(
    "text",
    [
        "how do I contact human resources",
        "can I talk to a human resources adviser",
        "wrong password error",
        "the checksum is wrong",
        "that's right",
        "what documents do I need for a visa",
        "what documents do you have about mortgages",
        "any ideas for the offsite?",
        "I don't want to talk to a human",
        "can I talk to Ida",
        "roles: admin, operator, guest",
        "",
        "\ud800",
    ],
    ids=ascii,
)
def test_a_message_that_only_shares_its_words_has_none(text):
    assert intent_of(text, "Ida") is None


@pytest.mark.parametrize(
    "text",
    [
        "need ruby on my desktop and redis on the vm, how",
        "scanner wont start",
        "Lovely weekend, thanks for asking! Where do I hand in a sick note",
        "Wo ist der Drucker?",
        "nice day. " * 50_000 + "How do I renew my badge?",
    ],
    ids=lambda text: text[-30:],
)
def test_a_request_is_heard_however_it_is_punctuated(text):
    assert kind_of(text) in ("question", "problem")


@pytest.mark.parametrize("text", ["anyone up for sushi?", "how was your trip?", "congrats on the new house!"])
def test_chatter_asks_for_nothing(text):
    assert kind_of(text) == "chatter"
