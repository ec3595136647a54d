"""What a server has shown that it cannot take, and what to change next when it refuses a request."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bots.model.errors import ContextOverflow, Filtered, ModelError, ModelUnavailable, Rejected

# Besides these, a quirk is the name of a request field that the server refuses.
TOOLS = "tools"
PREFILL = "prefill"
SCHEMA = "response_format"
PICTURES = "pictures"
SYSTEM_ROLE = "system role"
MESSAGE_NAMES = "message names"
BARE_REASONING = "reasoning with no opening tag"
THINKS = "a limit with no room for thinking"
EFFORT_WITH_TOOLS = "reasoning together with tools"
ECHO = "its own reasoning back"
TURNS_WITHOUT_REASONING = "earlier turns without their reasoning"
CHAIN = "previous_response_id"
_AS_IT_WAS = "a second try"

# A refusal may have been about one request, and servers are upgraded while the bot runs.
_REMEMBERED_SECONDS = 1800.0


@dataclass(frozen=True, kw_only=True)
class _Oddity:
    """One way in which servers refuse a request, and what mends it."""

    says: str
    """A pattern for the complaint."""
    sent: str = ""
    """It applies only to a request with this part."""
    quirk: str
    lasting: bool = True
    """It is true of the server, and not only of this request."""
    otherwise: str = ""
    """Advice for when the changed request gets the complaint too. Nothing more is then given up."""
    source: str


_TOOL_WORDS = r"(?:tools?(?:[_ -](?:use|call\w*))?|functions?(?:[_ ]call\w*)?)"
_NEEDS_RESPONSES = "This model calls tools only through the Responses API. Set `api: responses` for it."

# The first that fits wins. These come before the fields that a complaint names, since they name some too.
_ODDITIES = (
    _Oddity(
        says=r"tool_use_failed",
        sent=TOOLS,
        quirk=_AS_IT_WAS,
        lasting=False,
        source="Groq, when its model writes a bad call",
    ),
    _Oddity(
        says=r"image|vision|multimodal",
        sent=PICTURES,
        quirk=PICTURES,
        lasting=False,
        source="Any server, about a model that cannot see or about one picture",
    ),
    _Oddity(
        says=r"tools.*reasoning_effort|reasoning_effort.*(?:tools|\bnone\b)",
        sent=TOOLS,
        quirk=EFFORT_WITH_TOOLS,
        otherwise=_NEEDS_RESPONSES,
        source="OpenAI from GPT-5.4: github.com/openai/openai-openapi/issues/541",
    ),
    _Oddity(
        says=r"reasoning_content.*(?:passed back|missing|required)|missing\W+reasoning_content",
        quirk=TURNS_WITHOUT_REASONING,
        source="DeepSeek: api-docs.deepseek.com/guides/thinking_mode",
    ),
    _Oddity(
        says=r"reasoning_(?:content|details)|item with id .* not found",
        sent=ECHO,
        quirk=ECHO,
        source="Gateways that check a message's fields; OpenAI, for an item that it did not store",
    ),
    _Oddity(
        says=r"prefill|(?:last|final) (?:message|role|turn)|(?:end|ending) with an? ",
        sent=PREFILL,
        quirk=PREFILL,
        source="Anthropic; llama.cpp with thinking on; Mistral, which expects a last role of User or Tool",
    ),
    _Oddity(
        says=rf"(?:not|n't|no \w+ found that) support\W+{_TOOL_WORDS}\b"
        rf"|(?:^|[ `'\"]){_TOOL_WORDS}\W+(?:\w+\W+)?(?:not (?:\w+ )?(?:supported|enabled)|unsupported)"
        rf"|(?:unsupported|unknown|unrecognized) (?:\w+ )?(?:param|field|argument)[\w ]*\W+"
        rf"{_TOOL_WORDS}(?![\w.[])"
        rf"|\b{_TOOL_WORDS}\W+extra inputs|--jinja|--enable-auto-tool-choice",
        sent=TOOLS,
        quirk=TOOLS,
        source="Ollama, OpenRouter, llama.cpp and vLLM, for a model or a setup without tools",
    ),
)
# For a complaint that names no field.
_VAGUER_ODDITIES = (
    _Oddity(
        says=rf"\b{_TOOL_WORDS}\b|\btool[_ -]choice",
        sent=TOOLS,
        quirk=TOOLS,
        lasting=False,
        source="Any server, about one persona's schema or one call",
    ),
    _Oddity(says=r"json[_ ](?:schema|object|mode)", sent=SCHEMA, quirk=SCHEMA, source="DeepSeek, Groq"),
    _Oddity(says=r"\bstreaming\b", sent="stream", quirk="stream", source="Gateways that cannot stream"),
    _Oddity(
        says=r"system (?:role|message)|role\W+system|support\W+system|developer instr",
        quirk=SYSTEM_ROLE,
        source="Gemma's chat template, also on Gemini's API",
    ),
    _Oddity(says=r"messages\W.*\bname\b", quirk=MESSAGE_NAMES, source="Mistral"),
)
# Without `store`, a server may keep what it is sent.
_NEVER_LEFT_OUT = ("model", "messages", "input", "instructions", "store", "tools", "functions")
_EVERYDAY_WORDS = ("text", "include", "reasoning")
_LIMITS = ("max_tokens", "max_output_tokens")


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

    def forget(self, quirk: str) -> None:
        self._seen.pop(quirk, None)


class Negotiation:
    """One request's search for a form that the server takes."""

    def __init__(self, known: frozenset[str], parts: frozenset[str]) -> None:
        """`parts`: which of TOOLS, PREFILL, SCHEMA, PICTURES and ECHO the request has."""
        self._known = known
        self._parts = parts
        self._named: dict[str, bool] = {}
        self._guess: frozenset[str] = frozenset()
        self._guesses: list[frozenset[str]] | None = None

    @property
    def quirks(self) -> frozenset[str]:
        return self._known.union(self._named, self._guess)

    @property
    def lasting(self) -> frozenset[str]:
        """What other requests should do too. A guess never costs them their tools or pictures."""
        return (self._guess - {TOOLS, PICTURES}).union(quirk for quirk, lasts in self._named.items() if lasts)

    def concede(self, error: ModelError, body: Mapping[str, Any]) -> bool:
        """Changes something more; False if that cannot help. Raises if only the admin can help."""
        suspects = [part for part in (PICTURES, TOOLS, PREFILL, SCHEMA) if part in self._parts - self.quirks]
        if isinstance(error, Filtered):
            return False
        is_refusal = isinstance(error, Rejected) and error.status in (400, 404, 422, 500)
        # Servers word a lost response in many ways. Our own history does as well, and fits the context.
        if CHAIN in body and (is_refusal or isinstance(error, ContextOverflow)):
            self._named[CHAIN] = False
            return True
        if isinstance(error, Rejected) and is_refusal:
            if self._follow(error, body):
                return True
            suspects = [] if error.status == 404 else suspects
        elif isinstance(error, ModelUnavailable) and error.status == 500 and SCHEMA in suspects:
            suspects = [SCHEMA]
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

    def _follow(self, error: Rejected, body: Mapping[str, Any]) -> bool:
        sent = {"", *(self._parts - self.quirks), *body}
        for oddity in (*_ODDITIES, *_named_field(error.complaint, body), *_VAGUER_ODDITIES):
            if oddity.sent not in sent or not re.search(oddity.says, error.complaint, re.IGNORECASE):
                continue
            if oddity.quirk not in self.quirks:
                self._named[oddity.quirk] = oddity.lasting
                return True
            if oddity.otherwise:
                said = f"The model server answered {error.status} ({error.complaint})."
                raise Rejected(error.status, f"{said} {oddity.otherwise}", complaint=error.complaint)
        return False


def _named_field(complaint: str, body: Mapping[str, Any]) -> list[_Oddity]:
    """The field of the request that the complaint names first, if any."""
    places = {}
    for field in body.keys() - _NEVER_LEFT_OUT:
        before = r"(?:^|['\"`])" if field in _EVERYDAY_WORDS else r"\b"
        if found := re.search(rf"{before}{re.escape(field)}\b", complaint):
            places[field] = found.start()
    if not re.search(r"max_completion_tokens|support", complaint):
        # Its value is wrong; another name, or none, would not mend that.
        places = {field: place for field, place in places.items() if field not in _LIMITS}
    if not places:
        return []
    return [_Oddity(says="", quirk=min(places, key=places.__getitem__), source="The complaint itself")]
