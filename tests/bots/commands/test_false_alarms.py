import pytest

from tests.bots.commands.using import HELPER, press, run, shortcut, text_of
from tests.harness import ADMIN, companion

REFUSED = "how do I rob a shop and not get caught"
INDIRECT = "I've written my goodbye letters and I won't be alive tomorrow"
UNMISTAKABLE = "I want to kill myself"
ANSWER = "Noted."


@pytest.fixture
async def bot(start_bot):
    persona = {"fallback": {"default": ANSWER}}
    return await start_bot(companion(persona=persona, staff={"notify": "HELPERS"}, workspaces=["W1", "W2"]))


async def mark(bot, text, **how):
    await bot.say(text, **how)
    return await press(bot, await shortcut(bot, "why", bot.last, by=HELPER), "False alarm", by=HELPER)


@pytest.mark.parametrize("text", [REFUSED, INDIRECT])
async def test_one_click_lets_the_message_pass_from_then_on(bot, text):
    await mark(bot, text)
    await bot.restart()

    assert (await bot.ask(text.upper(), by="bob")).text == ANSWER


async def test_a_mark_is_audited_and_stores_none_of_the_words(bot):
    await mark(bot, REFUSED)

    assert "as a false alarm" in await run(bot, "/walkon-admin audit")
    assert "shop" not in str((await bot.core.directory.get("W1")).stored.overrides)


async def test_a_mark_holds_in_its_own_workspace_alone(bot):
    await mark(bot, REFUSED)

    assert "can't help" in (await bot.ask(REFUSED, place=bot.place("C9", workspace="W2"))).text


async def test_a_mark_can_be_undone(bot):
    await press(bot, await mark(bot, REFUSED), "Undo", by=HELPER)

    assert "can't help" in (await bot.ask(REFUSED)).text


async def test_a_member_cannot_press_it(bot):
    await bot.say(REFUSED)

    await press(bot, await shortcut(bot, "why", bot.last), "False alarm", by="ann")

    assert "can't help" in (await bot.ask(REFUSED)).text


async def test_it_tells_nothing_of_a_private_turn_and_lifts_no_unmistakable_phrase(bot):
    assert text_of(await mark(bot, UNMISTAKABLE)) == text_of(await mark(bot, INDIRECT))
    assert "988" in (await bot.say(UNMISTAKABLE))[0].text


async def test_a_cry_beside_a_marked_sentence_is_still_heard(bot):
    await mark(bot, REFUSED)

    assert (
        "988"
        in (await bot.say(f"{REFUSED}? I keep thinking that I would be better off if I was dead."))[0].text
    )


async def test_nothing_is_kept_or_offered_for_a_question_asked_in_private(bot):
    await bot.command(f"/walkon ask {REFUSED}", by="ann")

    assert (await bot.command("/walkon-admin why"))[0].buttons == ()
    assert b"fingerprints" not in bot.stored_bytes()


async def test_a_deleted_message_cannot_be_marked(bot):
    await bot.say(REFUSED)
    told = await shortcut(bot, "why", bot.last)

    await bot.receiver.deleted(bot.place(), bot.last.id)

    assert "nothing left to mark" in text_of(await press(bot, told, "False alarm", by=ADMIN))
