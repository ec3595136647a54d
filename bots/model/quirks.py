"""What a server has shown that it cannot take, and what to leave out next when it refuses a request."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bots.model.errors import ModelError, ModelUnavailable, Rejected

# Besides these, a quirk is the name of a request field that the server refuses.
PREFILL = "prefill"
SYSTEM_ROLE = "system role"
MESSAGE_NAMES = "message names"
BARE_REASONING = "reasoning with no opening tag"

# A refusal may have been about one request, and servers are upgraded while the bot runs.
_REMEMBERED_SECONDS = 1800.0

_TOOLS = re.compile(r"\btools?\b|\btool[_ -](?:use|call|choice)|function[_ ]call|\bfunctions\b", re.I)
_PREFILL = re.compile(r"prefill|(?:last|final) (?:message|role|turn)|(?:end|ending) with an? ", re.I)


class Quirks:
    """What a server has shown that it does not accept."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._seen: dict[str, float] = {}

    def known(self) -> frozenset[str]:
        oldest = self._clock() - _REMEMBERED_SECONDS
        return frozenset(quirk for quirk, seen in self._seen.items() if seen > oldest)

    def learn(self, quirks: Iterable[str]) -> None:
        self._seen.update(dict.fromkeys(quirks, self._clock()))


class Negotiation:
    """One request's search for a form that the server takes."""

    def __init__(self, known: frozenset[str]) -> None:
        self._known = known
        self._named: frozenset[str] = frozenset()
        self._guess: frozenset[str] = frozenset()
        self._guesses: list[frozenset[str]] | None = None

    @property
    def quirks(self) -> frozenset[str]:
        return self._known | self.found

    @property
    def found(self) -> frozenset[str]:
        return self._named | self._guess

    def concede(self, error: ModelError, body: Mapping[str, Any]) -> bool:
        """Gives up something more; False if that cannot help."""
        if isinstance(error, Rejected) and error.status in (400, 404, 422, 500):
            if (named := _named(error.complaint, body)) and named not in self.quirks:
                self._named |= {named}
                return True
            suspects = [] if error.status == 404 else _suspects(body)
        elif isinstance(error, ModelUnavailable) and error.status == 500 and "response_format" in body:
            suspects = ["response_format"]
        else:
            return False
        if self._guesses is None:
            # One at a time first, so that nothing is given up for another's fault.
            self._guesses = [frozenset({suspect}) for suspect in suspects]
            self._guesses += [frozenset(suspects)] if len(suspects) > 1 else []
        if not self._guesses:
            return False
        self._guess = self._guesses.pop(0)
        return True


def _suspects(body: Mapping[str, Any]) -> list[str]:
    messages = body["messages"]
    present = {
        "tools": "tools" in body or "functions" in body or any("tool_calls" in turn for turn in messages),
        PREFILL: bool(messages) and messages[-1]["role"] == "assistant",
        "response_format": "response_format" in body,
    }
    return [quirk for quirk, sent in present.items() if sent]


def _named(complaint: str, body: Mapping[str, Any]) -> str | None:
    """The part of the request that the complaint names first."""
    fields = {field: re.search(rf"\b{re.escape(field)}\b", complaint) for field in body}
    places = {field: found.start() for field, found in fields.items() if found}
    places.pop("model", None)
    places.pop("messages", None)
    if "max_tokens" in places and not re.search(r"max_completion_tokens|support", complaint):
        del places["max_tokens"]  # Its value is wrong; the other name would not mend that.
    if places:
        field = min(places, key=places.__getitem__)
        return "tools" if field in ("functions", "function_call") else field
    suspects = _suspects(body)
    if "tools" in suspects and _TOOLS.search(complaint):
        return "tools"
    if PREFILL in suspects and _PREFILL.search(complaint):
        return PREFILL
    if "response_format" in suspects and re.search(r"json[_ ](?:schema|object|mode)", complaint, re.I):
        return "response_format"
    if body.get("stream") and re.search(r"\bstreaming\b", complaint, re.I):
        return "stream"
    if re.search(r"system (?:role|message)|role\W+system|support\W+system|developer instr", complaint, re.I):
        return SYSTEM_ROLE
    if re.search(r"messages\W.*\bname\b", complaint):
        return MESSAGE_NAMES
    return None
