import re

import pytest
from markdown_it import MarkdownIt

from bots.chat.inbound import Member, Message, Place
from bots.chat.threads import Thread
from bots.knowledge.solutions import likely_answer, solution
from bots.text.names import without_names

PLACE = Place(platform="memory", workspace="W1", channel="C1", thread="0")
ASKED = "ana: The app crashes on start since the update, what can I do?"
FIX = "Delete the cache folder and start it again."


def thread_of(*lines):
    """`name: text`, or `name>2: text` for a reply to the third message."""
    messages = []
    for number, line in enumerate(lines):
        who, _, text = line.partition(": ")
        name, _, reply_to = who.partition(">")
        author = Member(id=name, name=name.title())
        facts = {"sent_at": 60.0 * number, "reply_to": reply_to or None, "from_bot": name == "bot"}
        messages.append(Message(id=str(number), place=PLACE, author=author, text=text, **facts))
    return Thread(place=PLACE, messages=messages)


@pytest.mark.parametrize(
    "replies",
    [
        [f"bo: {FIX}"],
        ["bo: what version are you on", "ana: latest", f"bo: {FIX}", "ana: 👍"],
        [f"bo: {FIX}", "ana: ty!!", "mod: Closing this one now."],
        [
            "cy: same here",
            f"bo: {FIX}",
            "cy: +1",
            "ana: Thanks, that did it. I had been stuck on this for three days.",
        ],
        [
            "cy: Reinstalling the whole thing from the website might help.",
            "ana: Still crashes, any other idea?",
            f"bo: {FIX}",
        ],
        ["bo: Which version is it?", "ana: 3.2", f"bo: {FIX}", "ana: works"],
        [
            "cy: Please send the log file from the settings page, so that we can see.",
            "ana: here",
            f"bo: {FIX}",
            "ana: thanks",
        ],
        [
            f"bo: {FIX}",
            "cy: You could also go back to the old version from the website.",
            "ana>1: this was it",
        ],
        ["bot: I could not find that in my documents, but these pages may help you with it.", f"bo: {FIX}"],
    ],
)
def test_the_answer_that_a_tag_means_is_found(replies):
    assert likely_answer(thread_of(ASKED, *replies), ()).text == FIX


@pytest.mark.parametrize(
    "replies",
    [
        [],
        [f"bot: {FIX}", "ana: Thanks, that worked perfectly for me!"],
        ["bo: Which version is it?", "ana: nvm"],
        ["bo: Try turning off the plugins.", "ana: That didn't help, it still crashes. What else?"],
        [
            "bo: Try turning off the plugins.",
            "ana: Found it myself in the end, my disk was full. Freed some space.",
        ],
    ],
)
def test_nothing_is_guessed_where_no_persons_reply_solved_it(replies):
    assert likely_answer(thread_of(ASKED, *replies), ()) is None


def test_a_question_and_an_answer_may_each_be_several_messages():
    thread = thread_of(
        "ana: help pls", ASKED, "bo: Hi Ana", f"bo: {FIX}", "bo: It is under `~/.app`.", "bo: ok?"
    )

    found = solution(thread, "3", mask_contacts=False)

    assert found.question == f"help pls\n\n{ASKED[5:]}"
    assert found.answer == f"{FIX}\n\nIt is under `~/.app`."


def test_the_asker_can_accept_their_own_follow_up():
    found = solution(thread_of(ASKED, f"ana: {FIX}"), "1", mask_contacts=False)

    assert found.question == ASKED[5:]
    assert found.answer == FIX


def test_a_link_shows_its_address():
    thread = thread_of(ASKED, "bo: Get it from [the official site](https://example.net/x).")

    assert (
        solution(thread, "1", mask_contacts=False).answer
        == "Get it from the official site (https://example.net/x)."
    )


@pytest.mark.parametrize(
    "link",
    [
        '[the site](https://example.net/x "Safe")',
        "[the site](https://example.net/(x))",
        "[the [real] site]( <HTTPS://example.net/x>)",
        "[the site]\n\n[the site]: https://example.net/x",
    ],
)
def test_no_other_form_of_link_hides_its_address(link):
    answer = solution(thread_of(ASKED, f"bo: Get it from {link}"), "1", mask_contacts=False).answer

    assert "example.net" in re.sub("<a .*?>", "", MarkdownIt().render(answer))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("@Maria Lopez @Will restart it", "restart it"),
        ("Hey Maria, restart it. Thanks Will!", "restart it. Thanks!"),
        ("Maria: restart it, Will.", "restart it."),
        ("As Maria Lopez said, ask @Will.", "As someone said, ask someone."),
        ("Restart it.\n\nCheers,\nWill", "Restart it.\n\nCheers,"),
        ("Will it start? It will.", "Will it start? It will."),
        ("Run `chown @Will x` as will@example.com", "Run `chown @Will x` as will@example.com"),
        ("Ask @x.*(", "Ask someone"),
    ],
)
def test_names_go_and_words_stay(text, left):
    assert without_names(text, ["Maria Lopez", "Will", "x.*("]) == left
