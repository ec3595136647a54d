"""A trace, in words."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bots.conversation.trace import Retrieve, Step, Support, Total
from bots.text.formatting import bullets, code, count, money, paragraphs, plain
from storage.tables import Json
from storage.traces import StoredTrace

_OUTCOMES = {
    "answered": "Answered",
    "deflected": "Answered by a rule",
    "fallback": "Given a canned reply",
    "unknown": "Not in the documents",
    "out_of_scope": "Nobody's job",
    "clarify": "Asked back",
    "blocked": "Blocked",
    "crisis": "Sent the crisis reply",
    "cued": "Followed a button",
    "failed": "Failed",
    "ignored": "Not answered",
}
_DECISIONS = {
    "stay": "stays",
    "hand_off": "hands off",
    "choose": "lets the member choose",
    "nobody": "nobody's job",
}
_REFUSALS = {
    "rate_limited": "over the member's rate limit",
    "busy": "the queue was full",
    "stale": "it had waited too long",
    "not_served": "the author is not served",
    "which_workspace": "asked which server it is about",
}
_SCORES_SHOWN = 5


def explain(trace: StoredTrace, *, to_author: bool = False) -> str:
    """Markdown. The caller has settled that the reader may see it. The support line stays private."""
    headline = f"**{_OUTCOMES.get(trace.outcome, trace.outcome)}**"
    if trace.outcome == "ignored" and not trace.steps:
        return f"{headline}, because {trace.reason}."
    headline += f" · {code(trace.persona)}" if trace.persona else ""
    headline += " · in private" if trace.private else ""
    left_out = (Total,) if to_author else (Total, Support)
    steps = [step for step in map(Step.load, trace.steps) if step]
    shown = (step for step in steps if not isinstance(step, left_out))
    return paragraphs(
        headline,
        f"> {plain(trace.question, 200)}" if trace.question else "",
        bullets([f"**Woke:** {trace.reason}", *map(_step, shown)]),
        _total(steps),
    )


def explain_private(trace: StoredTrace) -> str:
    """The same words for a private persona's answer, a limited document and a cry for help."""
    return f"**Handled in private.** The bot woke because {trace.reason}. Only its author can see more."


def _step(step: Step) -> str:
    """Each teller takes the details that it knows; any others are listed as they are."""
    details = step.stored()
    stage, milliseconds = details.pop("stage"), details.pop("ms", None)
    details.pop("passages", None)
    passages = step.passages if isinstance(step, Retrieve) else ()
    said = _TELLERS[stage](details) if stage in _TELLERS else []
    said += [_detail(name, value) for name, value in details.items()]
    line = f"**{stage.capitalize()}:** {'; '.join(filter(None, said)) or 'done'}"
    if milliseconds is not None:
        line += f" · {_time(milliseconds)}"
    return line + "".join(f"\n  - {each.score:.2f} {plain(each.title)}" for each in passages)


def _detail(name: str, value: object) -> str:
    if name in ("because", "quiet", "ignored", "dropped", "error"):
        return ("failed: " if name == "error" else "") + plain(str(value), 400).replace("\\`", "`")
    return f"{name.replace('_', ' ')} {_value(value)}"


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{plain(str(key))} {_value(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return plain(str(value), 300)


def _say(details: Json, name: str, words: Callable[[Any], str]) -> str:
    return words(details.pop(name)) if name in details else ""


def _recall(details: Json) -> list[str]:
    return [
        _say(details, "lines", lambda lines: count(lines, "earlier line") if lines else "a new conversation"),
        _say(details, "read_from_thread", lambda lines: f"{lines} read from the thread"),
    ]


def _cast(details: Json) -> list[str]:
    return [
        _say(details, "speaker", code) + _say(details, "host", lambda host: f", as the guest of {code(host)}")
    ]


def _screen_in(details: Json) -> list[str]:
    return [
        _say(details, "refusal", lambda refusal: f"refused: {_REFUSALS.get(refusal, refusal)}"),
        _say(details, "safety", plain),
        _say(details, "concern", lambda concern: f"concern: {concern.replace('_', ' ')}"),
        _say(details, "topic", lambda topic: f"topic: {topic.replace('_', ' ')}"),
        _say(details, "type", lambda kind: f"type: {kind.replace('_', ' ')}"),
    ]


def _route(details: Json) -> list[str]:
    decision = _say(details, "decision", lambda decision: _DECISIONS.get(decision, plain(decision)))
    to = _say(details, "to", lambda personas: f" ({', '.join(map(code, personas))})")
    best = sorted(details.pop("scores", {}).items(), key=lambda score: -score[1])[:_SCORES_SHOWN]
    scores = ", ".join(f"{code(persona)} {score:.2f}" for persona, score in best)
    return [decision + to, _say(details, "because", lambda reason: _detail("because", reason)), scores]


def _handoff(details: Json) -> list[str]:
    return [_say(details, "to", lambda guest: f"{code(guest)} walks on")]


def _retrieve(details: Json) -> list[str]:
    return [
        _say(details, "of", lambda persona: f"the documents of {code(persona)}"),
        _say(
            details, "answers", lambda answers: "sure enough to quote" if answers else "too unsure to quote"
        ),
        _say(details, "again", lambda passages: f"{count(passages, 'passage')} of the last answer"),
    ]


def _respond(details: Json) -> list[str]:
    return [
        _say(details, "model", code),
        _say(details, "tokens", lambda tokens: count(tokens, "token")),
        _say(details, "cost", lambda cost: f"cost {money(cost)}" if cost else ""),
    ]


def _specialist(details: Json) -> list[str]:
    if "asked" in details:
        return [f"{code(details.pop('by'))} asks {code(details.pop('asked'))}", *_recall(details)]
    return [_say(details, "of", code), *_respond(details)]


def _tool(details: Json) -> list[str]:
    return [_say(details, "name", code), _say(details, "failed", lambda _: "failed")]


def _screen_out(details: Json) -> list[str]:
    return [_say(details, "passed", lambda passed: "passed" if passed else "withheld")]


_TELLERS: dict[str, Callable[[Json], list[str]]] = {
    "recall": _recall,
    "cast": _cast,
    "screen in": _screen_in,
    "route": _route,
    "handoff": _handoff,
    "retrieve": _retrieve,
    "respond": _respond,
    "specialist": _specialist,
    "tool": _tool,
    "screen out": _screen_out,
    "grade": _screen_out,
}


def _total(steps: Sequence[Step]) -> str:
    total = next((step for step in steps if isinstance(step, Total)), None)
    if total is None:
        return ""
    parts = [_time(sum(step.ms or 0 for step in steps))]
    if total.calls:
        parts += [count(total.calls, "model call"), count(total.tokens, "token")]
    else:
        parts.append("no model call")
    if total.cost:
        parts.append(f"cost {money(total.cost)}")
    return f"**In all:** {' · '.join(parts)}"


def _time(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.1f} s" if milliseconds >= 1000 else f"{milliseconds:.0f} ms"
