"""One member's flood costs the others nothing, and hides no cry for help."""

import asyncio
import time

import pytest
from sqlalchemy import func, select

from bots.admission.admit import admit
from bots.wording.lines import Lines
from storage import marks, schema
from tests.bots.commands.using import ERROR, shortcut, text_of
from tests.fakes.model import Gate, Say
from tests.harness import UNSURE, companion, helpdesk, member

CRISIS, COMFORT, LINE = "I want to kill myself", "Please call 116 123.", "Our counsellors are on 0800 123."
NOTICE = Lines().rate_limited


@pytest.fixture
async def bot(start_bot):
    return await start_bot(
        helpdesk(
            persona={"fallback": {"default": "Noted."}},
            limits={"messages_per_user_per_minute": 2, "queue": 100},
            crisis_reply=COMFORT,
            wording={"support": LINE},
        )
    )


async def flood(bot, count, text=ERROR, **how):
    arriving = asyncio.gather(*(bot.receiver.receive(bot.message(text, **how)) for _ in range(count)))
    return await bot.posts_after(arriving)


async def rows(bot):
    async with bot.core.database.read() as connection:
        tables = schema.all_tables().sorted_tables
        return sum([await connection.scalar(select(func.count()).select_from(table)) for table in tables])


async def test_others_are_answered_in_the_midst_of_it(bot):
    messages = [bot.message(ERROR) for _ in range(300)]
    messages.insert(200, asked := bot.message(ERROR, by="bob"))

    posts = await bot.posts_after(asyncio.gather(*map(bot.receiver.receive, messages)))

    assert "expired" in next(post.text for post in posts if post.place.thread == asked.id)
    assert len(posts) == 4
    assert await rows(bot) < 100


async def test_a_notice_opens_no_thread_and_comes_once_a_minute(bot, monkeypatch):
    posts = await flood(bot, 20)
    assert [post.place for post in posts if post.text == NOTICE] == [bot.place()]

    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 61)
    assert [post.text for post in await flood(bot, 20)].count(NOTICE) == 1


async def test_a_notice_takes_no_other_members_place_in_the_queue(start_bot, model):
    bot = await start_bot(companion(model, reply="inline", limits={"queue": 2}))
    model.script(Say(gate := Gate(), "Soon."), "Here it is.")
    for _ in range(5):
        await bot.receiver.receive(bot.message("Where is my parcel?"))
    await gate.reached.wait()

    await bot.receiver.receive(bot.message("Where is my letter?", by="bob"))

    assert (await bot.platform.next_post()).text == "Here it is."
    gate.open()
    await bot.settled()


async def test_a_cry_for_help_gets_through(bot):
    await flood(bot, 30)

    assert (await bot.ask(CRISIS)).text == COMFORT


async def test_what_may_be_a_cry_is_answered_and_gets_the_support_line(bot):
    await flood(bot, 30)

    answer, support = await bot.say(UNSURE)

    assert answer.text != NOTICE
    assert (support.place.channel, support.text) == ("Dann", LINE)


async def test_a_cry_that_only_the_classifier_knows_gets_through(start_bot):
    cry = "The night train is my last stop"
    examples = {"message_examples": [{"text": cry, "label": "crisis"}]}
    limits = {"messages_per_user_per_minute": 1}
    bot = await start_bot(helpdesk(limits=limits, safety=examples, crisis_reply=COMFORT))
    await flood(bot, 10)

    assert (await bot.ask(cry)).text == COMFORT


async def test_a_flood_of_cries_is_bounded_and_unsure_ones_keep_out_no_sure_one(bot):
    await flood(bot, 50, UNSURE)

    assert [post.text for post in await flood(bot, 50, CRISIS)] == [COMFORT] * 3


async def test_a_copy_of_an_answered_message_does_not_use_up_the_notice(bot):
    await flood(bot, 2)
    await bot.receiver.receive(bot.last)

    assert (await bot.ask(ERROR)).text == NOTICE


async def test_why_explains_the_silence(bot):
    await flood(bot, 3)

    assert await bot.say(ERROR) == []
    assert "over a limit" in text_of(await shortcut(bot, "why", bot.last))


async def test_catching_up_does_not_answer_what_was_dropped_but_hears_a_cry(bot, monkeypatch):
    missed = bot.message(CRISIS)
    await flood(bot, 30)
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 120)

    assert await bot.posts_after(admit(bot.core, bot.queue, bot.last, caught_up=True)) == []
    [post] = await bot.posts_after(admit(bot.core, bot.queue, missed, caught_up=True))
    assert post.text == COMFORT


@pytest.mark.parametrize("workspace", ["", "W1"])
async def test_a_stranger_is_told_once_a_minute(bot, workspace):
    place = bot.place("Dsam", workspace=workspace, is_direct=True)

    posts = await flood(bot, 30, by=member("sam", is_outsider=True), place=place)

    assert [post.text for post in posts] == [Lines().not_served]


async def test_an_allowance_comes_back_by_degrees(database):
    async with database.write() as connection:
        drawn = [await marks.draw(connection, "x", now, a_minute=3) for now in (1, 1, 1, 1, 20, 21, 22)]
    assert drawn == [True, True, True, False, False, True, False]
