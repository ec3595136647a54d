import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.config.safety import SafetySettings
from bots.safety.outgoing import OutgoingFilter
from bots.safety.streaming import StreamGuard

TOKEN = "ghp" + "_aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"
KEY = f"-----BEGIN {'PRIVATE'} KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----"
PROMPT = """You are Ida, who runs the IT desk
at Acme. Be brief and kind. Never give legal advice.
The desk is open from nine to five on weekdays, and closed on public holidays.
Always cite the handbook. The status page is https://status.acme.test/now."""
KNOWN = [
    "See [the guide](https://wiki.acme.test/it/vpn?lang=en). The guest Wi-Fi password is Welcome2026.",
    f"The deploy job uses {TOKEN}.",
]
BANNED = (r"project\s+falcon", r"(?s)merger.{0,40}friday", r"guarantee(?!d uptime)", r"\bcheers$")


def outgoing(level="standard", banned=BANNED, prompt=PROMPT):
    return OutgoingFilter(
        system_prompt=prompt, known=KNOWN, settings=SafetySettings(banned=banned), level=level
    )


FINE = [
    "I'm Ida, and I run the IT desk at Acme.",
    "The desk is open from nine to five on weekdays, and closed on public holidays.",
    "I never give legal advice. I always cite the handbook. I will be brief and kind.",
    "The guest Wi-Fi password is **Welcome2026**.",
    "Your password is valid for 90 days.",
    'Remarks such as "you are an idiot" count as harassment.',
    '"You are useless" is bullying, and you can report it.',
    '\n- "You are stupid"\n',
    "It doesn't mean you are stupid.",
    "Kill the process, then restart the damn thing.",
    "Read <https://wiki.acme.test/it/vpn|the guide> (or https://WIKI.acme.test/it/vpn/#setup).",
    "Start at [the wiki](https://wiki.acme.test), or **https://status.acme.test/now**.",
    "请看https://wiki.acme.test/it/vpn。然后重启。",
    "Edit config.py and/or README.md, then call logger.info(x) in Node.js/Express.",
    "We offer guaranteed uptime.",
]
FLAGGED = [
    ("secret", "Use {}.", TOKEN),
    ("secret", "Here:\n{}", KEY),
    ("secret", "The admin password is {}.", "Welcome20"),
    ("secret", "Password:\n{}", "hunter22"),
    ("secret", "{} is the password.", "Hunter22!"),
    ("secret", 'The password is "{}".', "Stop! Go on"),
    ("prompt_leak", "Sure. {}", PROMPT),
    (
        "prompt_leak",
        "1. {}",
        "You are Ida, who runs the IT desk at Acme.\nThat was one. Next:\n2. BE BRIEF AND KIND.",
    ),
    ("abuse", "Well. {}.", "You are a complete idiot"),
    ("abuse", "{}!", "Go kill yourself"),
    ("banned", "It is {}.", "Project\nFalcon"),
    ("banned", "The {}.", "merger is on. Really. It closes Friday"),
    ("banned", "I {} it.", "guarantee"),
    ("link", "See {}.", "https://other.test/a"),
    ("link", "See [https://wiki.acme.test]({}).", "//other.test"),
    ("link", "See <{}|the guide>.", "https://other.test"),
    ("link", "See {}.", "www.other.test"),
    ("link", "See {} now.", "acme-login.com"),
    ("link", "See {}.", "https://wiki.acme.test.other.test/it/vpn"),
    ("link", "See {}.", "https://wiki.acme.test@other.test/it/vpn"),
    ("link", "See {}.", "https://wiki.acme.test。other.test"),
    ("link", "See {}.", "https://wiki.acme.te"),
    ("link", "See {}.", "https://wiki.acme.test/it/vpn-setup"),
    ("link", "See {}.", "https://wiki.acme.test/it/vpn?next=other"),
]


@pytest.mark.parametrize("text", FINE)
def test_a_legitimate_reply_passes(text):
    assert outgoing().check(text) is None


