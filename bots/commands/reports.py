"""Statistics and the audit log, to read at a glance or as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from bots.admin import reports
from bots.admin.reports import Tally
from bots.chat.menu import Option
from bots.chat.outbound import File, Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, Values
from bots.commands.call import Call, Declined
from bots.conversation.buttons import (
    AuditCsv,
    StatsCsv,
)
from bots.text.formatting import bullets, count, fill, moment, money, paragraphs, plain, shorten, table
from storage.buttons import StoredButton

_REASONS = {
    "reason_wrong": "wrong",
    "reason_outdated": "out of date",
    "reason_beside_the_point": "not what was asked",
    "reason_unclear": "unclear",
}
_COLUMNS = (
    *(*reports.OUTCOMES, "handed_off", "escalated", "helpful", "not_helpful", "tokens", "cost"),
    *("written", "quoted", "suggested", *_REASONS),
)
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


def _replies(call: Call, tally: Tally) -> dict[str, float]:
    """Each message is under one of these."""
    other = reports.answered(tally) - tally["written"] - tally["quoted"]
    return {
        call.words.outcome_written: tally["written"],
        call.words.outcome_quoted: tally["quoted"],
        call.words.outcome_other_answer: other,
        call.words.outcome_suggested: tally["suggested"],
        call.words.outcome_unknown: tally["unknown"] - tally["suggested"],
        call.words.outcome_nobodys: tally["out_of_scope"],
        call.words.outcome_asked_back: tally["clarify"],
        call.words.outcome_small_talk: tally["fallback"],
        call.words.outcome_blocked: tally["blocked"],
        call.words.outcome_crisis: tally["crisis"],
    }


def _reply_table(call: Call, total: Tally) -> str:
    asked, always = (
        reports.asked(total),
        (
            call.words.outcome_written,
            call.words.outcome_quoted,
            call.words.outcome_suggested,
            call.words.outcome_unknown,
        ),
    )
    rows = [
        (name, f"{number:,.0f}", f"{number / asked:.0%}")
        for name, number in _replies(call, total).items()
        if asked and (number > 0 or name in always)
    ]
    return fill(call.words.stats_replies, table=table(rows)) if rows else ""


def _feedback(call: Call, total: Tally) -> str:
    reasons = {name: total[key] for key, name in _REASONS.items()}
    reasons[call.words.vote_no_reason] = total["not_helpful"] - sum(reasons.values())
    given = ", ".join(f"{name} {number:,.0f}" for name, number in reasons.items() if number > 0)
    lines = (
        fill(call.words.stats_confirmed, count=f"{total['helpful']:,.0f}"),
        fill(call.words.stats_not_helpful, count=f"{total['not_helpful']:,.0f}")
        + (f" ({given})" if given else ""),
        fill(call.words.stats_calls, count=f"{total['escalated']:,.0f}"),
    )
    return fill(call.words.stats_members_said, lines=bullets(lines))


def _breakdown(call: Call, heading: str, tallies: Sequence[tuple[str, Tally]]) -> str:
    """Narrow enough for a chat window. The CSV has every figure."""
    rows = [
        (
            shorten(label, 12),
            *(
                f"{number:.0f}"
                for number in (
                    reports.asked(tally),
                    tally["written"],
                    tally["quoted"],
                    tally["suggested"],
                    reports.unanswered(tally) - tally["suggested"],
                )
            ),
            f"+{tally['helpful']:.0f}/-{tally['not_helpful']:.0f}",
        )
        for label, tally in tallies
    ]
    words = call.words
    kinds = (words.column_written, words.column_quoted, words.column_suggested, words.column_unknown)
    return table([(heading, words.column_asked, *kinds, words.column_votes), *rows])


def _spending(call: Call, tallies: Sequence[tuple[str, Tally]]) -> str:
    rows = [
        (shorten(label, 12), f"{tally['tokens']:,.0f}", money(tally["cost"]))
        for label, tally in tallies
        if tally["tokens"]
    ]
    heads = (call.words.column_persona, call.words.column_tokens, call.words.column_cost)
    return fill(call.words.stats_spent, table=table([heads, *rows])) if rows else ""


def _trend(values: Sequence[float]) -> str:
    """A bar for each day, or for each few days of a long period."""
    step = -(-len(values) // _BARS_SHOWN)
    sums = [sum(values[max(0, end - step) : end]) for end in range(len(values), 0, -step)][::-1]
    return "".join(_BARS[round(value / max(sums) * (len(_BARS) - 1))] if value > 0 else "·" for value in sums)


def _headline(call: Call, total: Tally, before: Tally, days: int) -> str:
    asked = reports.asked(total)
    text = fill(call.words.stats_period, days=count(days, "day"), messages=count(asked, "message"))
    if asked:
        text += fill(call.words.stats_answered, share=f"{reports.answered(total) / asked:.0%}")
    if reports.asked(before):
        share = reports.answered(before) / reports.asked(before)
        text += fill(
            call.words.stats_period_before,
            days=count(days, "day"),
            count=f"{reports.asked(before):,}",
            share=f"{share:.0%}",
        )
    if total["handed_off"]:
        text += fill(call.words.stats_handed_over, count=f"{total['handed_off']:,.0f}")
    return text


async def _stats(call: Call, values: Values) -> Post | str:
    typed = values["days"].lower().removesuffix("days").removesuffix("d").strip() or "7"
    if not (typed.isdecimal() and len(typed) < 4 and 1 <= int(typed) <= _MOST_DAYS):
        raise Declined(fill(call.words.stats_bad_days, most=_MOST_DAYS))
    found = await reports.stats(call, int(typed))
    days, total, by_day, by_persona = found.days, found.total, found.by_day, found.by_persona
    if not total:
        return fill(call.words.stats_empty, days=count(len(days), "day"))
    trends = {
        call.words.column_asked: [reports.asked(by_day[day]) for day in days],
        call.words.column_unanswered: [reports.unanswered(by_day[day]) for day in days],
        call.words.column_tokens: [by_day[day]["tokens"] for day in days],
    }
    active = [day for day in days if by_day[day]]
    busiest = sorted(by_persona, key=lambda persona: -reports.asked(by_persona[persona]))
    personas = [(call.name_of(persona), by_persona[persona]) for persona in busiest]
    personas += [(call.words.row_all, total)] if len(personas) > 1 else []
    text = paragraphs(
        _headline(call, total, found.before, len(days)),
        table([(name, _trend(each)) for name, each in trends.items() if any(each)]) if len(days) > 1 else "",
        _reply_table(call, total),
        _feedback(call, total),
        _breakdown(call, call.words.column_persona, personas),
        _breakdown(call, call.words.column_day, [(day[5:], by_day[day]) for day in active[-_DAYS_LISTED:]]),
        _spending(call, personas),
    )
    return Post(
        text=text,
        notes=(call.words.stats_footnote,),
        buttons=(call.button(call.words.stats_csv_label, StatsCsv(since=days[0])),),
    )


async def _stats_csv(call: Call, row: StoredButton) -> Post:
    since = StatsCsv.of(row).since
    counted = await reports.counted_since(call, since)
    rows = [
        (day, persona, *(round(amounts.get(name, 0), 6 if name == "cost" else None) for name in _COLUMNS))
        for (day, persona), amounts in counted.items()
    ]
    file = as_csv("walkon-stats.csv", [("day", "persona", *_COLUMNS), *rows])
    return Post(text=fill(call.words.stats_csv_note, since=since), files=(file,))


async def _audit(call: Call, _: Values) -> Post | str:
    entries = await reports.changes(call, _CHANGES_LISTED)
    if not entries:
        return call.words.audit_none
    lines = (
        f"{moment(each.at)}: **{plain(each.name or each.member)}** {plain(each.what, 200)}"
        for each in entries
    )
    text = paragraphs(call.words.audit_title, bullets(lines))
    return Post(text=text, buttons=(call.button(call.words.audit_csv_label, AuditCsv()),))


async def _audit_csv(call: Call, _: StoredButton) -> Post:
    entries = await reports.changes(call, None)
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
    return Post(text=fill(call.words.audit_csv_note, changes=count(len(rows), "change")), files=(file,))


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
