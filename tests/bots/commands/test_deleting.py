"""Where a deleted message's words may have been copied, and that they go from there too."""

import pytest

from bots.chat.inbound import Click
from storage import history
from tests.bots.commands.using import press
from tests.bots.turn.test_cameos import LEAVE, office
from tests.fakes.model import Gate, Say
from tests.harness import companion, helpdesk, member

STAFF = {"channel": "#staff", "notify": "HELPERS"}


async def is_stored(bot, word):
    await bot.core.database.scrub()
    return word.encode() in bot.stored_bytes()


async def forget(bot, who):
    await press(bot, await bot.command("/walkon forget-me", by=who), "Forget me", by=who)


async def test_from_a_guests_briefing(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Install the client [1].", "Full-time or part-time?")
    post, asked = await bot.ask("How do I set up the VPN on my quokka laptop?"), bot.last
    await bot.follow_up(post, LEAVE)

    await bot.receiver.deleted(asked.place, asked.id)

    assert not await is_stored(bot, "quokka")


async def test_from_a_briefing_that_a_running_turn_has_read(start_bot, model):
    bot = await start_bot(office(model))
    model.script("Install the client [1].", "Full-time or part-time?", Say(gate := Gate(), "Since when?"))
    post, asked = await bot.ask("How do I set up the VPN on my quokka laptop?"), bot.last
    await bot.follow_up(post, LEAVE)
    await bot.receiver.receive(bot.message("full-time", place=post.place, mention=False))
    await gate.reached.wait()

    await bot.receiver.deleted(asked.place, asked.id)
    gate.open()
    await bot.settled()

    assert not await is_stored(bot, "quokka")


async def test_the_reply_to_a_later_bare_mention_stays(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Once upon a time.", "Your walrus is at sea.")
    place = bot.place(thread="T1")
    await bot.ask("Tell me a story", place=place)
    typo = bot.last
    await bot.say("Where do I find my pet?", by="bob", place=place, mention=False)
    await bot.ask("", by="bob", place=place)

    await bot.receiver.deleted(place, typo.id)

    async with bot.core.database.read() as connection:
        left = await history.read(connection, "memory:W1:C1:T1", after=0)
    assert [line.text for line in left] == ["Where do I find my pet?", "Your walrus is at sea."]


async def test_from_a_briefing_that_went_on_in_anothers_dms(start_bot, model):
    bot = await start_bot(office(model, hr={"private": True}))
    model.script("Install the client [1].", "Full-time or part-time?")
    post = await bot.ask("How do I set up the VPN on my quokka laptop?", by="zora")
    await bot.say(LEAVE, place=post.place)

    await forget(bot, "zora")

    assert not await is_stored(bot, "quokka")


async def test_from_a_later_request_for_a_person(start_bot):
    bot = await start_bot(helpdesk(staff=STAFF))
    post, asked = await bot.ask("Where do I find a quokka?"), bot.last
    assert "quokka" in (await bot.say("I want to talk to a person", place=post.place))[-1].text

    await bot.receiver.deleted(asked.place, asked.id)

    assert not await is_stored(bot, "quokka")


async def test_from_the_reply_to_a_bare_mention(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("Your quokka lives on the island.")
    await bot.say("Where do I find my quokka?", mention=False)
    asked = bot.last
    await bot.ask("", place=bot.place(thread=asked.id))

    await bot.receiver.deleted(asked.place, asked.id)

    assert not await is_stored(bot, "quokka")


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
async def test_from_a_turn_that_has_read_it_and_is_still_running(start_bot, model, how):
    bot = await start_bot(companion(model))
    model.script(Say(gate := Gate(), "Reseat the cable."))
    await bot.say("The dock flickers, my quokka bit it.", by="zora", mention=False)
    said = bot.last
    await bot.receiver.receive(bot.message("What causes this on docks?", place=bot.place(thread=said.id)))
    await gate.reached.wait()
    assert "quokka" in model.prompt()

    if how == "deleted":
        await bot.receiver.deleted(said.place, said.id)
    else:
        [button] = (await bot.command("/walkon forget-me", by="zora"))[0].buttons
        await bot.receiver.respond(Click(id="c", place=bot.place(), author=member("zora"), button=button.id))
    gate.open()
    await bot.settled()

    assert not await is_stored(bot, "quokka")


async def test_from_a_conversation_that_goes_with_a_forgotten_member(start_bot, model):
    bot = await start_bot(companion(model, channels={"C1": {"reply": "inline"}}))
    model.answer = lambda _: "Hm."
    post = await bot.ask("Tell me a story")
    await bot.ask("And about my quokka?", by="bob", reply_to=post.id, mention=False)

    await forget(bot, "ann")

    async with bot.core.database.read() as connection:
        assert await history.read(connection, "memory:W1:C1:@ann", after=0) == []


async def test_a_deleted_thread_takes_its_scene_along(start_bot, model):
    bot = await start_bot(companion(model, channels={"C1": {"listen": "scene"}}))
    thread = bot.place(thread="T1")
    await bot.say("@Bob hand me the quokka.", place=thread, mention=False, mentions_others=True)
    assert await is_stored(bot, "quokka")

    await bot.receiver.emptied(thread)

    assert not await is_stored(bot, "quokka")


async def test_a_deleted_thread_takes_the_first_reply_and_a_running_turn_along(start_bot, model):
    bot = await start_bot(companion(model))
    model.script("A walrus answer.", Say(gate := Gate(), "Fine."))
    post = await bot.ask("Tell me a story")
    await bot.receiver.receive(bot.message("And about my quokka?", place=post.place))
    await gate.reached.wait()

    await bot.receiver.emptied(post.place)
    gate.open()
    await bot.settled()

    assert not await is_stored(bot, "walrus")
    assert not await is_stored(bot, "quokka")
