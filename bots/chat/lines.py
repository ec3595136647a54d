"""The few lines that adapters add by themselves. `wording` overrides any of them, from the next start."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class PlatformLines:
    source: str = "Source: {sources}"
    sources: str = "Sources: {sources}"
    working: str = "is writing…"
    """Slack puts the app's name before it."""
    untitled_thread: str = "Question"
    member_command: str = "Talk to the cast"
    admin_command: str = "Manage the cast (admins only)"
    form_ready: str = "The form is ready."
    submit_button: str = "Submit"
    files_sent: str = "I sent you {names} in a direct message."
    files_failed: str = "I could not send you {names}. {reason}"
    try_again: str = "Slack could not tell me who or where you are, so I did nothing. Please try again."
