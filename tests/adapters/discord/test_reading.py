import time
from dataclasses import replace

import pytest

from adapters.discord import platform as platform_module
from bots.chat.inbound import Attachment, Member, Message
from bots.chat.platform import Refused


def at(place, said):
    return Message(id=said.id, place=place, author=Member(id=said.author.id), text=said.text, sent_at=0)


async def test_a_thread_is_opened_once_under_a_title_that_fits(discord, platform, place, channel, ana):
    question = ana.say(channel, "Hi")
    for _ in range(2):
        assert await platform.open_thread(at(place, question), "😀\n" * 80) == replace(
            place, thread=question.id
        )
    assert discord.thread_of(question).name.endswith("😀…")
    discord.overwrite(channel, discord.bot, deny=["create_public_threads"])
    with pytest.raises(Refused, match="permission"):
        await platform.open_thread(at(place, ana.say(channel, "Again")), "")


@pytest.mark.parametrize("forum", [False, True])
@pytest.mark.parametrize(("limit", "expected"), [(1, "O"), (3, "O34"), (5, "O1234"), (50, "O1234")])
async def test_a_thread_is_read_as_its_opening_and_its_latest(
    discord, platform, place, guild, ana, forum, limit, expected
):
    parent = discord.add_channel(guild, forum=forum)
    thread = ana.post(parent, "Title", "O").channel if forum else ana.open_thread(ana.say(parent, "O"))
    *_, question, _ = [ana.say(thread, text) for text in "1234Q5"]
    place = replace(place, channel=parent.id, thread=thread.id)
    read = "".join(m.text for m in await platform.read_thread(at(place, question), limit))
    assert read == ("Title\n\n" if forum else "") + expected


async def test_catching_up_finds_mentions_and_their_authors_roles(discord, platform, place, guild, channel):
    staff = discord.add_role(guild, "Staff")
    bo = discord.add_member(guild, "Bo", roles=[staff])
    old = bo.say(channel, "Old")
    since = (await platform.read_since(place, 0, 1))[0].sent_at
    bo.say(channel, f"{guild.bot_role.mention} help")
    bo.say(channel, "Over the limit")
    (message,) = await platform.read_since(place, since, 1)
    assert message.id != old.id
    assert (message.text, message.mentions_bot) == ("help", True)
    assert staff.id in message.author.roles
    assert await platform.read_since(place, time.time() + 1, 5) == []


async def test_a_download_is_bounded_whatever_size_was_claimed(discord, platform):
    file = Attachment(name="a.txt", url=discord.upload("a.txt", b"x" * 50)["url"], size=1)
    assert await platform.download(file, 50) == b"x" * 50
    with pytest.raises(Refused, match="larger"):
        await platform.download(file, 49)
    discord.uploads.clear()
    with pytest.raises(Refused, match="attach it again"):
        await platform.download(file, 50)


async def test_members_are_found_in_their_own_server_only(discord, platform, guild, ana):
    assert (await platform.member(guild.id, ana.id)).name == "Ana"
    assert (await platform.member(guild.id, guild.owner.id)).is_admin
    assert await platform.member(discord.add_guild("Other").id, ana.id) is None
    assert await platform.member(guild.id, "U0SLACK") is None


async def test_hidden_channels_are_not_listed(discord, platform, place, guild):
    discord.overwrite(discord.add_channel(guild, "secret"), guild.everyone, deny=["view_channel"])
    assert await platform.channels(guild.id) == [place]


async def test_who_can_read_follows_overwrites_private_threads_and_dms(
    discord, platform, place, guild, channel, ana
):
    staff = discord.add_role(guild, "Staff")
    bo = discord.add_member(guild, "Bo", roles=[staff])

    async def readers(place):
        names = [p.name for p in (ana, bo) if await platform.can_read(place, Member(id=p.id))]
        for p in () if place.is_direct else (ana, bo):
            can_read = await platform.access_of(guild.id, Member(id=p.id))
            assert await can_read(place) == (p.name in names)
        return names

    assert await readers(place) == ["Ana", "Bo"]
    assert await readers(replace(place, thread=ana.open_private_thread(channel, "P", discord.bot).id)) == [
        "Ana"
    ]
    assert await readers(await platform.open_direct(guild.id, ana.id)) == ["Ana"]
    discord.overwrite(channel, guild.everyone, deny=["view_channel"])
    for role in (staff, guild.bot_role):
        discord.overwrite(channel, role, allow=["view_channel"])
    assert await readers(place) == ["Bo"]


async def test_typing_shows_for_a_slow_answer_and_never_raises(
    discord, platform, place, channel, ana, monkeypatch
):
    monkeypatch.setattr(platform_module, "TYPING_AFTER", 0)
    question = at(place, ana.say(channel, "Hi"))
    async with platform.working(place, question):
        await discord.until(lambda: channel.typing)
    discord.overwrite(channel, discord.bot, deny=["send_messages"])
    async with platform.working(place, question):
        await discord.until(lambda: discord.calls[-1].status == 403)
    assert channel.typing == 1


async def test_links_go_both_ways(platform, place):
    assert platform.parse_link(platform.link(replace(place, thread="7"), "9")) == ("7", "9")
    assert platform.parse_link("<https://ptb.discord.com/channels/@me/1/2>") == ("1", "2")
    assert platform.parse_link("https://example.com/channels/1/2/3") is None
