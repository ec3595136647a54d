"""Walkon: a self-hosted cast of chat personas. These names are its whole public API; see docs/api.md."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bots.chat.outbound import File, Source
    from bots.model.errors import BadJson, ModelError
    from bots.tools.declaring import Asker, Conversation, Line, Passage, secret, tool
    from personas.faults import InvalidFiles
    from walkon.api.bot import Bot, load
    from walkon.api.chat import Chat
    from walkon.api.reply import Reply

__all__ = [
    "Asker",
    "BadJson",
    "Bot",
    "Chat",
    "Conversation",
    "File",
    "InvalidFiles",
    "Line",
    "ModelError",
    "Passage",
    "Reply",
    "Source",
    "load",
    "secret",
    "tool",
]

# Imported on first use, since the command line starts by importing this package.
_MODULES = {
    "Asker": "bots.tools.declaring",
    "BadJson": "bots.model.errors",
    "Bot": "walkon.api.bot",
    "Chat": "walkon.api.chat",
    "Conversation": "bots.tools.declaring",
    "File": "bots.chat.outbound",
    "InvalidFiles": "personas.faults",
    "Line": "bots.tools.declaring",
    "ModelError": "bots.model.errors",
    "Passage": "bots.tools.declaring",
    "Reply": "walkon.api.reply",
    "Source": "bots.chat.outbound",
    "load": "walkon.api.bot",
    "secret": "bots.tools.declaring",
    "tool": "bots.tools.declaring",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'walkon' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
