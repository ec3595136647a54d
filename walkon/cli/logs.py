"""Where log lines go, and which."""

import json
import logging
import re
import textwrap
import traceback
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from walkon.folder.loading import BotFolder

_OURS = ("walkon", "adapters", "bots", "personas", "storage")
_SECRET_NAME = re.compile("TOKEN|SECRET|KEY|PASSWORD", re.IGNORECASE)
# Shorter values are settings such as "true", and would blank out ordinary words.
_SHORTEST_SECRET = 8
# The password in an address, a webhook's token, and a Slack socket's ticket.
_SECRET_SHAPES = (r"(?<=://)[^/\s:@]*:[^/\s@]+(?=@)", r"(?<=/webhooks/)\d+/[\w-]+", r"(?<=ticket=)[\w-]+")
# What moves a terminal's cursor, starts a line or turns one round.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def log_plainly() -> None:
    """For a command at a terminal: our own lines and others' errors, bare, on standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(PlainFormatter())
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.INFO)


def log_for_service(folder: "BotFolder", *, as_json: bool) -> None:
    """With times and levels. As JSON, there is also a line for each turn."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        ServiceFormatter(_secrets(folder), as_json=as_json, with_text=folder.settings.privacy.log_text)
    )
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # It would repeat every second what our own lines say about a database that is down.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    log_plainly()
    if as_json:
        logging.getLogger("bots.turns").setLevel(logging.DEBUG)


def follow_folder(folder: "BotFolder") -> None:
    """After a reload, if this process writes a service's log."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler.formatter, ServiceFormatter):
            handler.formatter.follow(_secrets(folder), with_text=folder.settings.privacy.log_text)


class PlainFormatter(logging.Formatter):
    """Writes a command's log lines."""

    def format(self, record: logging.LogRecord) -> str:
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        return _as_text(record.getMessage(), trace)


class ServiceFormatter(logging.Formatter):
    """Writes a running bot's log lines."""

    def __init__(self, secrets: Iterable[str], *, as_json: bool, with_text: bool) -> None:
        super().__init__()
        self._as_json, self._known = as_json, set[str]()
        self.follow(secrets, with_text=with_text)

    def follow(self, secrets: Iterable[str], *, with_text: bool) -> None:
        """A secret that was replaced may still be valid, so it stays hidden."""
        self._known |= {each for each in secrets if len(each) >= _SHORTEST_SECRET}
        known = sorted(self._known, key=len, reverse=True)
        self._secret = re.compile("|".join([*map(re.escape, known), *_SECRET_SHAPES]))
        self._with_text = with_text

    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._redacted(record.getMessage())
        error = record.exc_info[1] if record.exc_info else None
        trace = self._redacted("".join(self._traceback(error))).rstrip() if error else ""
        if not self._as_json:
            return f"{when} {record.levelname:<7} {_as_text(message, trace)}"
        line = {"time": when, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(line | getattr(record, "facts", {}) | ({"traceback": trace} if trace else {}))

    def _redacted(self, text: str) -> str:
        return self._secret.sub("[secret]", text)

    def _traceback(self, error: BaseException) -> Iterator[str]:
        """An error from a library may quote its input, which may be a member's words. Ours never do."""
        if self._with_text:
            yield from traceback.format_exception(error)
            return
        chain = [error]
        while (cause := chain[-1].__cause__) and cause not in chain:
            chain.append(cause)
        for each in reversed(chain):
            yield "Traceback (most recent call last):\n"
            yield from traceback.format_tb(each.__traceback__)
            ours = type(each).__module__.partition(".")[0] in _OURS
            said = _escaped(str(each)) if ours else "(set privacy.log_text to see its text)"
            yield f"{type(each).__name__}: {said}\n"


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _as_text(message: str, trace: str) -> str:
    """One line, and a traceback indented under it, so that nothing quoted can pass for a line of the log."""
    lines = "\n".join(map(_escaped, trace.split("\n")))
    return f"{_escaped(message)}\n{textwrap.indent(lines, '    ')}".rstrip()


def _secrets(folder: "BotFolder") -> Iterator[str]:
    for name, value in folder.env.items():
        if _SECRET_NAME.search(name):
            yield from value.replace(",", " ").split()
    settings = folder.settings
    for server in (settings.model, *settings.models.values(), settings.search.embedder):
        if server and not isinstance(server, str) and server.api_key:
            yield server.api_key.get_secret_value()
