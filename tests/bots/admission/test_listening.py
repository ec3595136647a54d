import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest

from tests.harness import companion, helpdesk, member

ERROR = "What does error E4012 mean?"


async def test_a_mention_is_answered_once_in_a_new_thread(start_bot):
    bot = await start_bot(helpdesk())

    post = await bot.ask(ERROR)

    assert post.place.thread == bot.last.id
    assert await bot.posts_after(bot.receiver.receive(bot.last)) == []


@pytest.mark.parametrize("facts", [{"mention": False}, {"from_bot": True}])
async def test_other_messages_are_ignored_and_their_text_is_not_stored(start_bot, facts):
    bot = await start_bot(helpdesk())

    assert await bot.say("Is the zeppelin hangar open?", **facts) == []
    assert b"zeppelin" not in bot.stored_bytes()


async def test_follow_ups_need_no_mention_until_another_person_joins(start_bot):
    bot = await start_bot(helpdesk())
    thread = (await bot.ask(ERROR)).place

    assert len(await bot.say(ERROR, place=thread, mention=False)) == 1
    assert await bot.say(ERROR, place=thread, mention=False, mentions_others=True) == []
    assert await bot.say("Same here", by="bob", place=thread, mention=False) == []
    assert await bot.say(ERROR, place=thread, mention=False) == []
    assert len(await bot.say(ERROR, place=thread)) == 1


async def test_a_reply_to_the_bot_continues_that_conversation_inline(start_bot, model):
    bot = await start_bot(helpdesk(model, reply="inline"))
    model.script("It has expired [1].", "In the portal [1].")
    post = await bot.ask(ERROR)

    answer = await bot.ask("Where do I renew the VPN certificate?", by="bob", mention=False, reply_to=post.id)

    assert (post.place.thread, answer.place.thread) == (None, None)
    assert "It has expired." in model.prompt(1)


@pytest.mark.parametrize(
    ("listen", "text", "mention", "replies"),
    [
        ("all", ERROR, False, 1),
        ("all", "VPN shows error E4012", False, 1),
        ("all", "thanks everyone, have a nice weekend", False, 0),
        ("off", ERROR, True, 0),
    ],
)
async def test_listen_modes(start_bot, listen, text, mention, replies):
    bot = await start_bot(helpdesk(channels={"#general": {"listen": listen}}))

    assert len(await bot.say(text, mention=mention)) == replies


async def test_a_thread_takes_its_parents_persona(start_bot):
    bot = await start_bot(helpdesk(default_persona="it", channels={"C2": "hr"}) | {"personas/hr.yaml": ""})

    assert (await bot.ask("hello", place=bot.place("C2", thread="t1"))).persona == "hr"


async def test_a_workspace_joined_later_is_not_served_even_after_a_restart(start_bot):
    bot = await start_bot(helpdesk())
    await bot.receiver.connected("memory", {"W1": "Acme", "W2": "Stranger"})
    await bot.restart()

    assert await bot.say(ERROR, place=bot.place("C9", workspace="W2")) == []


@pytest.mark.parametrize(
    ("author", "place", "setting"),
    [
        ({"is_guest": True}, {}, "allow_guests"),
        ({"is_outsider": True}, {}, "allow_outsiders"),
        ({}, {"is_shared": True}, "allow_shared_channels"),
    ],
)
@pytest.mark.parametrize("allowed", [False, True])
async def test_outsiders_are_served_only_where_allowed(start_bot, author, place, setting, allowed):
    bot = await start_bot(helpdesk(slack={setting: allowed}))
    bot.core.platforms["slack"] = bot.platform
    where = replace(bot.place(**place), platform="slack")

    assert len(await bot.say(ERROR, by=member("ann", **author), place=where)) == allowed


async def test_a_dm_from_someone_in_no_served_workspace_is_refused(start_bot):
    bot = await start_bot(helpdesk())

    assert "only answer members" in (await bot.dm(ERROR, workspace="")).text


