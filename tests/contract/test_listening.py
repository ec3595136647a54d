"""What wakes the bot, and that it answers each message once."""

import re

import aiohttp
import pytest

from adapters.slack.gateway import SlackGateway
from tests.contract.cast import AVATAR, VPN, start
from tests.drivers.bot import DRIVERS, Bot
from tests.drivers.fixtures import everywhere, on
from tests.fakes.model import Gate, Say, last_text
from tests.processes import eventually


@everywhere
async def test_a_question_gets_a_cited_answer_or_an_admission(bot, chat):
    await start(bot, persona="it", model=None)

    answer = (await chat.ask("How do I reset the VPN?")).one
    assert answer.speaker == "Ida"
    assert VPN in answer.text
    assert "VPN" in answer.small_print
    assert VPN in (await chat.click(answer, "Show passage")).text

    unknown = (await chat.ask("best pizza dough?")).one
    assert "don't know" in unknown.text
    assert unknown.small_print == ""


async def test_a_mention_is_answered_in_a_thread_under_the_personas_name(bot, chat, model):
    await start(bot)
    assert await chat.say("Where is the kitchen?") == []

    model.script("On the left.")
    asked = await chat.ask("Where is the kitchen?")

    answer = asked.one
    assert (answer.speaker, answer.own_name, answer.avatar) == ("Dot", True, AVATAR)
    assert (answer.text, answer.where) == ("On the left.", chat.thread_of(asked.cause))
    assert last_text(model.requests[0]) == "Where is the kitchen?"


async def test_follow_ups_need_no_mention_until_someone_else_joins(bot, chat, model):
    await start(bot)
    model.script("On the left.", "Until six.", "Tea is free.")
    thread = (await chat.ask("Where is the kitchen?")).one.where

    assert (await chat.say("How long is the kitchen open?", thread)).one.where == thread
    assert "On the left." in model.prompt()

    assert await chat.say("I never found it either.", thread, by=chat.add_member("Ben")) == []
    assert await chat.say("Shall we look for it together?", thread) == []
    assert (await chat.ask("What does the tea cost?", thread)).one.text == "Tea is free."


async def test_a_dm_needs_no_mention_and_keeps_its_history(bot, chat, model):
    await start(bot)
    model.script("On the left.", "Until six.")

    first, second = await chat.dm("Where is the kitchen?"), await chat.dm("How long is the kitchen open?")

    assert [(post.speaker, post.where) for post in first + second] == [("Dot", chat.ana.direct)] * 2
    assert "On the left." in model.prompt()


async def test_called_into_a_thread_it_reads_what_came_before(bot, chat, model):
    await start(bot)
    ben = chat.add_member("Ben")
    thread = chat.thread_of((await chat.say("The build fails with error 4711.", by=ben)).cause)
    await chat.say("It began on Tuesday.", thread, by=ben)

    model.script("Clear the cache.")
    answer = (await chat.ask("What should we try for this build?", thread)).one

    assert answer.where == thread
    assert all(text in model.prompt() for text in ("error 4711", "began on Tuesday", "Ben"))


async def test_a_short_text_attachment_is_part_of_the_message(bot, chat, model):
    await start(bot)
    model.script("Your disk is full.")
    files = {"boot.log": b"no space left on /dev/sda1", "photo.png": b"\x89PNG"}

    answer = (await chat.ask("What does this log mean?", files=files)).one

    assert "no space left on /dev/sda1" in last_text(model.requests[0])
    assert "photo.png" in answer.small_print


async def test_listen_all_takes_questions_and_off_takes_nothing(bot, chat):
    busy, closed = chat.add_channel("busy"), chat.add_channel("closed")
    channels = {"#busy": {"listen": "all"}, closed.id: {"listen": "off"}}
    await start(bot, persona="it", model=None, channels=channels)

    assert VPN in (await chat.say("How do I reset the VPN?", busy)).one.text
    assert await chat.say("Good morning, everyone!", busy) == []
    assert await chat.say("What is the best pizza dough?", busy) == []
    assert await chat.ask("How do I reset the VPN?", closed) == []


async def test_a_bound_channels_thread_has_its_persona_and_rules(bot, chat):
    await start(bot, channels={"#general": "it"})
    thread = chat.thread_of((await chat.say("Lunch is here.")).cause)

    answer = (await chat.ask("ping", thread)).one

    assert (answer.speaker, answer.text, answer.where) == ("Ida", "Pong from IT.", thread)


