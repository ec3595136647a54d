import asyncio
import logging
from dataclasses import replace

import pytest

from adapters.discord import client, listener
from adapters.discord.gateway import DiscordGateway
from bots.chat.inbound import Member, Message
from bots.chat.outbound import Post, Speaker
from bots.chat.platform import Envelope, SetupError


async def test_a_mention_arrives_as_a_plain_message(discord, core, guild, channel, place):
    staff = discord.add_role(guild, "Staff")
    bo = discord.add_member(guild, "Bo", roles=[staff])
    said = bo.ask(channel, "is the VPN down?")
    message = await core.got(said)
    assert message == Message(
        id=said.id,
        place=place,
        author=Member(id=bo.id, name="Bo", roles=tuple(message.author.roles)),
        text="is the VPN down?",
        sent_at=message.sent_at,
        mentions_bot=True,
    )
    assert set(message.author.roles) == {role.id for role in guild.members[bo]}


async def test_mentions_become_names_and_the_bots_role_counts_as_the_bot(discord, core, guild, channel, ana):
    staff = discord.add_role(guild, "Staff")
    text = (
        f"{guild.bot_role.mention} ask {guild.owner.mention} or {staff.mention} in <#{channel.id}> <:ok:123>"
    )
    message = await core.got(ana.say(channel, text))
    assert message.text == "ask @Owner or @Staff in #help :ok:"
    assert message.mentions_bot and message.mentions_others
    assert not (await core.got(ana.say(channel, "@everyone lunch"))).mentions_bot


async def test_admins_are_the_owner_and_those_who_manage_the_server(discord, core, guild, channel, ana):
    people = [ana, guild.owner, discord.add_member(guild, "Max", admin=True)]
    assert [(await core.got(p.say(channel, "Hi"))).author.is_admin for p in people] == [False, True, True]


async def test_bots_and_our_own_personas_are_marked(discord, core, platform, guild, channel, place, ana):
    post = Post(text="Hello.", speaker=Speaker(persona="it", name="Ida"))
    await platform.send(Envelope(place=place, key="k"), post)
    assert (await core.got(discord.shown[0])).from_bot
    assert (await core.got(discord.add_member(guild, "Echo", bot=True).ask(channel, "Hi"))).from_bot
    reply = await core.got(ana.reply(discord.shown[0], "Thanks"))
    assert (reply.reply_to, reply.from_bot, reply.mentions_others) == (discord.shown[0].id, False, False)


async def test_threads_and_forum_posts_belong_to_their_parent(discord, core, guild, channel, place, ana):
    thread = ana.open_thread(ana.say(channel, "Opening"))
    assert (await core.got(ana.say(thread, "More"))).place == replace(place, thread=thread.id)
    forum = discord.add_channel(guild, "ideas", forum=True)
    post = await core.got(ana.post(forum, "Title", "Body"))
    assert post.place == replace(place, channel=forum.id, channel_name="ideas", thread=post.id)


async def test_a_dm_has_no_workspace(core, ana):
    place = (await core.got(ana.dm("Hi"))).place
    assert (place.workspace, place.channel, place.is_direct) == ("", ana.direct.id, True)


async def test_notices_are_not_messages(core, channel, ana):
    ana.say(channel, "", type=6)
    await core.got(ana.say(channel, "Real"))
    assert [message.text for message in core.messages] == ["Real"]


async def test_a_channel_keeps_its_order_while_the_core_fails(discord, core, channel, ana):
    core.failures = 2
    first, second = ana.say(channel, "1"), ana.say(channel, "2")
    discord.delete(first)
    await discord.until(lambda: core.deletions)
    assert [getattr(event, "id", event) for event in core.events[1:]] == [
        first.id,
        second.id,
        (channel.id, first.id),
    ]


async def test_a_message_that_cannot_be_stored_is_given_up(core, channel, ana, monkeypatch, caplog):
    monkeypatch.setattr(listener, "RETRY_FOR", 0)
    core.failures = 1
    ana.say(channel, "Lost")
    await core.got(ana.say(channel, "Next"))
    assert [message.text for message in core.messages] == ["Next"]
    assert "Gave up" in caplog.text


