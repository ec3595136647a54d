"""Statistics and the audit log, to read at a glance or as CSV."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from bots.chat.menu import Option
from bots.chat.outbound import File, Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.text.formatting import bullets, count, moment, money, paragraphs, plain, shorten, table
from storage import audit, counters
from storage.buttons import StoredButton

Tally = Counter[str]

_OUTCOMES = ("answered", "deflected", "fallback", "unknown", "out_of_scope", "clarify", "blocked", "crisis")
_REASONS = {
    "reason_wrong": "wrong",
    "reason_outdated": "out of date",
    "reason_beside_the_point": "not what was asked",
    "reason_unclear": "unclear",
}
_COLUMNS = (
    *(*_OUTCOMES, "handed_off", "escalated", "helpful", "not_helpful", "tokens", "cost"),
    *("written", "quoted", "suggested", *_REASONS),
)
_LEGEND = "Answered counts what was written, quoted, approved or given by a rule. Days are in UTC."
_BARS = "▁▂▃▄▅▆▇█"
_MOST_DAYS, _DAYS_LISTED, _BARS_SHOWN, _CHANGES_LISTED = 366, 10, 31, 20


def as_csv(name: str, rows: Iterable[Sequence[object]]) -> File:
    def cell(value: object) -> object:
        is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@＝＋－＠"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons starts no cell inside a name either.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([cell(value) for value in row] for row in rows)
    # Excel needs the mark to read UTF-8.
    return File(name=name, content=text.getvalue().encode("utf-8-sig"))


def _days(now: float, number: int) -> list[str]:
    today = datetime.fromtimestamp(now, UTC).date()
    return [(today - timedelta(days=back)).isoformat() for back in reversed(range(number))]


def _asked(tally: Tally) -> int:
    return round(sum(tally[outcome] for outcome in _OUTCOMES))


def _answered(tally: Tally) -> int:
    return round(tally["answered"] + tally["deflected"])


def _unanswered(tally: Tally) -> int:
    return round(tally["unknown"] + tally["out_of_scope"])


def _replies(tally: Tally) -> dict[str, float]:
    """Each message is under one of these."""
    other = _answered(tally) - tally["written"] - tally["quoted"]
    return {
        "Written by a model": tally["written"],
        "Quoted from a document": tally["quoted"],
        "Approved or other answer": other,
        "Passages suggested": tally["suggested"],
        "Unknown": tally["unknown"] - tally["suggested"],
        "Nobody's job": tally["out_of_scope"],
        "Asked back": tally["clarify"],
        "Small talk and fixed lines": tally["fallback"],
        "Blocked": tally["blocked"],
        "Crisis reply": tally["crisis"],
    }


def _reply_table(total: Tally) -> str:
    asked, always = (
        _asked(total),
        ("Written by a model", "Quoted from a document", "Passages suggested", "Unknown"),
    )
    rows = [
        (name, f"{number:,.0f}", f"{number / asked:.0%}")
        for name, number in _replies(total).items()
        if asked and (number > 0 or name in always)
    ]
    return f"**Replies**\n{table(rows)}" if rows else ""


def _feedback(total: Tally) -> str:
    reasons = {name: total[key] for key, name in _REASONS.items()}
    reasons["no reason given"] = total["not_helpful"] - sum(reasons.values())
    given = ", ".join(f"{name} {number:,.0f}" for name, number in reasons.items() if number > 0)
    lines = (
        f"Confirmed as helpful: {total['helpful']:,.0f}",
        f"Not helpful: {total['not_helpful']:,.0f}" + (f" ({given})" if given else ""),
        f"Calls for a person: {total['escalated']:,.0f}",
    )
    return f"**What members said**\n{bullets(lines)}"


def _breakdown(heading: str, tallies: Sequence[tuple[str, Tally]]) -> str:
    """Narrow enough for a chat window. The CSV has every figure."""
    rows = [
        (
            shorten(label, 12),
            *(
                f"{number:.0f}"
                for number in (
                    _asked(tally),
                    tally["written"],
                    tally["quoted"],
                    tally["suggested"],
                    _unanswered(tally) - tally["suggested"],
                )
            ),
            f"+{tally['helpful']:.0f}/-{tally['not_helpful']:.0f}",
        )
        for label, tally in tallies
    ]
    return table([(heading, "Asked", "Written", "Quoted", "Suggested", "Unknown", "Votes"), *rows])


def _spending(tallies: Sequence[tuple[str, Tally]]) -> str:
    rows = [
        (shorten(label, 12), f"{tally['tokens']:,.0f}", money(tally["cost"]))
        for label, tally in tallies
        if tally["tokens"]
    ]
    return f"**Spent on models**\n{table([('Persona', 'Tokens', 'Cost'), *rows])}" if rows else ""


def _trend(values: Sequence[float]) -> str:
    """A bar for each day, or for each few days of a long period."""
    step = -(-len(values) // _BARS_SHOWN)
    sums = [sum(values[max(0, end - step) : end]) for end in range(len(values), 0, -step)][::-1]
    return "".join(_BARS[round(value / max(sums) * (len(_BARS) - 1))] if value > 0 else "·" for value in sums)


def _headline(total: Tally, before: Tally, days: int) -> str:
    asked = _asked(total)
    text = f"**Last {count(days, 'day')}:** {count(asked, 'message')}"
    if asked:
        text += f", {_answered(total) / asked:.0%} answered"
    if _asked(before):
        share = _answered(before) / _asked(before)
        text += f" (the {count(days, 'day')} before: {_asked(before):,} and {share:.0%})"
    if total["handed_off"]:
        text += f", {total['handed_off']:,.0f} handed to a colleague"
    return text


async def _stats(call: Call, values: Values) -> Post | str:
    typed = values["days"].lower().removesuffix("days").removesuffix("d").strip() or "7"
    if not (typed.isdecimal() and len(typed) < 4 and 1 <= int(typed) <= _MOST_DAYS):
        raise Declined(f"Give the days as a number from 1 to {_MOST_DAYS}, such as `/walkon-admin stats 30`.")
    both = _days(call.now, 2 * int(typed))
    days = both[int(typed) :]
    async with call.core.database.read() as connection:
        counted = await counters.by_persona(connection, call.workspace.id, both[0])
    total, before = Tally(), Tally()
    by_day: defaultdict[str, Tally] = defaultdict(Tally)
    by_persona: defaultdict[str, Tally] = defaultdict(Tally)
    for (day, persona), amounts in counted.items():
        for tally in (total, by_day[day], by_persona[persona]) if day >= days[0] else (before,):
            tally.update(amounts)
    if not total:
        return f"Nothing has been asked in the last {count(len(days), 'day')}."
    trends = {
        "Asked": [_asked(by_day[day]) for day in days],
        "Unanswered": [_unanswered(by_day[day]) for day in days],
        "Tokens": [by_day[day]["tokens"] for day in days],
    }
    active = [day for day in days if by_day[day]]
    busiest = sorted(by_persona, key=lambda persona: -_asked(by_persona[persona]))
    personas = [(call.name_of(persona), by_persona[persona]) for persona in busiest]
    personas += [("All", total)] if len(personas) > 1 else []
    text = paragraphs(
        _headline(total, before, len(days)),
        table([(name, _trend(each)) for name, each in trends.items() if any(each)]) if len(days) > 1 else "",
        _reply_table(total),
        _feedback(total),
        _breakdown("Persona", personas),
        _breakdown("Day", [(day[5:], by_day[day]) for day in active[-_DAYS_LISTED:]]),
        _spending(personas),
    )
    return Post(
        text=text, notes=(_LEGEND,), buttons=(call.button("stats_csv", "Get as CSV", {"since": days[0]}),)
    )


async def _stats_csv(call: Call, row: StoredButton) -> Post:
    async with call.core.database.read() as connection:
        counted = await counters.by_persona(connection, call.workspace.id, row.data["since"])
    rows = [
        (day, persona, *(round(amounts.get(name, 0), 6 if name == "cost" else None) for name in _COLUMNS))
        for (day, persona), amounts in counted.items()
    ]
    file = as_csv("walkon-stats.csv", [("day", "persona", *_COLUMNS), *rows])
    return Post(text=f"By day and persona, since {row.data['since']}.", files=(file,))


async def _audit(call: Call, _: Values) -> Post | str:
    async with call.core.database.read() as connection:
        entries = await audit.latest(connection, call.workspace.id, _CHANGES_LISTED)
    if not entries:
        return "Nothing has been changed from chat."
    lines = (
        f"{moment(each.at)}: **{plain(each.name or each.member)}** {plain(each.what, 200)}"
        for each in entries
    )
    text = paragraphs("**The latest changes**", bullets(lines))
    return Post(text=text, buttons=(call.button("audit_csv", "Get all as CSV"),))


async def _audit_csv(call: Call, _: StoredButton) -> Post:
    async with call.core.database.read() as connection:
        entries = await audit.latest(connection, call.workspace.id, None)
    rows = [
        (
            datetime.fromtimestamp(each.at, UTC).isoformat(timespec="seconds"),
            each.member,
            each.name,
            each.what,
        )
        for each in entries
    ]
    file = as_csv("walkon-audit.csv", [("time", "member", "name", "change"), *rows])
    return Post(text=f"{count(len(rows), 'change')}, the newest first.", files=(file,))


ACTIONS = (
    CommandAction(
        "stats",
        "See what was asked, answered and spent.",
        Rights.ADMIN,
        _stats,
        (Option(name="days", description="How far back. Left out: 7", required=False),),
    ),
    CommandAction("audit", "See who changed what.", Rights.ADMIN, _audit),
    ButtonAction("stats_csv", Rights.ADMIN, _stats_csv),
    ButtonAction("audit_csv", Rights.ADMIN, _audit_csv),
)
