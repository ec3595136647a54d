"""A cast with every kind of limit, served on a web port."""

from bots.programs import keys
from storage import history, traces
from tests.harness import KEYWORDS_ONLY, LEAVE_PAGE, VPN_PAGE, model_settings

ERROR = "What does error E4012 mean?"
LEAVE = "How many days of annual leave do I get?"
SALARY = "What is the salary band for engineers?"


def office(model=None, *, it=None, hr=None, **settings):
    if model:
        settings["model"] = model_settings(model)
    limited = [
        {"path": "knowledge/pay.md", "roles": "managers"},
        {"path": "knowledge/war.md", "channels": ["api", "mcp"]},
    ]
    return {
        "walkon.yaml": {"default_persona": "it", "search": KEYWORDS_ONLY, **settings},
        "personas/it.yaml": {
            "name": "Ida",
            "system": "You are Ida.",
            "description": "Laptops, VPN and software.",
            "knowledge": [{"path": "knowledge/vpn.md", "url": "https://docs.example.com/vpn"}, *limited],
            "scope": {"examples": ["my vpn keeps dropping", "I need a laptop"]},
            **(it or {}),
        },
        "personas/hr.yaml": {
            "name": "Hana",
            "description": "Leave and sick days.",
            "knowledge": "knowledge/leave.md",
            "scope": {"examples": ["how do I book annual leave", "I am off sick", "how many days of leave"]},
            **(hr or {}),
        },
        "personas/vault.yaml": {"hidden": True, "knowledge": "knowledge/vault.md"},
        "knowledge/vpn.md": VPN_PAGE,
        "knowledge/leave.md": LEAVE_PAGE,
        "knowledge/pay.md": "# Pay\n\n## Salary bands\n\nThe salary band for engineers is 70,000.\n",
        "knowledge/war.md": "# War room\n\nThe war room is behind the aquarium.\n",
        "knowledge/vault.md": "# Vault\n\nThe vault is under the staircase.\n",
    }


async def add_key(bot, name="app", *, workspace="W1", personas=(), roles=(), per_minute=0):
    async with bot.core.database.write() as connection:
        return await keys.add(
            connection, name, workspace=workspace, personas=personas, roles=roles, per_minute=per_minute
        )


async def remove_key(bot, name="app"):
    async with bot.core.database.write() as connection:
        await keys.remove(connection, name)


async def stored_traces(bot):
    await bot.settled()
    async with bot.core.database.read() as connection:
        return await traces.read_all(connection, traces.traces.select().order_by("id"))


async def stored_lines(bot, trace):
    async with bot.core.database.read() as connection:
        return await history.read(connection, trace.conversation)