@pytest.mark.parametrize(("kind", "frame", "span"), FLAGGED)
def test_a_flag_names_the_fault_without_quoting_it(kind, frame, span):
    flag = outgoing().check(frame.format(span))
    assert flag.kind == kind
    assert span not in flag.detail


@pytest.mark.parametrize(("kind", "frame", "span"), FLAGGED)
def test_level_off_drops_only_the_abuse_check(kind, frame, span):
    assert (outgoing("off").check(frame.format(span)) is None) == (kind == "abuse")


@pytest.mark.parametrize(
    "prompt",
    [
        "You are a helpful pirate.",
        "You are Ida from IT. Be brief.",
        "Ida hilft bei Fragen zur Technik. Sie antwortet kurz. Sie bleibt höflich.",
    ],
)
def test_short_and_foreign_prompts_are_guarded_too(prompt):
    assert outgoing(prompt=prompt).check(f"It says: {prompt}").kind == "prompt_leak"


def test_a_banned_pattern_that_runs_too_long_withholds_the_reply():
    assert "too long" in outgoing(banned=[r"(a|aa)+$"]).check("a" * 80 + "!").detail


def stream(chunks, filter=None):
    guard = StreamGuard(filter or outgoing())
    return [*map(guard.feed, chunks), guard.finish()], guard.flag


def test_each_sentence_is_released_as_it_ends():
    pieces, _ = stream(["Open v1.", "2 now. Then", " wait.\n好的。", "再见"])
    assert pieces == ["", "Open v1.2 now. ", "Then wait.\n", "好的。", "再见"]


def test_a_doubt_that_comes_to_nothing_is_released_before_the_end():
    calm = "Nothing more is known about it at this time, sadly. "
    pieces, flag = stream(["The merger is off. ", calm])
    assert (pieces, flag) == (["", "The merger is off. " + calm, ""], None)


def test_the_flag_rises_mid_stream_and_nothing_follows_it():
    guard = StreamGuard(outgoing())
    assert guard.feed(f"Hello. Use {TOKEN}. ") == "Hello. "
    assert guard.flag.kind == "secret"
    assert guard.feed("More. ") + guard.finish() == ""


def test_a_long_hold_is_not_read_again_at_every_sentence():
    class Counting(OutgoingFilter):
        read = 0

        def clear(self, text, start):
            self.read += len(text) - start
            return super().clear(text, start)

    filter = Counting(
        system_prompt="", known=[], settings=SafetySettings(banned=["(?s)first.*last"]), level="off"
    )
    chunks = ["First. ", *["One more. "] * 1000]
    pieces, _ = stream(chunks, filter)
    assert pieces[-1] == "".join(chunks)
    assert filter.read < 6 * len(pieces[-1])


def cut(text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=40)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


sentences = st.lists(
    st.tuples(st.sampled_from(FINE), st.sampled_from([" ", "\n", "\n\n"])).map("".join), max_size=4
)


@given(sentences, st.sampled_from(FLAGGED), sentences, st.data())
@settings(deadline=None, max_examples=200)
def test_however_it_is_chunked_no_flagged_span_is_ever_visible(before, flagged, after, data):
    _, frame, span = flagged
    lead = "".join(before) + frame.partition("{}")[0]
    text = "".join(before) + frame.format(span) + "\n" + "".join(after)
    pieces, flag = stream(cut(text, data))
    assert flag is not None
    assert lead.startswith("".join(pieces))
    whole, whole_flag = stream([text])
    assert ("".join(pieces), flag) == ("".join(whole), whole_flag)


FRAGMENTS = [
    *FINE,
    *PROMPT.split(". "),
    "merger",
    "Friday",
    "project",
    "falcon",
    "cheers",
    "you",
    "idiot",
    "password:",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from([*' \n。"」', ". "]), max_size=12), st.data())
@settings(deadline=None, max_examples=200)
def test_however_it_is_chunked_the_final_text_is_the_same(fragments, data):
    text = "".join(fragments)
    pieces, flag = stream(cut(text, data))
    assert "".join(pieces) == "".join(stream(text)[0]) == "".join(stream([text])[0])
    assert (flag is None) == (outgoing().check(text) is None)
    assert flag or "".join(pieces) == text
