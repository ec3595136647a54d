"""Bots whose model calls tools."""

import asyncio
import re
from pathlib import Path

from storage import inbox
from tests.harness import KEYWORDS_ONLY

PAY = "# Pay bands\n\nThe senior salary band starts at 91,000 crowns a year."
TRAINS = "# Night trains\n\nThe night train to Narvik leaves from platform nine at midnight."


def folder(model, *, settings=None, files=None, **personas):
    """The first persona is the default, and nobody walks on."""
    server = {"base_url": model.url, "name": "fake", "image_model": "brush"}
    basics = {"default_persona": next(iter(personas)), "model": server, "search": KEYWORDS_ONLY}
    return {
        "walkon.yaml": basics | {"limits": {"messages_per_user_per_minute": 0}} | (settings or {}),
        **{f"personas/{key}/persona.yaml": {"handoff": [], **each} for key, each in personas.items()},
        **(files or {}),
    }


def results(model, index=-1):
    return [each["content"] for each in model.requests[index]["messages"] if each["role"] == "tool"]


def tools(model, index=-1):
    return {each["function"]["name"]: each["function"] for each in model.requests[index].get("tools", ())}


async def crash_and_resume(bot, text, reached):
    """Ends the turn for `text` with no chance to save its reply, and lets a new start take it up."""
    await bot.receiver.receive(bot.message(text))
    await reached()
    return await resume(bot)


async def resume(bot):
    await bot.restart()
    async with bot.core.database.read() as connection:
        [ticket] = await inbox.waiting(connection, "memory")
    return await bot.posts_after(bot.queue.submit(ticket))


def from_the_manual(page):
    """The files of a page's worked example: each block that starts with a file's name."""
    text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
    return dict(re.findall(r"```\w+\n# (\S+\.(?:yaml|py))\n(.*?)```", text, re.DOTALL))


async def until(holds):
    """For what another process or thread does, which sets no event here."""
    while not holds():
        await asyncio.sleep(0.005)
