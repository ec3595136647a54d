"""Whom the bot serves: its documents reach no stranger, by any way in."""

import pytest

from tests.contract.cast import VPN, start
from tests.drivers.fixtures import on
from tests.processes import eventually

QUESTION = "How do I reset the VPN?"
NOT_SERVED = "I only answer members"


async def assert_not_served(chat, channel, stranger):
    assert await chat.ask(QUESTION, channel, by=stranger) == []
    assert NOT_SERVED in (await chat.dm(QUESTION, by=stranger)).one.text
    assert NOT_SERVED in (await chat.command("/walkon ask", channel, by=stranger, question=QUESTION)).text
    assert NOT_SERVED in (await chat.command("/walkon-admin bind", channel, by=stranger, persona="it")).text


async def test_a_workspace_that_adds_the_bot_later_is_not_served(bot, chat):
    await start(bot, persona="it", model=None)
    if chat.name == "slack":  # Its token has to be added to .env.
        await bot.stop()
    other = chat.add_workspace("Strangers")
    lobby, stranger = chat.add_channel("lobby", other), chat.add_member("Mal", other, admin=True)
    if chat.name == "slack":
        await start(bot, persona="it", model=None)

    assert await chat.ask(QUESTION, lobby, by=stranger) == []
    await chat.dm(QUESTION, by=stranger)
    assert NOT_SERVED in (await chat.command("/walkon ask", lobby, by=stranger, question=QUESTION)).text
    assert not any(VPN in post.text for post in chat.posts)

    await bot.restart()
    assert await chat.ask(QUESTION, lobby, by=stranger) == []
    assert VPN in (await chat.ask(QUESTION)).one.text


@on("discord")
async def test_a_server_that_the_settings_leave_out_is_not_served(bot, chat):
    other = chat.add_workspace("Strangers")
    lobby, stranger = chat.add_channel("lobby", other), chat.add_member("Mal", other, admin=True)
    await start(bot, persona="it", model=None, workspaces=[chat.workspace.id])

    await assert_not_served(chat, lobby, stranger)
    assert NOT_SERVED in (await chat.dm(QUESTION, by=chat.fake.add_person("Nobody"))).one.text

    chat.add_member(chat.ana, other)
    assert VPN in (await chat.dm(QUESTION)).one.text


@on("discord")
async def test_a_dm_from_a_member_of_several_servers_asks_once_which(bot, chat):
    chat.add_member(chat.ana, chat.add_workspace("Hobby"))
    await start(bot, persona="it", model=None)

    choice = (await chat.dm(QUESTION)).one
    assert set(choice.buttons) == {"Acme", "Hobby"}
    answer = (await chat.click(choice, "Hobby")).one
    assert VPN in answer.text
    assert VPN in (await chat.click(answer, "Show passage")).one.text

    await bot.restart()
    assert (await chat.dm("ping")).one.text == "Pong from IT."


async def attended(bot, chat):
    return {each.name for each in await bot.core.directory.attended(chat.name)}


@on("discord")
async def test_the_bot_knows_that_it_was_kicked_from_a_server(bot, chat):
    hobby = chat.add_workspace("Hobby")
    await start(bot, persona="it", model=None)
    assert await attended(bot, chat) == {"Acme", "Hobby"}

    chat.fake.remove_guild(hobby)
    await bot.until_done({("only_in", frozenset([chat.workspace.id]))})

    assert await attended(bot, chat) == {"Acme"}


async def test_the_bot_knows_what_it_left_while_it_was_down(bot, chat):
    await start(bot, persona="it", model=None, workspaces=[chat.workspace.id, "1234567"])
    await bot.core.directory.enrol(chat.name, {"1234567": "Gone"})
    assert "Gone" in await attended(bot, chat)

    await bot.restart()

    assert await attended(bot, chat) == {"Acme"}


@on("slack")
@pytest.mark.parametrize("kind", ["guest", "outsider"])
async def test_slack_guests_and_outsiders_are_served_only_where_allowed(bot, chat, kind):
    visitor = chat.add_member("Vic", **{kind: True})
    await start(bot, persona="it", model=None)
    await assert_not_served(chat, chat.general, visitor)
    answer = (await chat.ask(QUESTION)).one
    assert NOT_SERVED in (await chat.click(answer, "Show passage", by=visitor)).one.text

    await bot.stop()
    await start(bot, persona="it", model=None, slack={f"allow_{kind}s": True})

    assert VPN in (await chat.ask(QUESTION, by=visitor)).one.text
    assert VPN in (await chat.dm(QUESTION, by=visitor)).one.text


@on("slack")
async def test_a_shared_channel_is_served_only_where_allowed(bot, chat):
    shared, outsider = chat.add_channel("partners", shared=True), chat.add_member("Vic", outsider=True)
    await start(bot, persona="it", model=None)
    assert await chat.ask(QUESTION, shared) == []

    await bot.stop()
    await start(bot, persona="it", model=None, slack={"allow_shared_channels": True})

    assert VPN in (await chat.ask(QUESTION, shared)).one.text
    assert await chat.ask(QUESTION, shared, by=outsider) == []


@on("discord")
async def test_joins_and_leavings_count_before_discords_list_shows_them(bot, chat, monkeypatch):
    hobby = chat.add_workspace("Hobby")
    await start(bot, persona="it", model=None)
    listed = await bot.core.platforms["discord"].workspaces()

    async def lagging():
        return dict(listed)

    monkeypatch.setattr(bot.core.platforms["discord"], "workspaces", lagging)
    joined = [chat.add_workspace(name).id for name in ("Chess", "Choir")]
    chat.fake.remove_guild(hobby)
    await bot.until_done({("only_in", frozenset([chat.workspace.id, *joined]))})

    assert await attended(bot, chat) == {"Acme"}


@on("discord")
async def test_a_message_that_is_handled_after_a_kick_does_not_bring_the_server_back(bot, chat):
    hobby = chat.add_workspace("Hobby")
    lobby, member = chat.add_channel("lobby", hobby), chat.add_member("Mal", hobby)
    await start(bot, persona="it", model=None)
    client = bot.core.platforms["discord"].client
    bot.anew("connected", "discord")

    # The first message waits for the database, and the second for the first.
    async with bot.core.database.write():
        for text in ("Anyone here?", "Bye, then."):
            member.ask(lobby, text)
        chat.fake.remove_guild(hobby)
        await eventually(lambda: client.get_guild(int(hobby.id)) is None)
    await bot.until_done({("connected", "discord")})

    assert await attended(bot, chat) == {"Acme"}
