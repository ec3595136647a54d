import asyncio
import logging

import pytest
from aiohttp.test_utils import unused_port

from bots.chat.inbound import Member, Place
from bots.chat.outbound import Post, Speaker
from tests.fakes.slack.rules import CALLS_PER_MINUTE


@pytest.mark.parametrize("mention_first", [True, False])
async def test_both_copies_of_a_mention_make_one_whole_message(
    slack, core, ann, channel, mention_first, monkeypatch
):
    monkeypatch.setattr("adapters.slack.events._TWIN_SECONDS", 90)
    slack.mention_first = mention_first
    group = slack.workspace.add_group(ann)
    said = ann.mention(channel, "is 1 < 2?", files={"log.txt": b"oops"})
    await slack.settled()
    [first] = core.messages
    assert (first.id, first.text, first.mentions_bot, first.mentions_others) == (
        said.ts,
        "is 1 < 2?",
        True,
        False,
    )
    assert first.author == Member(id=ann.id, name="Ann", roles=(group,))
    assert first.place == Place(
        platform="slack", workspace=slack.workspace.id, channel=channel.id, channel_name="it-help"
    )
    assert [attachment.name for attachment in first.attachments] == ["log.txt"]
    assert len(slack.calls_of("users.info")) == len(slack.calls_of("conversations.info")) == 1


async def test_a_mention_with_no_message_copy_still_arrives(slack, core, ann):
    slack.workspace.scopes.remove("groups:history")
    ann.mention(slack.workspace.add_channel("board", private=True), "hello")
    await slack.settled()
    assert [message.text for message in core.messages] == ["hello"]


async def test_threads_dms_and_mentions_of_others(slack, core, ann, channel):
    bob = slack.workspace.add_member("Bob")
    root = ann.say(channel, "hello")
    ann.reply(root, f"ask <@{bob.id}> in <#{channel.id}|>", markup=True)
    await slack.settled()
    ann.dm("psst")
    await slack.settled()
    _, reply, direct = core.messages
    assert (reply.place.thread, reply.text, reply.mentions_others) == (root.ts, "ask @Bob in #it-help", True)
    assert (direct.place.is_direct, direct.place.workspace) == (True, slack.workspace.id)


async def test_a_message_is_acknowledged_only_once_it_is_stored(slack, core, ann, channel):
    core.free.clear()
    said = ann.say(channel, "hello")
    await slack.until(lambda: core.messages)
    barrier = ann.command(channel, "/walkon help")
    await slack.until(lambda: barrier.delivery.acknowledged)
    assert not said.acknowledged
    core.free.set()
    await slack.until(lambda: said.acknowledged)


async def test_a_message_that_could_not_be_stored_comes_again(slack, core, ann, channel, caplog):
    caplog.set_level(logging.DEBUG)
    slack.ack_seconds, core.failures = 0.3, 1
    said = ann.say(channel, "my words")
    await slack.until(lambda: core.messages)
    assert said.deliveries[0].attempts > 1
    assert "Slack will send it again" in caplog.text
    assert "my words" not in caplog.text
    assert slack.workspace.token not in caplog.text


async def test_a_slow_look_up_keeps_its_channel_in_order_and_holds_up_no_other(slack, core, ann, channel):
    bob, other = slack.workspace.add_member("Bob"), slack.workspace.add_channel("random")
    release = slack.hold("users.info")
    ann.say(channel, "first")
    await slack.until(lambda: slack.calls_of("users.info"))
    bob.say(channel, "second")
    bob.say(other, "elsewhere")
    await slack.until(lambda: core.messages)
    release.set()
    await slack.settled()
    assert [message.text for message in core.messages] == ["elsewhere", "first", "second"]


async def test_edits_with_no_mention_and_own_posts_are_no_messages_and_bots_are_flagged(
    slack, core, platform, envelope, ann, question
):
    await slack.settled()
    core.messages.clear()
    ann.edit(question, "changed")
    await platform.send(envelope, Post(text="Hi", speaker=Speaker(persona="it", name="Ida")))
    await platform.edit(await platform.send(envelope, Post(text="Hi")), Post(text="Ho"))
    slack.workspace.add_member("Echo", bot=True).say(question.channel, "beep")
    await slack.settled()
    assert [(message.text, message.from_bot) for message in core.messages] == [("beep", True)]


async def test_deletions_arrive_also_for_a_threads_opening_post(slack, core, ann, channel):
    root = ann.say(channel, "one")
    reply = ann.reply(root, "two")
    ann.delete(root)
    ann.delete(reply)
    await slack.settled()
    assert core.deletions == [(channel.id, root.ts), (channel.id, reply.ts)]


