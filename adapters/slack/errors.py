"""Slack's error codes, as errors that say what to do."""

from collections.abc import Mapping
from typing import Any

from adapters.slack.manifest import missing_scope
from bots.chat.platform import BadToken, PlatformError, Refused, Unavailable

_PASSING = {"fatal_error", "internal_error", "request_timeout", "service_unavailable"}
_BAD_TOKEN = "Copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions into SLACK_BOT_TOKEN."
_INVITE = "Invite the bot to the channel with /invite."
_FIXES = {
    "account_inactive": "The app was removed from the workspace. Reinstall it and update SLACK_BOT_TOKEN.",
    "channel_not_found": f"The channel is gone, or it is private. {_INVITE}",
    "invalid_auth": _BAD_TOKEN,
    "is_archived": "The channel is archived.",
    "message_not_found": "The message was deleted.",
    "messages_tab_disabled": "Turn on the Messages Tab under App Home.",
    "not_authed": _BAD_TOKEN,
    "not_in_channel": _INVITE,
    "restricted_action": "Let the bot post there, in the channel's posting permissions.",
    "token_expired": "Token rotation is not supported. Create the app from `walkon manifest`.",
    "token_revoked": _BAD_TOKEN,
}


class Rejected(Refused):
    """Slack answered with an error code."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class TokenRejected(Rejected, BadToken):
    """The code says that the token is not valid."""


class RateLimited(Unavailable):
    """Unlike with other passing faults, the request is known to have had no effect."""

    def __init__(self, method: str, seconds: float) -> None:
        super().__init__(f"Slack's rate limit for {method} is spent for another {seconds:.0f} s.")
        self.seconds = seconds


def error_for(method: str, status: int, headers: Mapping[str, str], body: Mapping[str, Any]) -> PlatformError:
    code = str(body.get("error", ""))
    if status == 429 or code in ("ratelimited", "rate_limited"):
        try:
            return RateLimited(method, float(headers.get("Retry-After", "1")))
        except ValueError:
            return RateLimited(method, 1)
    if status >= 500 or code in _PASSING:
        return Unavailable(f"Slack failed on {method} ({code or f'HTTP {status}'}). This usually passes.")
    if not code:
        return Unavailable(f"The answer to {method} (HTTP {status}) is not Slack's. Check slack.api_url.")
    fix = missing_scope(str(body.get("needed", "?"))) if code == "missing_scope" else _FIXES.get(code, "")
    kind = TokenRejected if fix == _BAD_TOKEN else Rejected
    return kind(f"Slack refused {method} ({code}). {fix}".strip(), code)


def unreachable(what: str, error: Exception) -> Unavailable:
    return Unavailable(
        f"Slack could not be reached for {what} ({type(error).__name__}). "
        "Check the network and slack.api_url."
    )
