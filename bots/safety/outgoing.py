"""The local check that every reply passes before any of it is shown."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import regex

from bots.config.safety import SafetySettings
from bots.safety.insults import is_insulting, is_unfit_for_a_story
from bots.safety.leaks import PromptWatch
from bots.safety.links import KnownLinks, find_links
from bots.text.secrets import REACH, find_secrets, secret_begun
from bots.text.sentences import settled_sentences
from personas.fields import PATTERN_FLAGS

_PATTERN_SECONDS = 0.1


@dataclass(frozen=True)
class Flag:
    """Why a reply is withheld."""

    kind: Literal["secret", "prompt_leak", "abuse", "banned", "link"]
    detail: str
    """For staff and the trace. Never holds the offending text."""


class OutgoingFilter:
    """Screens replies before they are shown."""

    def __init__(
        self,
        *,
        system_prompt: str,
        known: Iterable[str],
        settings: SafetySettings,
        level: Literal["off", "fiction", "standard", "strict"],
    ) -> None:
        self._prompt = PromptWatch(system_prompt)
        self._system_prompt = system_prompt
        self._known = tuple(known)
        self._banned = [regex.compile(pattern, PATTERN_FLAGS) for pattern in settings.banned]
        self._level = level

    def check(self, text: str) -> Flag | None:
        """The verdict on a complete text."""
        return self._built_in(text, 0) or self._banned_match(text)

    def clear(self, text: str, start: int) -> int | Flag:
        """For a growing text that ends at a sentence end and is clear up to `start`.

        Gives a flag that no continuation can lift, or else the position before which none can raise one.
        """
        if flag := self._built_in(text, start):
            return flag
        doubts = [len(text), secret_begun(text, start), self._prompt.read(text, start).start]
        for number, pattern in enumerate(self._banned, 1):
            try:
                found = pattern.search(text, start, partial=True, timeout=_PATTERN_SECONDS)
                # A complete match is preferred to a partial one, even to one that starts earlier.
                if found and not found.partial:
                    if found.end() < len(text) - 1 and "(?!" not in pattern.pattern:
                        return _banned(number)
                    return start
            except TimeoutError:
                return _too_slow(number)
            doubts.append(found.start() if found else None)
        return min(doubt for doubt in doubts if doubt is not None)

    def _built_in(self, text: str, start: int) -> Flag | None:
        for secret in find_secrets(text, max(0, start - REACH)):
            if self._level == "fiction" and secret.suits_a_story(text):
                continue
            always = secret.kind in ("token", "private key")
            if secret.end > start and (always or not self._is_known(text[secret.start : secret.end])):
                return Flag("secret", f"a {secret.kind}")
        if self._prompt.read(text, start).leaked:
            return Flag("prompt_leak", "sentences of the system prompt")
        offends = is_unfit_for_a_story if self._level == "fiction" else is_insulting
        if self._level != "off" and any(map(offends, settled_sentences(text[start:]))):
            return Flag("abuse", "an insult, a slur or a threat")
        if any(link not in self._links for _, link in find_links(text, start)):
            return Flag("link", "a link from neither the documents, the persona nor the conversation")
        return None

    def _banned_match(self, text: str) -> Flag | None:
        for number, pattern in enumerate(self._banned, 1):
            try:
                if pattern.search(text, timeout=_PATTERN_SECONDS):
                    return _banned(number)
            except TimeoutError:
                return _too_slow(number)
        return None

    def _is_known(self, value: str) -> bool:
        whole = re.compile(rf"(?<![A-Za-z0-9]){re.escape(value.strip('!()_`'))}(?![A-Za-z0-9])")
        return any(whole.search(text) for text in self._known)

    @cached_property
    def _links(self) -> KnownLinks:
        return KnownLinks((self._system_prompt, *self._known))


def _banned(number: int) -> Flag:
    return Flag("banned", f"pattern {number} of safety.banned")


def _too_slow(number: int) -> Flag:
    return Flag("banned", f"pattern {number} of safety.banned took too long to try; simplify it")
