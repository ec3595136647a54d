"""Errors in OpenAI's shape, under the statuses from which its clients choose an exception."""

from aiohttp import hdrs, web
from pydantic import ValidationError

from bots.programs import errors
from bots.programs.errors import BadRequest, Refused
from bots.text.formatting import shorten
from storage.tables import Json

LARGEST_BODY = 2**20
BROKEN_BODY = "The body broke off, or is not encoded as its headers say."
DATABASE_DOWN = "The bot cannot reach its database for now. Its log has the cause."


class TooLarge(Refused):
    """The body is past the limit."""

    def __init__(self) -> None:
        super().__init__(
            f"A request may have {LARGEST_BODY:,} bytes. Leave out pictures, or start a new chat."
        )


class NoSuchRoute(Refused):
    """A part of OpenAI's API that we do not have."""


class NotInstalled(Refused):
    """An extra is missing."""


_INVALID = "invalid_request_error"
_KINDS: dict[type[Exception], tuple[int, str, str]] = {
    BadRequest: (400, _INVALID, "invalid_request"),
    errors.BadKey: (401, _INVALID, "invalid_api_key"),
    errors.NotServed: (403, "permission_error", "workspace_not_served"),
    errors.NoSuchPersona: (404, _INVALID, "model_not_found"),
    NoSuchRoute: (404, _INVALID, "unknown_url"),
    TooLarge: (413, _INVALID, "request_too_large"),
    errors.OverLimit: (429, "rate_limit_error", "rate_limit_exceeded"),
    errors.TurnFailed: (500, "server_error", "turn_failed"),
    NotInstalled: (501, "server_error", "not_installed"),
    errors.Paused: (503, "server_error", "paused"),
}
_UNAVAILABLE = (503, "server_error", "unavailable")


def as_json(error: Exception) -> Json:
    _, kind, code = _KINDS.get(type(error), _UNAVAILABLE)
    message = str(error) if isinstance(error, Refused) else DATABASE_DOWN
    about = error.about if isinstance(error, BadRequest) else None
    return {"error": {"message": message, "type": kind, "param": about, "code": code}}


def as_response(error: Exception) -> web.Response:
    response = web.json_response(as_json(error), status=_KINDS.get(type(error), _UNAVAILABLE)[0])
    match error:
        case errors.BadKey():
            response.headers[hdrs.WWW_AUTHENTICATE] = "Bearer"
        case errors.OverLimit():
            response.headers[hdrs.RETRY_AFTER] = str(error.seconds)
        case errors.TurnFailed() | errors.Paused():
            # OpenAI's clients would otherwise send it again by themselves.
            response.headers["x-should-retry"] = "false"
    return response


def first_fault(error: ValidationError) -> BadRequest:
    """It quotes none of the input."""
    fault = error.errors(include_input=False, include_url=False)[0]
    where = shorten(".".join(map(str, fault["loc"])), 80)
    problem = "Must not be empty" if fault.get("ctx", {}).get("pattern") == r"\S" else fault["msg"]
    return BadRequest(f"`{where}`: {problem}." if where else f"{problem}.", where or None)
