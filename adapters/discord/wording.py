"""The few lines that the Discord adapter adds by itself."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class DiscordWording:
    source: str = "Source: {sources}"
    sources: str = "Sources: {sources}"
    form_ready: str = "The form is ready."
    untitled_thread: str = "Question"
    member_command: str = "Talk to the cast"
    admin_command: str = "Manage the cast (admins only)"
