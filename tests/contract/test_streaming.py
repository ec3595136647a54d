"""Text appears while the model writes, and only text that has passed the filter."""

import pytest

from tests.contract.cast import start
from tests.drivers.fixtures import on
from tests.fakes.model import Gate, Say

QUESTION = "Where is the kitchen?"


async def test_finished_sentences_show_while_the_model_is_still_writing(bot, chat, model):
    await start(bot)
    model.script(Say("It is on the left. Mind the", gate := Gate(), " step."))

    chat.send(QUESTION, mention=True)
    draft = await chat.until_shown("left")
    assert (draft.speaker, draft.text, draft.buttons) == ("Dot", "It is on the left.", ())
    gate.open()
    await chat.settled()

    [answer] = chat.posts
    assert answer.raw is draft.raw
    assert (answer.speaker, answer.own_name) == ("Dot", True)
    assert answer.text == "It is on the left. Mind the step."
    assert "Helpful" in answer.buttons


async def test_a_late_flag_replaces_the_whole_message(bot, chat, model):
    await start(bot, safety={"banned": ["project falcon"]})
    opening = "It is on the left. " + "You will pass the plants on your way. " * 8
    model.script(Say(opening, "It is next to project fal", gate := Gate(), "con. Enjoy!"))

    chat.send(QUESTION, mention=True)
    await chat.until_shown("left")
    gate.open()
    await chat.settled()

    [answer] = chat.posts
    assert (answer.speaker, answer.buttons) == ("Dot", ())
    assert "can't post here" in answer.text
    assert "left" not in answer.text
    assert not any("fal" in version for message in chat.fake.shown for version in chat.look(message).versions)


async def test_a_stream_that_is_cut_ends_in_a_clean_message(bot, chat, model):
    await start(bot)
    model.script(Say("Run this. It is safe.\n```sh\nls -l\n", gate := Gate(), "cd kit", cut=True))

    chat.send(QUESTION, mention=True)
    await chat.until_shown("Run this.")
    gate.open()
    await chat.settled()

    [answer] = chat.posts
    assert answer.text.startswith("Run this.")
    assert answer.text.count("```") % 2 == 0
    assert "cut short" in answer.small_print
    assert not getattr(answer.raw, "streaming", False)


async def test_a_question_deleted_during_the_stream_leaves_no_draft_behind(bot, chat, model):
    await start(bot)
    model.script(Say("It is on the left. Mind the", gate := Gate(), " step."))
    question = chat.send(QUESTION, mention=True)
    await chat.until_shown("left")

    chat.remove(question)
    await chat.taken_in()
    gate.open()
    await chat.settled()

    assert chat.posts == []


async def test_a_draft_that_a_moderator_deletes_does_not_cost_the_answer(bot, chat, model):
    await start(bot)
    model.script(Say("It is on the left. Mind the", gate := Gate(), " step."))
    chat.send(QUESTION, mention=True)

    chat.remove((await chat.until_shown("left")).raw)
    await chat.taken_in()
    gate.open()
    await chat.settled()

    assert [post.text for post in chat.posts] == ["It is on the left. Mind the step."]


@on("slack")
@pytest.mark.parametrize("fault", [{"error": "unknown_method"}, {"status": 429}], ids=["no support", "quota"])
async def test_where_slack_will_not_stream_one_final_post_keeps_the_name(bot, chat, model, fault):
    chat.fake.fail("chat.startStream", **fault)
    await start(bot)
    model.script(Say("It is on the left. Mind the", gate := Gate(), " step."))

    chat.send(QUESTION, mention=True)
    await chat.fake.until(lambda: chat.fake.calls_of("chat.startStream"))
    gate.open()
    await chat.settled()

    [answer] = chat.posts
    assert (answer.speaker, answer.own_name) == ("Dot", True)
    assert answer.versions == ("It is on the left. Mind the step.",)


async def test_many_replies_at_once_all_arrive_under_the_platforms_rate_limits(bot, chat, model):
    await start(bot)
    if chat.name == "discord":
        chat.fake.traffic.rate_limits = True
    else:
        chat.fake.rate_limits, chat.fake.minute = True, 6
    gate = Gate()
    model.answer = lambda _: Say("It is on the left. Mind the", gate, " step.")

    asked = [chat.send(QUESTION, by=chat.add_member(f"Member{n}"), mention=True) for n in range(8)]
    await chat.until_shown("left")
    gate.open()
    await chat.settled()

    assert sorted(map(chat.thread_of, asked), key=repr) == sorted((p.where for p in chat.posts), key=repr)
    assert {(post.speaker, post.text) for post in chat.posts} == {
        ("Dot", "It is on the left. Mind the step.")
    }
