"""Walkon: a self-hosted cast of chat personas. These names are its whole public API; see docs/api.md."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bots.chat.outbound import File, Source
    from bots.model.errors import BadJson, ModelError
    from bots.tools.marks import Asker, tool
    from personas.faults import InvalidFiles
    from walkon.api_bot import Bot, load
    from walkon.api_chat import Chat
    from walkon.api_reply import Reply

__all__ = [
    "Asker",
    "BadJson",
    "Bot",
    "Chat",
    "File",
    "InvalidFiles",
    "ModelError",
    "Reply",
    "Source",
    "load",
    "tool",
]

# Imported on first use, since the command line starts by importing this package.
_MODULES = {
    "Asker": "bots.tools.marks",
    "BadJson": "bots.model.errors",
    "Bot": "walkon.api_bot",
    "Chat": "walkon.api_chat",
    "File": "bots.chat.outbound",
    "InvalidFiles": "personas.faults",
    "ModelError": "bots.model.errors",
    "Reply": "walkon.api_reply",
    "Source": "bots.chat.outbound",
    "load": "walkon.api_bot",
    "tool": "bots.tools.marks",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'walkon' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
