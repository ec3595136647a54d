"""Whether all who read one channel can read another, against the fake's own reckoning for each member."""

import itertools
import random

import pytest

from adapters.discord import DiscordSettings
from adapters.discord.platform import DiscordPlatform
from bots.chat.inbound import Place
from tests.fakes.discord.server import FakeDiscord

READING = ("view_channel", "read_message_history")


@pytest.fixture
async def server():
    async with FakeDiscord(validate=False) as fake:
        platform = await DiscordPlatform.connect(fake.token, DiscordSettings(api_url=fake.api_url))
        yield fake, platform, fake.add_guild()
        await platform.close()


async def all_can_read(platform, here, there):
    place = Place(platform="discord", workspace=here.guild.id, channel=here.id)
    return await platform.all_can_read(place, there.id)


async def test_it_never_says_yes_where_a_member_would_be_left_out(server):
    fake, platform, guild = server
    roles = [fake.add_role(guild, name) for name in ("A", "B")]
    held = [each for count in range(3) for each in itertools.combinations(roles, count)]
    members = [fake.add_member(guild, "M", roles=each) for each in held for _ in range(2)]
    here, there = fake.add_channel(guild, "here"), fake.add_channel(guild, "there")
    chance, said_yes = random.Random(7), 0
    for _ in range(300):
        for channel in (here, there):
            channel.overwrites.clear()
            for who in (guild.everyone, *roles, members[0], members[2]):
                if chance.random() < 0.3:
                    rights = chance.choice([READING[:1], READING[:1], READING[1:], READING])
                    fake.overwrite(channel, who, **{chance.choice(["allow", "deny"]): rights})
        if await all_can_read(platform, here, there):
            said_yes += 1
            seeing = [each for each in members if here.allows(each, "view_channel")]
            assert all(there.allows(each, "read_message_history") for each in seeing), (
                here.overwrites,
                there.overwrites,
            )
    assert said_yes > 50


async def test_channels_behind_the_same_role_share_their_threads(server):
    fake, platform, guild = server
    verified, muted = fake.add_role(guild, "Verified"), fake.add_role(guild, "Muted")
    gated = [fake.add_channel(guild, name) for name in ("help", "general")]
    for channel in gated:
        fake.overwrite(channel, guild.everyone, deny=["view_channel"])
        fake.overwrite(channel, verified, allow=READING)
    fake.overwrite(gated[0], muted, deny=["send_messages"])

    assert await all_can_read(platform, gated[1], gated[0])
    assert not await all_can_read(platform, fake.add_channel(guild, "welcome"), gated[0])


async def test_an_age_restricted_channels_threads_stay_in_such_channels(server):
    fake, platform, guild = server
    general, late, later = (fake.add_channel(guild, name) for name in ("general", "late", "later"))
    late.nsfw = later.nsfw = True

    assert not await all_can_read(platform, general, late)
    assert await all_can_read(platform, later, late)
