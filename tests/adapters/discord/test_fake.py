"""The loopback Discord refuses what the real one does, or the other tests would prove little."""

import aiohttp
import pytest

from tests.fakes.discord import rules


@pytest.fixture
async def post(discord):
    async with aiohttp.ClientSession(headers={"Authorization": f"Bot {discord.token}"}) as session:

        async def post(path, **body):
            async with session.post(discord.api_url + path, json=body) as response:
                return response.status

        yield post


@pytest.mark.parametrize("text", ["", "😀" * 1001])
async def test_an_empty_or_long_message_is_a_violation(discord, post, channel, text):
    assert await post(f"/channels/{channel.id}/messages", content=text) == 400
    assert discord.violations.pop()


@pytest.mark.skipif(not rules.SPEC.exists(), reason="Discord's OpenAPI description is not at hand")
async def test_a_body_that_the_description_forbids_is_a_violation(discord, post, channel):
    assert await post(f"/channels/{channel.id}/messages", content="Hi", tts="loud") == 400
    assert "tts" in discord.violations.pop()


async def test_mentions_notify_unless_they_are_switched_off(discord, post, channel, ana):
    await post(f"/channels/{channel.id}/messages", content=f"@here {ana.mention}")
    assert discord.shown[0].notified == {"everyone", ana.id}


async def test_rate_limits_apply_once_they_are_on(discord, post, channel):
    discord.traffic.rate_limits = True
    statuses = [await post(f"/channels/{channel.id}/messages", content="Hi") for _ in range(6)]
    assert statuses == [200] * 5 + [429]


async def test_an_acknowledgement_after_three_seconds_is_a_violation(discord, core, channel, ana):
    hold = discord.hold("respond")
    used = ana.command(channel, "/walkon help")
    await hold.reached.wait()
    used.sent_at -= 3
    hold.release.set()
    await discord.until(lambda: discord.violations)
    assert discord.violations.pop() == "respond: Unknown interaction"
