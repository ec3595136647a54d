"""Library and network errors, turned into the contract's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import discord

from bots.chat.platform import BadToken, PlatformError, Refused, Unavailable

BAD_TOKEN = (
    "Discord does not accept DISCORD_TOKEN. Copy a new one from Developer Portal › your application › "
    "Bot › Reset Token."
)
NO_INTENT = (
    "Discord withholds the Message Content intent. Switch it on under Developer Portal › your application › "
    "Bot › Privileged Gateway Intents."
)

UNKNOWN_CHANNEL = 10003
UNKNOWN_MESSAGE = 10008
UNKNOWN_WEBHOOK = 10015
BAD_WEBHOOK_TOKEN = 50027
REPLY_NEEDS_HISTORY = 160002
THREAD_EXISTS = 160004
_EDIT_QUOTA = 30046

_CAUSES = {
    UNKNOWN_CHANNEL: "the channel or thread does not exist",
    10004: "the bot is not in that server; `walkon invite` prints the link",
    UNKNOWN_MESSAGE: "the message was deleted",
    UNKNOWN_WEBHOOK: "the webhook that posted it was deleted",
    30007: "the channel has all the 15 webhooks it may have; delete one under Edit Channel › Integrations",
    30058: "the server has all the webhooks it may have; delete some under Server Settings › Integrations",
    40005: "a file is larger than the server allows",
    50001: "the bot cannot see the channel; give its role View Channel there",
    50007: "the member does not accept DMs from this server",
    50013: "the bot lacks a permission there; `walkon doctor` names it",
    50083: "the thread is archived",
    160005: "the thread is locked",
    200000: "AutoMod blocked it; exempt the bot's role under Server Settings › AutoMod",
}
_PATIENCE = 60
"""Seconds for one operation, with its waits for rate limits. The library alone allows 300 a request."""


@asynccontextmanager
async def translated(action: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_PATIENCE):
            yield
    except (discord.DiscordException, aiohttp.ClientError, OSError) as error:
        raise _translate(action, error) from None  # The original may hold a webhook's secret address.


def _translate(action: str, error: Exception) -> PlatformError:
    match error:
        case discord.HTTPException() if error.status == 429 or error.code == _EDIT_QUOTA:
            return Unavailable(f"Could not {action}: Discord is limiting the bot's requests.")
        case discord.HTTPException() if error.status >= 500 or error.status == 408:
            return Unavailable(f"Could not {action}: Discord answered {error.status}.")
        case discord.HTTPException() if error.status == 401 and error.code != BAD_WEBHOOK_TOKEN:
            return BadToken(f"Could not {action}. {BAD_TOKEN}")
        case discord.HTTPException():
            cause = _CAUSES.get(error.code) or " ".join(error.text.split())[:300]
            return Refused(f"Could not {action}: {cause} (Discord error {error.code or error.status}).")
        case discord.RateLimited():
            return Unavailable(f"Could not {action}: Discord asks to wait {error.retry_after:.0f} s.")
        case discord.ClientException():
            return Refused(f"Could not {action}: {error}")
        case _:
            return Unavailable(
                f"Could not {action}: no answer from Discord ({type(error).__name__}). "
                "If this lasts, check the network and discord.api_url."
            )


def is_snowflake(text: str) -> bool:
    """Settings are shared between platforms, so an id may be Slack's."""
    return text.isascii() and text.isdigit() and len(text) <= 20


def snowflake(text: str) -> int:
    if not is_snowflake(text):
        raise Refused(f"{text!r} is not a Discord id. With Developer Mode on, right-click to copy one.")
    return int(text)
