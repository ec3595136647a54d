"""The least that a bot can do: forward a mention to the model, and post what it says.

python -m benchmarks.load.bare discord|slack API_URL MODEL_URL
"""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable

import aiohttp

Ask = Callable[[str], Awaitable[str]]


async def on_discord(api_url: str, ask: Ask) -> None:
    import discord

    discord.http.Route.BASE = api_url
    # Unlike the plain client, this one asks the API for the gateway's address.
    client = discord.AutoShardedClient(intents=discord.Intents.default())

    @client.event
    async def on_message(message: discord.Message) -> None:
        if client.user in message.mentions and not message.author.bot:
            await message.reply(await ask(message.content))

    await client.start(os.environ["DISCORD_TOKEN"])


async def on_slack(api_url: str, ask: Ask) -> None:
    from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
    from slack_bolt.async_app import AsyncApp
    from slack_sdk.web.async_client import AsyncWebClient

    session = aiohttp.ClientSession()
    app = AsyncApp(client=AsyncWebClient(os.environ["SLACK_BOT_TOKEN"], base_url=api_url, session=session))

    @app.event("app_mention")
    async def answer(event: dict, say: Callable[..., Awaitable[object]]) -> None:
        await say(await ask(event["text"]), thread_ts=event["ts"])

    @app.event("message")
    async def ignore() -> None:
        """The manifest subscribes to these too."""

    await AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start_async()


async def main(platform: str, api_url: str, model_url: str) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def ask(text: str) -> str:
            body = {"model": "fake", "messages": [{"role": "user", "content": text}]}
            async with session.post(f"{model_url}/chat/completions", json=body) as response:
                return (await response.json())["choices"][0]["message"]["content"]

        await {"discord": on_discord, "slack": on_slack}[platform](api_url, ask)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