async def test_no_bot_is_answered_not_even_our_own_personas(bot, chat, model):
    await start(bot, channels={"#general": {"listen": "all", "reply": "inline"}})
    parrot = chat.add_member("Parrot", bot=True)
    model.script("Where would you like to sit?")
    answer = (await chat.ask("Can you book me a desk?")).one
    assert answer.where == chat.general

    assert await chat.ask("Can you book me a desk too?", by=parrot) == []
    assert await chat.say(answer.text, by=parrot) == []
    assert len(chat.posts) == len(model.requests) == 1


async def test_a_deleted_message_leaves_the_memory(bot, chat, model):
    await start(bot)
    model.script("Noted.", "On the left.", "Until six.")
    regretted = await chat.dm("My locker is number 4711, by the stairs.")
    await chat.dm("Where is the kitchen?")
    assert "4711" in model.prompt()

    await chat.delete(regretted.cause)
    await chat.dm("How long is the kitchen open?")

    assert "4711" not in model.prompt()
    assert "On the left." in model.prompt()


@on("discord")
async def test_a_forum_post_has_its_forums_persona_and_rules(bot, chat):
    forum = chat.add_channel("support", forum=True)
    await start(bot, model=None, channels={forum.id: {"persona": "it", "listen": "all"}})

    asked = await chat.post(forum, "VPN trouble", "How do I reset the VPN?")

    post, answer = asked.cause, asked.one
    assert (answer.speaker, answer.own_name, answer.where) == ("Ida", True, post.channel)
    assert VPN in answer.text
    assert (await chat.say("ping", post.channel)).one.text == "Pong from IT."


@on("discord")
async def test_a_forum_posts_title_is_part_of_its_question(bot, chat, model):
    forum, quiet = chat.add_channel("support", forum=True), chat.add_channel("ideas", forum=True)
    await start(bot, channels={forum.id: {"listen": "all"}})
    model.script("On the left.", "Until six.")

    await chat.post(forum, "Where is the kitchen?", "See the title.")
    assert last_text(model.requests[0]) == "Where is the kitchen?\n\nSee the title."

    post = (await chat.post(quiet, "Opening hours of the gym", "I could not find them.")).cause
    await chat.ask("Can you answer that for us?", post.channel)
    assert "Opening hours of the gym" in model.prompt()


@on("discord")
async def test_a_discord_reply_continues_the_conversation_it_points_to(bot, chat, model):
    await start(bot, reply="inline")
    model.script("On the left.", "Until six.")
    answer = (await chat.ask("Where is the kitchen?")).one

    reply = await chat.say("How long is the kitchen open?", by=chat.add_member("Ben"), reply_to=answer.raw)

    assert (reply.one.text, reply.one.where) == ("Until six.", chat.general)
    assert "On the left." in model.prompt()


@on("slack")
async def test_an_event_that_slack_sends_again_is_answered_once(bot, chat, model):
    await start(bot)
    model.script(Say(gate := Gate(), "On the left."))
    question = chat.send("Where is the kitchen?", mention=True)
    await gate.reached.wait()

    repeats = [chat.fake.transport.send(first.kind, first.payload) for first in question.deliveries]
    await chat.fake.settled()
    assert all(delivery.acknowledged for delivery in question.deliveries + repeats)
    gate.open()
    await chat.settled()

    assert [post.text for post in chat.posts] == ["On the left."]
    assert len(model.requests) == 1


@on("slack")
@pytest.mark.parametrize("mention_first", [False, True])
async def test_a_mention_that_comes_as_two_events_is_answered_once(bot, chat, model, mention_first):
    chat.fake.mention_first = mention_first
    await start(bot)
    model.script("Your disk is full.")

    asked = await chat.ask("What does this log mean?", files={"boot.log": b"no space left"})

    assert len(asked.cause.deliveries) == 2
    assert asked.one.text == "Your disk is full."
    assert "no space left" in model.prompt()


async def test_a_question_asked_while_the_socket_is_cut_is_answered_once(bot, chat, model):
    await start(bot)
    model.script("On the left.")

    (chat.fake.gateway if chat.name == "discord" else chat.fake.transport).drop()

    assert (await chat.ask("Where is the kitchen?")).one.text == "On the left."


