from urllib.parse import parse_qs, urlsplit

import pytest

from adapters.discord import DiscordSettings
from adapters.discord.platform import DiscordPlatform
from bots.chat.platform import SetupError, Unavailable
from tests.fakes.discord.world import BOT_RIGHTS, bits


def faults(findings):
    return [finding.subject for finding in findings if not finding.ok]


@pytest.mark.parametrize("token", ["wrong", "", "two\nlines"])
async def test_a_wrong_token_names_the_setting(discord, token):
    with pytest.raises(SetupError, match="DISCORD_TOKEN"):
        await DiscordPlatform.connect(token, DiscordSettings(api_url=discord.api_url))


async def test_an_address_that_is_not_discord_names_the_setting(discord):
    with pytest.raises(SetupError, match=r"discord\.api_url"):
        await DiscordPlatform.connect(discord.token, DiscordSettings(api_url=f"{discord.origin}/wrong"))


async def test_an_outage_is_no_setup_error(discord, connect):
    discord.fail("get_me", 503)
    with pytest.raises(Unavailable):
        await connect()


async def test_the_invite_asks_for_just_the_rights_that_the_tests_run_with(discord, platform):
    query = parse_qs(urlsplit(platform.invite_url).query)
    assert query["client_id"] == [discord.application_id]
    assert query["permissions"] == [str(bits(BOT_RIGHTS))]
    assert query["scope"] == ["bot applications.commands"]


async def test_a_diagnosis_names_each_fault(discord, platform, channel):
    assert faults(await platform.diagnose([channel.id])) == []
    discord.message_content_intent = False
    discord.overwrite(channel, discord.bot, deny=["manage_webhooks"])
    findings = await platform.diagnose([channel.id, "404"])
    assert faults(findings) == [
        "Discord Message Content intent",
        "#help: Manage Webhooks",
        "Discord channel 404",
    ]
    assert all(finding.detail for finding in findings if not finding.ok)


async def test_a_bot_in_no_server_is_offered_the_invite(platform):
    (fault,) = [finding for finding in await platform.diagnose([]) if not finding.ok]
    assert platform.invite_url in fault.detail


@pytest.mark.parametrize(
    ("denied", "expected"),
    [
        (["manage_webhooks", "attach_files"], []),
        (["create_public_threads", "send_messages_in_threads"], []),
        (["send_messages_in_threads"], []),
        (["send_messages"], ["#help: Send Messages"]),
    ],
)
async def test_a_channel_check_faults_only_what_stops_answers(
    discord, platform, place, channel, denied, expected
):
    discord.overwrite(channel, discord.bot, deny=denied)
    assert faults(await platform.check_channel(place)) == expected


async def test_a_channel_that_the_bot_cannot_see_says_how_to_fix_it(discord, platform, place, channel):
    discord.overwrite(channel, discord.bot, deny=["view_channel"])
    (finding,) = await platform.check_channel(place)
    assert not finding.ok and "View Channel" in finding.detail
