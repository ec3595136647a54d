"""Admins' regular expressions. Synchronous, and bounded in time: call them in a thread."""

import logging
import time
from collections.abc import Iterable

import regex

from personas.fields import PATTERN_FLAGS
from personas.schema import Rule

log = logging.getLogger(__name__)

RULE_SECONDS = 0.25
TOTAL_SECONDS = 1.0


def search(pattern: str, text: str) -> regex.Match[str] | None:
    """The first match, without regard to case. A pattern that takes too long counts as no match."""
    try:
        return regex.search(pattern, text, PATTERN_FLAGS, timeout=RULE_SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        log.warning("The pattern %r took too long and was skipped. Avoid a repeat inside a repeat.", pattern)
        return None


def first_reply(rules: Iterable[Rule], text: str) -> str | None:
    """The reply of the first rule that matches, with `{input}` filled in."""
    deadline = time.monotonic() + TOTAL_SECONDS
    for rule in rules:
        if time.monotonic() > deadline:
            log.warning("The rules took too long; those from %r on were skipped.", rule.match)
            break
        if search(rule.match, text):
            return fill_input(rule.reply, text)
    return None


def fill_input(reply: str, text: str) -> str:
    return reply.replace("{input}", text)