async def test_a_dm_from_someone_in_several_workspaces_asks_once(start_bot):
    bot = await start_bot(helpdesk(workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    bot.platform.members = {(workspace, "ann"): member("ann") for workspace in ("W1", "W2")}

    question = await bot.dm(ERROR, workspace="")
    _, [answer] = await bot.click(question, "Other")

    assert "expired" in answer.text
    assert "expired" in (await bot.dm(ERROR, workspace="")).text


async def test_a_private_answer_continues_by_dm_in_the_workspace_that_it_came_from(start_bot, model):
    bot = await start_bot(companion(model, persona={"private": True}, workspaces=["W1", "W2"]))
    await bot.receiver.connected("memory", {"W2": "Other"})
    bot.platform.members = {(workspace, "ann"): member("ann") for workspace in ("W1", "W2")}
    model.script("Full-time or part-time?", "Then 20 days.")
    await bot.say("How much leave do I get?", place=bot.place("C9", workspace="W2"))

    assert (await bot.dm("full-time", workspace="")).text == "Then 20 days."
    assert "Full-time or part-time?" in model.prompt(1)


async def test_the_rate_limit_is_for_each_member_and_spares_chatter(start_bot):
    bot = await start_bot(
        helpdesk(limits={"messages_per_user_per_minute": 2}, channels={"C1": {"listen": "all"}})
    )
    for _ in range(3):
        await bot.say("haha nice", mention=False)

    texts = [(await bot.ask(ERROR, by=name)).text for name in ("ann", "ann", "ann", "bob")]

    assert ["expired" in text for text in texts] == [True, True, False, True]


async def test_a_bare_mention_answers_the_message_before_it_and_keeps_no_copy(start_bot):
    bot = await start_bot(helpdesk())
    opening = bot.message(f"{ERROR} Zeppelin\0\ud83d", by="bob", mention=False)

    post = await bot.ask("", place=bot.place(thread=opening.id))
    await bot.receiver.deleted(opening.place, opening.id)

    assert "expired" in post.text
    with closing(sqlite3.connect(bot.path / ".walkon/walkon.db")) as database:
        assert "Zeppelin" not in "".join(database.iterdump())


async def test_a_thread_is_read_though_the_first_mention_in_it_was_refused(start_bot, model):
    bot = await start_bot(helpdesk(model, limits={"stale_minutes": 1}))
    model.script("It has expired [1].")
    opening = bot.message("My laptop is called Juniper.", by="bob", mention=False, sent_at=time.time() - 200)
    thread = bot.place(thread=opening.id)

    await bot.ask(ERROR, place=thread, sent_at=time.time() - 100)
    await bot.ask(ERROR, place=thread)

    assert "Juniper" in model.prompt()


async def test_a_reply_to_a_staff_notice_never_continues_what_was_asked_in_private(start_bot, model):
    bot = await start_bot(companion(model, staff={"channel": "STAFF"}, safety={"banned": ["globex"]}))
    model.script("Noted.", "Try Globex.", "A filter did that.")
    staff = bot.place("STAFF")
    await bot.command("/walkon ask My manager is called Juniper.", by="ann", place=staff)
    [notice] = await bot.posts_after(bot.command("/walkon ask What should I use?", by="ann", place=staff))

    await bot.ask("Why was that withheld?", by="bob", place=staff, mention=False, reply_to=notice.id)

    assert "Juniper" not in model.prompt(2)


async def test_messages_that_are_caught_up_together_are_not_rate_limited(start_bot):
    bot = await start_bot(helpdesk(limits={"messages_per_user_per_minute": 1}))

    posts = [await bot.ask(ERROR, sent_at=time.time() - minutes * 60) for minutes in (9, 6, 3)]

    assert all("expired" in post.text for post in posts)


@pytest.fixture
async def in_many(start_bot):
    """A bot in 100 workspaces, which notes those that it asks about a member."""
    names = {f"S{number}": f"Server {number}" for number in range(100)}
    bot = await start_bot(helpdesk(workspaces=list(names), limits={"messages_per_user_per_minute": 0}))
    await bot.receiver.connected("memory", names)
    bot.platform.members = {(workspace, "ann"): member("ann") for workspace in names}
    bot.asked_in, look_up = [], bot.platform.member
    bot.platform.member = lambda workspace, who: bot.asked_in.append(workspace) or look_up(workspace, who)
    return bot


async def test_among_many_workspaces_a_strangers_dm_costs_no_request(in_many):
    direct = in_many.place("Dzed", workspace="", is_direct=True)

    reply = await in_many.dm(ERROR, by="zed", workspace="")
    [response] = await in_many.command("/walkon cast", by="zed", place=direct)

    assert "Ask me something there first" in reply.text
    assert response.text == reply.text
    assert in_many.asked_in == []


async def test_among_many_workspaces_a_dm_belongs_to_the_one_where_its_author_asked(in_many):
    await in_many.say(ERROR, place=in_many.place(workspace="S77"))

    answer = await in_many.dm(ERROR, workspace="")

    assert "expired" in answer.text
    assert in_many.asked_in == ["S77"]


async def test_a_member_of_very_many_workspaces_chooses_among_the_latest(in_many, monkeypatch):
    monkeypatch.setattr("bots.admission.dm_workspace.MOST_ASKED", 2)
    for workspace in ("S5", "S9", "S1"):
        await in_many.say(ERROR, place=in_many.place(f"C{workspace}", workspace=workspace))

    assert (await in_many.dm(ERROR, workspace="")).labels == ["Server 1", "Server 9"]


async def test_where_the_bot_may_not_post_it_answers_only_in_a_new_thread(start_bot):
    bot = await start_bot(helpdesk(channels={"C2": {"reply": "inline"}}))
    question = "What does error E4012 mean?"

    assert (await bot.ask(question, allows_reply=False)).place.thread
    assert await bot.say(question, place=bot.place("C2"), allows_reply=False) == []
