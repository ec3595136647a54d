"""The app that an admin creates on Slack, and the scopes that it asks for."""

import re
from typing import Any

from bots.chat.menu import ADMIN_COMMAND, MEMBER_COMMAND, Menu

SCOPES = {
    "app_mentions:read": "hear mentions",
    "channels:history": "read public channels that the bot was invited to",
    "channels:read": "tell a public channel's name and whether it is shared",
    "chat:write": "post answers",
    "chat:write.customize": "post under each persona's name and avatar",
    "commands": "offer slash commands and shortcuts",
    "files:read": "read attachments and uploaded documents",
    "files:write": "send exports",
    "groups:history": "read private channels that the bot was invited to",
    "groups:read": "tell a private channel's name and whether it is shared",
    "im:history": "read DMs to the bot",
    "im:read": "tell a DM with the bot from other conversations",
    "im:write": "answer privately",
    "mpim:history": "read group DMs that include the bot",
    "mpim:read": "tell whether a group DM is shared",
    "reactions:write": "show that an answer is coming",
    "usergroups:read": "give rights to user groups",
    "users:read": "tell admins, guests and outsiders apart",
}
ESSENTIAL_SCOPES = ("channels:history", "channels:read", "chat:write", "users:read")
EVENTS = ("app_mention", "message.channels", "message.groups", "message.im", "message.mpim")


def missing_scope(scope: str) -> str:
    purpose = f", which it needs to {SCOPES[scope]}" if scope in SCOPES else ""
    return (
        f"The Slack app lacks the scope {scope}{purpose}. "
        "Add it under OAuth & Permissions and reinstall the app."
    )


def manifest(menu: Menu, *, name: str = "Walkon") -> dict[str, Any]:
    features: dict[str, Any] = {
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        "bot_user": {"display_name": _handle(name), "always_online": True},
        "slash_commands": [
            _command(MEMBER_COMMAND, "Ask a question or meet the cast", menu, admin=False),
            _command(ADMIN_COMMAND, "Manage the bot (admins only)", menu, admin=True),
        ],
    }
    if menu.shortcuts:
        features["shortcuts"] = [
            {
                "type": "message",
                "callback_id": shortcut.name,
                "name": shortcut.label,
                "description": shortcut.description[:150],
            }
            for shortcut in menu.shortcuts
        ]
    return {
        "display_information": {"name": name[:35], "description": "Answers from your own documents."},
        "features": features,
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True},
            "org_deploy_enabled": False,
            "socket_mode_enabled": True,
            "token_rotation_enabled": False,
        },
    }


def _handle(name: str) -> str:
    """A bot user's name takes few characters."""
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("-")[:80] or MEMBER_COMMAND


def _command(name: str, description: str, menu: Menu, *, admin: bool) -> dict[str, Any]:
    words = dict.fromkeys(spec.name.split()[0] for spec in menu.commands if spec.admin == admin)
    return {
        "command": f"/{name}",
        "description": description,
        "usage_hint": " | ".join(list(words)[:6]) or "help",
        # Otherwise a member, group or channel that an admin picks arrives as a name, without its id.
        "should_escape": admin,
    }
