"""A wrong token, or a missing intent or scope, ends `walkon run` with the setting to change."""

import asyncio
import sys
from urllib.parse import parse_qs, urlsplit

import pytest

from bots.chat.platform import SetupError
from tests.contract.cast import CAST, start
from tests.drivers.fixtures import on
from tests.fakes.discord.world import BOT_RIGHTS, bits


async def walkon(bot, command):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "walkon", "-C", bot.path, command),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        printed, complaints = await asyncio.wait_for(process.communicate(), 120)
    finally:
        if process.returncode is None:
            process.kill()
    return process.returncode, printed.decode(), complaints.decode()


async def test_walkon_run_names_a_wrong_token_without_showing_it(bot, chat):
    setting = {"discord": "DISCORD_TOKEN", "slack": "SLACK_BOT_TOKEN"}[chat.name]
    bot.write(CAST, default_persona="desk", secrets={setting: "xoxb-mistyped"})

    status, printed, complaints = await walkon(bot, "run")

    assert status == 1
    assert setting in complaints
    assert not any(text in printed + complaints for text in ("mistyped", "Traceback"))


@on("discord")
async def test_a_missing_intent_is_named(bot, chat):
    chat.fake.message_content_intent = False

    with pytest.raises(SetupError, match=r"Message Content intent.*Privileged Gateway Intents"):
        await start(bot)


@on("slack")
@pytest.mark.parametrize("token", ["xapp-mistyped", ""])
async def test_a_wrong_or_missing_app_token_is_named(bot, token):
    with pytest.raises(SetupError, match="SLACK_APP_TOKEN"):
        await start(bot, secrets={"SLACK_APP_TOKEN": token})


@on("slack")
async def test_a_missing_scope_is_named(bot, chat):
    chat.workspace.scopes.remove("chat:write")

    with pytest.raises(SetupError, match=r"scope chat:write\b.*OAuth & Permissions"):
        await start(bot)


@on("discord")
async def test_the_invite_link_asks_for_just_the_rights_that_this_suite_runs_on(bot, chat):
    bot.write(CAST, default_persona="desk")

    _, link, _ = await walkon(bot, "invite")

    query = parse_qs(urlsplit(link.strip()).query)
    assert query["client_id"] == [chat.fake.application_id]
    assert query["permissions"] == [str(bits(BOT_RIGHTS))]
