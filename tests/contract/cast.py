"""A small cast in which nobody hands off, so that each test knows who will speak."""

AVATAR = "https://example.com/dot.png"
VPN = "To reset the VPN, open Tunnel and press Reconnect."
CAST = {
    "personas/desk.yaml": {"name": "Dot", "avatar": AVATAR, "system": "You are Dot.", "handoff": []},
    "personas/it.yaml": {
        "name": "Ida",
        "description": "Laptops and the VPN.",
        "knowledge": ["knowledge/it"],
        "handoff": [],
        "deflect": [{"match": "^ping$", "reply": "Pong from IT."}],
    },
    "personas/hr.yaml": {"name": "Hana", "private": True, "handoff": []},
    "knowledge/it/vpn.md": f"# VPN\n\n{VPN}\n",
    "knowledge/it/printers.md": "# Printers\n\nThe colour printer is on the second floor.\n",
}


async def start(bot, files=None, *, persona="desk", **settings):
    """Dot and Hana say what the model is scripted to. With `model=None`, Ida quotes her documents."""
    await bot.start(CAST | (files or {}), default_persona=persona, **settings)
