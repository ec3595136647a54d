"""The stored results of the personas' own functions."""

from bots.admin.actor import Actor
from storage import tool_results, workspaces


async def clear(actor: Actor) -> int:
    """Erases this workspace's results, and returns how many there were."""
    actor.require_admin()
    async with actor.change("cleared the stored results of tools") as connection:
        return await tool_results.clear(connection, actor.workspace.id)


async def switch(actor: Actor, *, on: bool) -> bool:
    """While it is off, no result is read or stored. Returns whether it is on: walkon.yaml can keep it off."""
    actor.require_admin()
    async with actor.change(f"turned the stored results of tools {'on' if on else 'off'}") as connection:
        await workspaces.override(connection, actor.workspace.id, tool_cache=on)
    return on and actor.workspace.settings.tool_cache
