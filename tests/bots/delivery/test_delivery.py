"""A reply reaches its place once, whatever the platform does on the way."""

from dataclasses import replace

import pytest

from bots.chat.platform import Capabilities, Refused, Unavailable
from tests.bots.commands.using import ERROR, run
from tests.fakes.model import Gate, Say
from tests.harness import companion, helpdesk

OPENING = "These are the first words of a reply that takes its time. They are long enough to be shown. "


@pytest.fixture
async def bot(start_bot):
    return await start_bot(helpdesk())


def fail_once(platform, error, *, arrives):
    send = platform.send

    async def failing(envelope, part):
        platform.send = send
        if arrives:
            await send(envelope, part)
        raise error

    platform.send = failing


@pytest.mark.parametrize("arrives", [False, True])
async def test_a_post_whose_fate_is_unknown_stands_once(bot, arrives):
    fail_once(bot.platform, Unavailable("It timed out."), arrives=arrives)

    assert "certificate has expired" in (await bot.ask(ERROR)).text


async def test_a_refused_post_is_not_tried_for_ever_and_why_tells_of_it(bot):
    async def refuse(envelope, part):
        raise Refused("The bot may not post here.")

    bot.platform.send = refuse

    assert await bot.say(ERROR) == []
    assert "The bot may not post here." in await run(bot, "/walkon-admin why")


async def test_without_a_thread_the_reply_stands_in_the_channel(bot):
    async def refuse(message, title):
        raise Refused("No threads here.")

    bot.platform.open_thread = refuse

    assert (await bot.ask(ERROR)).place == bot.place()


async def test_parts_keep_their_order_and_a_failure_repeats_none(bot):
    bot.platform.split = lambda post: [replace(post, text=word) for word in ("one", "two", "three")]
    send, failures = bot.platform.send, [Unavailable("It timed out.")]

    async def fail_at_the_second(envelope, part):
        if part.text == "two" and failures:
            raise failures.pop()
        return await send(envelope, part)

    bot.platform.send = fail_at_the_second

    assert [post.text for post in await bot.say(ERROR)] == ["one", "two", "three"]


async def test_a_draft_becomes_the_final_message(start_bot, model):
    bot, gate = await start_bot(companion(model)), Gate()
    model.script(Say(OPENING, gate, "The end."))

    await bot.receiver.receive(bot.message("Tell me a story"))
    post = await bot.platform.next_post()
    assert post.draft
    gate.open()
    await bot.settled()

    assert bot.platform.shown == [post]
    assert (post.text, post.draft) == (f"{OPENING}The end.", False)


async def test_a_platform_that_cannot_edit_gets_no_draft(start_bot, model):
    bot = await start_bot(companion(model))
    bot.platform.capabilities = Capabilities(edit_interval=None)
    model.script(Say(OPENING, "The end."))

    assert [each.draft for each in (await bot.ask("Tell me a story")).versions] == [False]


@pytest.mark.parametrize("surplus", [False, True])
async def test_the_deletion_of_our_own_draft_leaves_the_answer_in_the_history(start_bot, model, surplus):
    bot, gate = await start_bot(companion(model)), Gate()
    model.script(Say(OPENING, gate, "The end."), "Gladly.")
    delete = bot.platform.delete

    async def delete_and_report(sent):
        await delete(sent)
        await bot.receiver.deleted(sent.place, sent.id)

    async def refuse(sent, part):
        raise Refused("It cannot be edited.")

    bot.platform.delete = delete_and_report
    if surplus:
        bot.platform.split = lambda post: [post, replace(post, draft=False)] if post.draft else [post]
    else:
        bot.platform.edit = refuse

    await bot.receiver.receive(bot.message("Tell me a story"))
    for _ in range(1 + surplus):
        draft = await bot.platform.next_post()
    gate.open()
    await bot.settled()
    await bot.follow_up(draft, "Tell me another story")

    assert draft.deleted
    assert "The end." in model.prompt(1)


async def test_a_reply_in_a_drafts_place_keeps_its_own_nonce_when_it_is_sent_again(start_bot, model):
    bot, keys = await start_bot(companion(model)), []
    model.script(Say(OPENING, gate := Gate(), "The end."))
    await bot.receiver.receive(bot.message("Tell me a story."))
    draft, send = await bot.platform.next_post(), bot.platform.send

    async def refuse(sent, part):
        raise Refused("It cannot be edited.")

    async def fail_at_first(envelope, part):
        keys.append(envelope.key)
        if len(keys) == 1:
            raise Unavailable("It timed out.")
        return await send(envelope, part)

    bot.platform.edit, bot.platform.send = refuse, fail_at_first
    gate.open()
    await bot.settled()

    assert keys[0] != draft.key
    assert keys == [keys[0]] * 2
