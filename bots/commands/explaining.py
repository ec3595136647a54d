"""A trace, in words."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from bots.conversation.trace import Cite, Retrieve, Reuse, Step, Support, Total
from bots.text.formatting import bullets, code, count, duration, fill, money, paragraphs, plain
from bots.wording.admin import AdminLines
from storage.tables import Json
from storage.traces import StoredTrace

_BUILT_IN = AdminLines()
_SCORES_SHOWN = 5


def explain(
    trace: StoredTrace, words: AdminLines = _BUILT_IN, *, to_author: bool = False, when: str = ""
) -> str:
    """Markdown. The caller has settled that the reader may see it. The support line stays private."""
    outcome = f"**{getattr(words, f'why_outcome_{trace.outcome}', trace.outcome)}**"
    if trace.outcome == "ignored" and not trace.steps:
        return _joined(fill(words.why_ignored, outcome=outcome, reason=trace.reason), when)
    steps = [step for step in map(Step.load, trace.steps) if step]
    shown = (_line(words, step) for step in tellable(steps, to_author=to_author))
    persona = code(trace.persona) if trace.persona else ""
    return paragraphs(
        _joined(outcome, persona, words.why_in_private if trace.private else "", when),
        f"> {plain(trace.question, 200)}" if trace.question else "",
        bullets([fill(words.why_woke, reason=trace.reason), *shown]),
        _total(words, steps),
    )


def explain_private(trace: StoredTrace, words: AdminLines) -> str:
    """The same words for a private persona's answer, a limited document and a cry for help."""
    return fill(words.why_private, reason=trace.reason)


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def tellable(steps: Iterable[Step], *, to_author: bool = False) -> list[Step]:
    left_out = (Total, Cite, Reuse) if to_author else (Total, Cite, Reuse, Support)
    return [step for step in steps if not isinstance(step, left_out)]


def tell(step: Step, words: AdminLines) -> str:
    """Each teller takes the details that it knows; any others are listed as they are."""
    details = {
        name: value for name, value in step.stored().items() if name not in ("stage", "ms", "passages")
    }
    said = _TELLERS[step.stage](words, details) if step.stage in _TELLERS else []
    said += [_detail(name, value) for name, value in details.items()]
    return "; ".join(filter(None, said)) or "done"


def _line(words: AdminLines, step: Step) -> str:
    line = f"**{step.stage.capitalize()}:** {tell(step, words)}"
    if step.ms is not None:
        line += f" · {_time(step.ms)}"
    passages = step.passages if isinstance(step, Retrieve) else ()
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


def _say(details: Json, name: str, worded: Callable[[Any], str]) -> str:
    return worded(details.pop(name)) if name in details else ""


def _recall(words: AdminLines, details: Json) -> list[str]:
    return [
        _say(
            details,
            "lines",
            lambda lines: count(lines, "earlier line") if lines else words.why_new_conversation,
        ),
        _say(details, "read_from_thread", lambda lines: fill(words.why_read_from_thread, count=lines)),
    ]


def _cast(words: AdminLines, details: Json) -> list[str]:
    return [
        _say(details, "speaker", code)
        + _say(details, "host", lambda host: fill(words.why_as_guest, host=code(host)))
    ]


def _screen_in(words: AdminLines, details: Json) -> list[str]:
    return [
        _say(
            details,
            "refusal",
            lambda refusal: getattr(words, f"why_refused_{refusal}", f"refused: {refusal}"),
        ),
        _say(details, "safety", plain),
        _say(details, "concern", lambda concern: f"concern: {concern.replace('_', ' ')}"),
        _say(details, "topic", lambda topic: f"topic: {topic.replace('_', ' ')}"),
        _say(details, "type", lambda kind: f"type: {kind.replace('_', ' ')}"),
    ]


def _route(words: AdminLines, details: Json) -> list[str]:
    decision = _say(
        details, "decision", lambda decision: getattr(words, f"why_route_{decision}", plain(decision))
    )
    to = _say(details, "to", lambda personas: f" ({', '.join(map(code, personas))})")
    best = sorted(details.pop("scores", {}).items(), key=lambda score: -score[1])[:_SCORES_SHOWN]
    scores = ", ".join(f"{code(persona)} {score:.2f}" for persona, score in best)
    return [decision + to, _say(details, "because", lambda reason: _detail("because", reason)), scores]


def _handoff(words: AdminLines, details: Json) -> list[str]:
    return [_say(details, "to", lambda guest: fill(words.why_walks_on, guest=code(guest)))]


def _retrieve(words: AdminLines, details: Json) -> list[str]:
    return [
        _say(details, "of", lambda persona: fill(words.why_documents_of, persona=code(persona))),
        _say(details, "answers", lambda answers: words.why_sure if answers else words.why_unsure),
        _say(
            details,
            "again",
            lambda passages: fill(words.why_passages_again, passages=count(passages, "passage")),
        ),
    ]


def _respond(words: AdminLines, details: Json) -> list[str]:
    return [
        _say(details, "model", code),
        _say(details, "tokens", lambda tokens: count(tokens, "token")),
        _say(details, "cost", lambda cost: f"cost {money(cost)}" if cost else ""),
    ]


def _specialist(words: AdminLines, details: Json) -> list[str]:
    if "asked" in details:
        return [f"{code(details.pop('by'))} asks {code(details.pop('asked'))}", *_recall(words, details)]
    return [_say(details, "of", code), *_respond(words, details)]


def _tool(words: AdminLines, details: Json) -> list[str]:
    return [_say(details, "name", code), _say(details, "failed", lambda _: "failed")]


def _cache(words: AdminLines, details: Json) -> list[str]:
    return [
        fill(words.why_cache_hit, name=code(details.pop("name")), age=duration(details.pop("age_seconds")))
    ]


def _screen_out(words: AdminLines, details: Json) -> list[str]:
    return [_say(details, "passed", lambda passed: "passed" if passed else "withheld")]


_TELLERS: dict[str, Callable[[AdminLines, Json], list[str]]] = {
    "recall": _recall,
    "cast": _cast,
    "screen in": _screen_in,
    "route": _route,
    "handoff": _handoff,
    "retrieve": _retrieve,
    "respond": _respond,
    "specialist": _specialist,
    "tool": _tool,
    "cache": _cache,
    "screen out": _screen_out,
    "grade": _screen_out,
}


def _total(words: AdminLines, steps: Sequence[Step]) -> str:
    total = next((step for step in steps if isinstance(step, Total)), None)
    if total is None:
        return ""
    parts = [_time(sum(step.ms or 0 for step in steps))]
    if total.calls:
        parts += [count(total.calls, "model call"), count(total.tokens, "token")]
    else:
        parts.append(words.why_no_model_call)
    if total.cost:
        parts.append(f"cost {money(total.cost)}")
    return fill(words.why_total, totals=_joined(*parts))


def _time(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.1f} s" if milliseconds >= 1000 else f"{milliseconds:.0f} ms"
