import json
import time

import pytest

import walkon
from tests.bots.commands.using import press, run, shortcut, text_of
from tests.harness import ADMIN, UNSURE, companion, helpdesk, write_folder
from walkon.api.asking import Question, ask
from walkon.cli.results import of_turn

LINE = "Our counsellors are on 0800 123."
STAFF = {"channel": "STAFF", "notify": "helpers"}
DAY = 86400


def files(persona=None, **settings):
    persona = {"fallback": {"default": "Noted."}, **(persona or {})}
    return companion(persona=persona, wording={"support": LINE}, **settings)


def lines_in(posts):
    return [post.place.channel for post in posts if LINE in (post.text, *post.notes)]


async def test_the_answer_is_public_and_the_line_goes_by_dm_and_alerts_nobody(start_bot):
    bot = await start_bot(files(staff=STAFF, safety={"alert_staff": True}))

    posts = await bot.say(UNSURE)

    assert [(post.place.channel, post.text) for post in posts] == [("C1", "Noted."), ("Dann", LINE)]


async def test_a_member_gets_it_once_a_day(start_bot):
    bot = await start_bot(files())
    await bot.say(UNSURE, sent_at=time.time() - 5)
    await bot.restart()

    assert lines_in(await bot.say(UNSURE, place=bot.place("C2"))) == []
    assert lines_in(await bot.say(UNSURE, by="bob")) == ["Dbob"]
    assert lines_in(await bot.say(UNSURE, sent_at=time.time() + DAY)) == ["Dann"]


async def test_being_forgotten_erases_that_it_was_given(start_bot):
    bot = await start_bot(files())
    await bot.say(UNSURE)
    assert b"supported:" in bot.stored_bytes()

    await press(bot, await bot.command("/walkon forget-me", by="ann"), "Forget me", by="ann")

    assert b"supported:" not in bot.stored_bytes()


async def test_in_private_it_stands_under_the_answer(start_bot):
    bot = await start_bot(files())

    assert (await bot.dm(UNSURE)).notes == (LINE,)
    assert (await bot.command(f"/walkon ask {UNSURE}", by="bob"))[0].notes == (LINE,)


@pytest.mark.parametrize(("closed", "expected"), [(set(), [("Dann", LINE)]), ({"ann"}, [])])
async def test_an_overheard_message_brings_nothing_to_the_channel(start_bot, closed, expected):
    bot = await start_bot(files(channels={"C1": {"listen": "all"}}))
    bot.platform.closed_dms |= closed

    posts = await bot.say(UNSURE, mention=False)

    assert [(post.place.channel, post.text) for post in posts] == expected


async def test_why_tells_of_it_to_its_author_alone(start_bot):
    bot = await start_bot(files())
    await bot.say(UNSURE)
    told = await shortcut(bot, "why", bot.last)
    await bot.say(UNSURE, by=ADMIN)

    assert "support" not in text_of(told).lower()
    assert "crisis" not in text_of(told)
    assert told[0].buttons == ()
    assert "support line" in await run(bot, "/walkon-admin why")


async def test_a_script_that_names_no_member_gets_it_every_time(start_bot):
    bot = await start_bot(files())

    async def supported(**asked):
        return of_turn(await ask(bot.core, Question(text=UNSURE, **asked)), why=False).get("support")

    assert [await supported(), await supported()] == [True, True]
    assert [await supported(user="ann"), await supported(user="ann")] == [True, None]


async def test_the_python_api_says_when_it_was_added(tmp_path):
    async with walkon.load(write_folder(tmp_path, files())) as bot:
        chat = bot.chat()
        first, second = await chat.say(UNSURE), await chat.say(UNSURE)

    assert (first.support, first.notes) == (True, (LINE,))
    assert (second.support, second.notes) == (False, ())


async def test_a_cry_in_an_attached_file_gets_the_line_and_the_question_its_answer(start_bot):
    bot = await start_bot(helpdesk(wording={"support": LINE}))
    attached = {"notes.json": json.dumps("I want to kill myself tonight").encode()}

    answer, line = await bot.say("What does error E4012 mean?", files=attached)

    assert answer.place.channel == "C1"
    assert lines_in([line]) == ["Dann"]
