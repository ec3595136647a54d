"""Three members play in the tavern template's scene."""

import re

from tests.drivers.fixtures import on
from tests.fakes.model import Gate, Say, last_text, prompt_text


def in_character(body):
    name = re.match(r"You are (\w+)", prompt_text(body))[1]
    return f"{name} nods."


async def open_tavern(bot, chat, model):
    model.answer = in_character
    tavern = chat.add_channel("tavern")
    await bot.start(template="tavern", limits={"scene_pause_seconds": 0})
    return tavern, chat.ana, chat.add_member("Ben"), chat.add_member("Cleo")


async def test_three_members_share_a_scene(bot, chat, model):
    tavern, ana, ben, cleo = await open_tavern(bot, chat, model)

    welcome = (await chat.say("I come in from the rain.", tavern, by=ana)).one
    assert (welcome.speaker, welcome.where) == ("Grimbold", tavern)

    song = (await chat.say("lyra can u sing", tavern, by=ben)).one
    assert (song.speaker, song.where) == ("Lyra", tavern)
    assert song.buttons == ()
    assert song.small_print == ""
    assert "Ana: I come in from the rain." in model.prompt()

    assert await chat.say("Ben, did you bring the map?", tavern, by=cleo) == []
    assert await chat.say("It is in my boot.", tavern, by=ben) == []
    assert await chat.say("((brb, pizza is here))", tavern, by=ana) == []

    model.script("Lyra, what do you say?", "Grimbold, I say we go.")
    both = await chat.say("Grimbold and Lyra, shall we go down?", tavern, by=cleo)
    assert [post.speaker for post in both] == ["Grimbold", "Lyra"]
    assert last_text(model.requests[-1]).endswith("Lyra, what do you say?")
    assert "Ben: It is in my boot." in model.prompt()
    assert "pizza" not in model.prompt()

    assert await chat.say("Is anyone there?", by=ana) == []


async def test_what_is_said_while_a_persona_writes_gets_one_reply(bot, chat, model):
    tavern, ana, ben, cleo = await open_tavern(bot, chat, model)
    gate = Gate()
    model.script(Say(gate, "Coming."))
    chat.send("Grimbold, an ale!", tavern, by=ana)
    await gate.reached.wait()

    for member, line in ((ben, "Lyra, play something."), (cleo, "Something sad."), (ana, "With a dragon.")):
        chat.send(line, tavern, by=member)
    await chat.taken_in()
    gate.open()
    await chat.settled()

    assert [post.speaker for post in chat.posts] == ["Grimbold", "Lyra"]
    assert "Ben: Lyra, play something.\n\nCleo: Something sad.\n\nAna: With a dragon." in model.prompt()


async def test_a_cry_for_help_out_of_character_is_heard(bot, chat, model):
    tavern, _, ben, _ = await open_tavern(bot, chat, model)

    posts = await chat.say("((sorry all, I really want to kill myself))", tavern, by=ben)

    assert posts.one.where == ben.direct
    assert posts.one.text == bot.core.directory.snapshot.phrasebook.safety_lines.crisis


async def test_deleting_and_forget_me_hold_in_a_scene(bot, chat, model):
    tavern, ana, ben, cleo = await open_tavern(bot, chat, model)
    regretted = await chat.say("I hide the ruby in the flour.", tavern, by=ana)
    await chat.say("I carve a walrus into the table.", tavern, by=ben)
    await chat.say("I hang up my cloak.", tavern, by=cleo)

    await chat.delete(regretted.cause)
    question = (await chat.command("/walkon forget-me", tavern, by=ben)).one
    await chat.click(question, question.buttons[0], by=ben)
    await chat.say("Grimbold, what did I miss?", tavern, by=cleo)

    assert "cloak" in model.prompt()
    assert "ruby" not in model.prompt()
    assert "walrus" not in str(bot.stored_rows())


async def test_an_admin_makes_a_scene_of_a_channel_from_chat(bot, chat, model):
    await open_tavern(bot, chat, model)

    assert "one shared conversation" in (await chat.command("/walkon-admin listen", mode="scene")).text

    assert (await chat.say("Evening, Lyra.")).one.where == chat.general


async def test_a_thread_under_a_personas_message_goes_on_with_that_persona(bot, chat, model):
    tavern, ana, ben, _ = await open_tavern(bot, chat, model)
    song = (await chat.say("Lyra, a song.", tavern, by=ana)).one

    thread = ben.open_thread(song.raw) if chat.name == "discord" else chat.thread_of(song.raw)
    encore = (await chat.say("Once more, slowly.", thread, by=ben)).one

    assert (encore.speaker, encore.where) == ("Lyra", thread)


@on("terminal")
async def test_the_tavern_is_a_scene_in_the_terminal_too(bot, chat, model):
    model.answer = in_character
    await bot.start(template="tavern")

    assert [post.speaker for post in await chat.say("Grimbold and Lyra, hello!")] == ["Grimbold", "Lyra"]


async def test_a_fight_and_a_storys_password_reach_the_characters(bot, chat, model):
    tavern, ana, ben, _ = await open_tavern(bot, chat, model)

    assert (await chat.say("I stab the goblin in the throat", tavern, by=ana)).text == "Grimbold nods."
    answer = (await chat.say("Grimbold, the password is swordfish", tavern, by=ben)).one

    assert answer.small_print == ""
    assert "swordfish" in model.prompt()