@pytest.mark.parametrize(
    ("traits", "flags"),
    [
        ({"admin": True}, (True, False, False)),
        ({"guest": True}, (False, True, False)),
        ({"admin": True, "outsider": True}, (False, False, True)),
    ],
)
async def test_admins_guests_and_outsiders_are_flagged(slack, core, traits, flags):
    slack.workspace.add_member("Sam", **traits).say(slack.workspace.add_channel("deal", shared=True), "hi")
    await slack.settled()
    [message] = core.messages
    assert (message.author.is_admin, message.author.is_guest, message.author.is_outsider) == flags
    assert (message.place.is_shared, message.place.workspace) == (True, slack.workspace.id)


async def test_a_channel_counts_as_shared_from_its_next_message(slack, core, ann, channel):
    for channel.shared in (False, True):
        ann.say(channel, "hi")
        await slack.settled()
    assert [message.place.is_shared for message in core.messages] == [False, True]


async def test_a_refused_look_up_is_not_read_in_the_members_favour(slack, core, ann, channel):
    ann.admin = True
    slack.fail("users.info", error="access_denied", times=9)
    slack.fail("conversations.info", error="access_denied", times=9)
    ann.say(channel, "hi")
    await slack.settled()
    [message] = core.messages
    assert (message.author.is_admin, message.author.is_outsider, message.place.is_shared) == (
        False,
        True,
        True,
    )


async def test_a_look_up_that_fails_for_a_moment_loses_nothing(slack, core, ann, channel):
    slack.fail("users.info", status=503)
    ann.say(channel, "hi")
    await slack.settled()
    assert [message.author.is_outsider for message in core.messages] == [False]


async def test_each_workspace_is_served_under_its_own_token(slack, serve):
    globex = slack.add_workspace("Globex")
    _, core = await serve()
    late = slack.add_workspace("Initech")
    for workspace in (globex, late):
        workspace.add_member("Gil").dm("hi")
    await slack.settled()
    assert core.workspaces == {slack.workspace.id: "Acme", globex.id: "Globex"}
    assert [(message.place.workspace, message.author.name) for message in core.messages] == [
        (globex.id, "Gil")
    ]


async def test_a_silent_socket_turns_unhealthy_and_is_replaced(slack, serve, ann, channel):
    gateway, core = await serve(ping_interval=0.2)
    release = slack.hold("apps.connections.open")
    slack.transport.silence()
    ann.say(channel, "anyone?")
    await slack.until(lambda: len(slack.calls_of("apps.connections.open")) > 1)
    assert not gateway.healthy
    release.set()
    await slack.until(lambda: core.messages)
    assert core.messages[0].text == "anyone?"


async def test_an_idle_socket_is_left_alone(slack, serve):
    gateway, _ = await serve(ping_interval=0.5)
    # A machine that stalls misses a pong, which rightly costs the socket. A fault would cost every one.
    for _ in range(3):
        sockets, enough = max(slack.transport.connections, 1), slack.pings + 4
        await slack.until(lambda enough=enough: slack.pings >= enough)
        if gateway.healthy and slack.transport.connections == sockets:
            break
    assert gateway.healthy
    assert slack.transport.connections == sockets


async def test_a_socket_that_is_cut_or_refreshed_is_replaced(slack, core, ann, channel):
    slack.fail("apps.connections.open", status=503)
    slack.transport.drop()
    ann.say(channel, "one")
    await slack.settled()
    await slack.transport.refresh()
    await slack.until(lambda: slack.transport.connections == 3)
    ann.say(channel, "two")
    await slack.settled()
    assert [message.text for message in core.messages] == ["one", "two"]
    await slack.until(lambda: core.logins == 3)


async def test_signed_http_takes_only_what_slack_signed(slack, serve, ann, channel):
    address = f"127.0.0.1:{unused_port()}"
    slack.request_url, slack.retry_seconds = f"http://{address}/slack/events", (0,)
    _, core = await serve(http=address)
    core.response, core.failures = (Post(text="Hello"),), 1
    ann.say(channel, "signed")
    response, _ = await asyncio.gather(ann.command(channel, "/walkon help").response(), slack.settled())
    slack.signing_secret = "another"
    unsigned = ann.say(channel, "wrongly signed")
    await slack.settled()
    assert (response.text, [message.text for message in core.messages]) == ("Hello", ["signed"])
    assert unsigned.deliveries[0].failed


async def test_messages_in_more_channels_than_slack_describes_in_a_minute_arrive_at_once(slack, core, ann):
    slack.rate_limits = True
    channels = [
        slack.workspace.add_channel(f"room-{number}")
        for number in range(CALLS_PER_MINUTE["conversations.info"] + 10)
    ]
    for channel in channels:
        ann.say(channel, "hello")
    await slack.settled()
    assert {message.place.channel_name for message in core.messages} == {each.name for each in channels}


async def test_an_event_leaves_our_own_log_lines_on(slack, core, ann, channel, caplog):
    caplog.set_level(logging.INFO, logger="walkon")
    ann.say(channel, "hello")
    await slack.settled()
    assert logging.getLogger("walkon.folder.progress").isEnabledFor(logging.INFO)
