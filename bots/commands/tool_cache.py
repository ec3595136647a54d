"""Clearing the stored results of tools, and running without them."""

from bots.admin import tool_cache
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call
from bots.text.formatting import count, fill


async def _clear(call: Call, _: Values) -> str:
    return fill(call.words.cache_cleared, results=count(await tool_cache.clear(call), "stored result"))


async def _off(call: Call, _: Values) -> str:
    await tool_cache.switch(call, on=False)
    return call.words.cache_off


async def _on(call: Call, _: Values) -> str:
    return call.words.cache_on if await tool_cache.switch(call, on=True) else call.words.cache_off_in_folder


ACTIONS = (
    CommandAction("cache clear", "Erase the stored results of tools.", Rights.ADMIN, _clear),
    CommandAction("cache off", "Run tools every time, and store no result.", Rights.ADMIN, _off),
    CommandAction("cache on", "Use the stored results of tools again.", Rights.ADMIN, _on),
)