@on("slack")
async def test_a_socket_that_stops_answering_pings_turns_health_bad_and_is_replaced(
    bot, chat, model, monkeypatch, caplog
):
    monkeypatch.setitem(SlackGateway.__init__.__kwdefaults__, "ping_interval", 0.5)
    caplog.set_level("INFO", "walkon.service.monitor")
    await start(bot, monitor="127.0.0.1:0")
    monitor = re.search(r"http://127\.0\.0\.1:\d+", caplog.text)[0]

    async def health():
        async with aiohttp.request("GET", f"{monitor}/health") as response:
            return response.status

    await chat.fake.until(lambda: chat.fake.pings >= 2)
    assert (await health(), chat.fake.transport.connections) == (200, 1)

    reconnecting = chat.fake.hold("apps.connections.open")
    chat.fake.transport.silence()
    model.script("On the left.")
    chat.send("Where is the kitchen?", mention=True)
    await chat.fake.until(lambda: len(chat.fake.calls_of("apps.connections.open")) > 1)
    assert await health() == 503

    reconnecting.set()
    await chat.settled()
    assert (await health(), [post.text for post in chat.posts]) == (200, ["On the left."])


async def test_one_process_serves_both_platforms_and_keeps_them_apart(tmp_path, model):
    async with (
        DRIVERS["discord"]() as discord,
        DRIVERS["slack"]() as slack,
        Bot(tmp_path, discord, slack, model=model) as bot,
    ):
        await start(bot)
        model.script(Say(gate := Gate(), "On the left."), "Until six.")
        discord.send("Where is the kitchen?", mention=True)
        await gate.reached.wait()

        slack.send("How long is the office open?", mention=True)
        await slack.until_shown("Until six.")
        gate.open()
        await discord.settled()

        assert [post.text for post in discord.posts + slack.posts] == ["On the left.", "Until six."]
        assert "kitchen" not in model.prompt(1)


@everywhere
async def test_an_unsure_search_suggests_sections(bot, chat):
    await start(bot, persona="it", model=None)

    suggested = (await chat.ask("How much does the VPN cost?")).one

    assert "may help" in suggested.text
    assert VPN in (await chat.click(suggested, "Show passage")).text


@on("discord")
@pytest.mark.parametrize("listen", ["mention", "scene", "trial"])
async def test_a_bot_that_may_not_post_in_a_channel_stays_silent_there(bot, chat, listen):
    denied, staff = ["send_messages", "send_messages_in_threads"], chat.add_channel("staff")
    chat.fake.overwrite(chat.general, chat.fake.bot, deny=denied)
    channels = {"#general": {"listen": listen}}
    await start(bot, persona="it", model=None, channels=channels, staff={"channel": staff.id})

    posts = await chat.ask("How do I reset the VPN?")

    assert [post.where for post in posts] == [staff] * (listen == "trial")
    assert (await chat.ask("I want to kill myself")).at(chat.ana.direct)


@on("discord")
async def test_a_bot_that_may_post_only_in_threads_answers_in_one(bot, chat):
    chat.fake.overwrite(chat.general, chat.fake.bot, deny=["send_messages"])
    await start(bot, persona="it", model=None)

    assert VPN in (await chat.ask("How do I reset the VPN?")).one.text


@on("discord")
async def test_a_follow_up_may_reply_to_the_askers_own_message(bot, chat):
    await start(bot, persona="it", model=None)
    thread = (await chat.ask("best pizza dough?")).one.where
    own = (await chat.say("Where is the colour printer?", thread)).cause

    assert VPN in (await chat.say("How do I reset the VPN?", thread, reply_to=own)).one.text


@on("discord")
async def test_a_refused_message_gives_its_thread_no_title(bot, chat):
    await start(bot, persona="it", model=None)

    refusal = (await chat.ask("fuck you Ben, you worthless piece of shit")).one

    assert refusal.where.name == "Question"


@on("discord")
async def test_a_first_dm_from_the_downtime_is_read_with_the_next_one(bot, chat, caplog):
    caplog.set_level("INFO")
    await start(bot, persona="it", model=None)
    await bot.stop()
    chat.ana.dm("How do I reset the VPN?")
    await bot.resume()
    await eventually(lambda: "Caught up" in caplog.text)

    await chat.dm("Where is the colour printer?")

    await eventually(lambda: any(VPN in post.text for post in chat.posts))
