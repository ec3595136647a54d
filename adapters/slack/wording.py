"""The few lines that the Slack adapter itself shows to members."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SlackWording:
    sources: str = "Sources:"
    working: str = "is writing…"
    """Slack puts the app's name before it."""
    form_ready: str = "The form is ready."
    submit: str = "Submit"
    files_sent: str = "I sent you {names} in a direct message."
    files_failed: str = "I could not send you {names}. {reason}"
    try_again: str = "Slack could not tell me who or where you are, so I did nothing. Please try again."