async def test_bulk_deletions_in_an_archived_thread_name_the_parent(discord, core, channel, ana):
    thread = ana.open_thread(ana.say(channel, "Opening"))
    said = [ana.say(thread, "1"), ana.say(thread, "2")]
    discord.archive(thread)
    discord.delete(*said)
    await discord.until(lambda: len(core.deletions) == 2)
    assert core.deletions == [(channel.id, message.id) for message in said]


async def test_the_core_hears_of_a_server_before_its_messages(discord, core, guild):
    other = discord.add_guild("Other")
    message = await core.got(other.owner.say(discord.add_channel(other), "Hi"))
    assert core.events == [
        ("discord", {guild.id: "Acme"}),
        ("discord", {guild.id: "Acme", other.id: "Other"}),
        message,
    ]


async def test_a_shard_gets_its_own_servers_but_names_them_all(
    discord, serving, recorder, guild, channel, ana
):
    ours = (int(guild.id) >> 22) % 2
    while (int((other := discord.add_guild("Other")).id) >> 22) % 2 == ours:
        del discord.guilds[other.id]
    elsewhere = discord.add_channel(other)
    async with serving(shards=([ours], 2)):
        other.owner.say(elsewhere, "Not ours")
        await recorder.got(ana.say(channel, "Ours"))
    assert recorder.events == [("discord", {guild.id: "Acme", other.id: "Other"}), *recorder.messages]
    assert [message.text for message in recorder.messages] == ["Ours"]


@pytest.mark.parametrize("mishap", ["drop", "ask_to_reconnect"])
async def test_nothing_is_missed_across_a_reconnection(discord, core, channel, ana, mishap):
    getattr(discord.gateway, mishap)()
    await core.got(ana.say(channel, "Meanwhile"))
    assert (discord.gateway.logins, discord.gateway.resumes, len(core.messages)) == (1, 1, 1)


async def test_a_fresh_login_is_announced_to_the_core(discord, core, channel, ana, monkeypatch):
    async def at_once(*_, **__):
        """The library waits five seconds between logins."""

    monkeypatch.setattr(client.Client, "before_identify_hook", at_once)
    discord.gateway.forget_sessions()
    discord.gateway.drop()
    await discord.until(lambda: len(core.events) == 2)
    message = await core.got(ana.say(channel, "Hi"))
    assert core.events == [core.events[0], core.events[0], message]


async def test_health_follows_a_socket_that_goes_silent(discord, serving, recorder, channel, ana):
    discord.gateway.heartbeat_interval = 0.05
    async with serving() as gateway:
        assert gateway.healthy
        discord.gateway.go_silent()
        said = ana.say(channel, "Anyone?")
        watch = gateway._listener.client._get_websocket(shard_id=0)._keep_alive
        assert watch.heartbeat_timeout == client.SILENCE_LIMIT
        watch.heartbeat_timeout = 0
        while gateway.healthy:
            await asyncio.sleep(0)
        await recorder.got(said)
        await recorder.got(ana.say(channel, "Back"))
        assert gateway.healthy
    assert not gateway.healthy


async def test_delivery_outlives_the_gateway_and_the_log_is_quiet(discord, serving, platform, place, caplog):
    caplog.set_level(logging.INFO)
    async with serving():
        await discord.until_ready()
    await platform.send(Envelope(place=place, key="k"), Post(text="Still here"))
    assert discord.shown[0].text == "Still here"
    assert caplog.records == []


async def test_an_outage_at_the_start_is_waited_out(discord, serving, monkeypatch):
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda self: 0)
    discord.fail("get_gateway", 503)
    async with serving() as gateway:
        assert gateway.healthy


async def test_the_last_logins_of_the_day_are_not_spent(discord, platform, recorder, caplog):
    discord.gateway.logins_left = 3
    task = asyncio.create_task(DiscordGateway(platform).serve(recorder))
    while "logins" not in caplog.text:
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert discord.gateway.logins == 0


async def test_a_missing_intent_names_the_switch(discord, platform, recorder):
    discord.message_content_intent = False
    with pytest.raises(SetupError, match="Message Content"):
        await DiscordGateway(platform).serve(recorder)


async def test_a_token_that_is_reset_names_the_setting(discord, platform, recorder):
    task = asyncio.create_task(DiscordGateway(platform).serve(recorder))
    await discord.until_ready()
    await discord.gateway.close_with(4004)
    with pytest.raises(SetupError, match="DISCORD_TOKEN"):
        await task
