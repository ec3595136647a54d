"""What needs attention, and how the bot has done over time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from aiohttp import web

from bots.admin import exchanges, reports, shelves, sources
from bots.admin.reports import Stats, Tally
from bots.text.formatting import count, money
from walkon.web.console.charts import Chart, Series, percentile
from walkon.web.console.rendering import seconds, without_marks
from walkon.web.console.visit import Route, Visit, number

PERIODS = (7, 30, 90)
_LISTED = 6
_NEARLY_SPENT = 0.8


@dataclass(frozen=True)
class Alert:
    """Something that is wrong, and the page on which to mend it."""

    text: str
    address: str


async def _overview(visit: Visit) -> web.Response:
    viewer = visit.viewer
    if not viewer.is_admin:
        return visit.redirect(visit.url("inbox"))
    days = wanted if (wanted := number(visit.asked("days"))) in PERIODS else 30
    stats, status = await reports.stats(viewer, days), await reports.status(viewer)
    waits = await reports.waits(viewer, stats.days[0])
    all_waits = Counter[float]()
    for each in waits.values():
        all_waits.update(each)
    return await visit.page(
        "overview",
        days=days,
        has_history=bool(reports.asked(stats.total + stats.before) or "days" in visit.request.query),
        periods=PERIODS,
        alerts=[*_alerts(visit, status), *await _source_alerts(visit)],
        asked=reports.asked(stats.total),
        asked_before=reports.asked(stats.before),
        answered=reports.answered(stats.total),
        answered_before=reports.answered(stats.before),
        total=stats.total,
        median=percentile(all_waits, 0.5),
        slow=percentile(all_waits, 0.9),
        charts=[*_outcomes(stats), _waits(stats, waits), _spend(visit, stats)],
        popular=await exchanges.popular(viewer, _LISTED),
        latest=exchanges.LATEST,
        has_documents=any(
            viewer.workspace.snapshot.library.shelf.has_documents(id, viewer.workspace.id)
            for id in viewer.workspace.cast
        ),
    )


def _alerts(visit: Visit, status: reports.Status) -> Iterator[Alert]:
    workspace = visit.viewer.workspace
    if workspace.stored.overrides.get("paused"):
        yield Alert("The bot is paused everywhere.", visit.url("channels"))
    for fault in status.faults:
        yield Alert(without_marks(fault), visit.url("health"))
    for name, used in (("tokens", status.tokens), ("cost", status.cost)):
        limit = getattr(workspace.budgets, f"{name}_per_workspace_per_day")
        if limit and used >= _NEARLY_SPENT * limit:
            yield Alert(f"{used / limit:.0%} of today's budget for {name} is spent.", visit.url("settings"))


async def _source_alerts(visit: Visit) -> list[Alert]:
    alerts, page = [], visit.url("knowledge")
    if skipped := await shelves.unread(visit.viewer):
        alerts.append(
            Alert(f"{count(len(skipped), 'document')} could not be read, in whole or in part.", page)
        )
    for status in await sources.statuses(visit.viewer):
        if status.report.failure or status.report.held:
            what = "could not be fetched" if status.report.failure else "would lose most of its pages"
            alerts.append(Alert(f"A website or repository {what}.", page))
    return list(dict.fromkeys(alerts))


def _daily(stats: Stats, of: Callable[[Tally], float]) -> list[float]:
    return [of(stats.by_day[day]) for day in stats.days]


def _outcomes(stats: Stats) -> list[Chart]:
    def others(tally: Tally) -> float:
        return reports.asked(tally) - reports.answered(tally) - reports.unanswered(tally)

    outcomes = [
        Series("Answered", "main", _daily(stats, reports.answered)),
        Series("No answer", "warn", _daily(stats, reports.unanswered)),
        Series("Other", "muted", _daily(stats, others)),
    ]
    votes = [
        Series("Helpful", "good", _daily(stats, lambda tally: max(tally["helpful"], 0))),
        Series("Not helpful", "bad", _daily(stats, lambda tally: max(tally["not_helpful"], 0))),
    ]
    return [
        Chart(title="Outcomes", days=stats.days, series=outcomes, shown=_whole, empty="Nothing was asked."),
        Chart(
            title="Confirmed answers",
            days=stats.days,
            series=votes,
            shown=_whole,
            empty="Nobody has voted yet.",
        ),
    ]


def _waits(stats: Stats, waits: Mapping[str, Mapping[float, float]]) -> Chart:
    half, most = ([percentile(waits.get(day, {}), share) for day in stats.days] for share in (0.5, 0.9))
    rest = [slow - usual for usual, slow in zip(half, most, strict=True)]
    return Chart(
        title="Time to reply",
        days=stats.days,
        series=[Series("Median", "main", half), Series("Nine in ten", "soft", rest)],
        shown=seconds,
        empty="No reply has been timed yet.",
        is_cumulative=True,
    )


def _spend(visit: Visit, stats: Stats) -> Chart:
    """In what the budget is set in, else in money if the models have prices."""
    budgets = visit.viewer.workspace.budgets
    in_money = bool(
        budgets.cost_per_workspace_per_day
        or (stats.total["cost"] and not budgets.tokens_per_workspace_per_day)
    )
    name = "cost" if in_money else "tokens"
    return Chart(
        title="Spend",
        days=stats.days,
        series=[Series(name.capitalize(), "main", _daily(stats, lambda tally: max(tally[name], 0)))],
        shown=money if in_money else _whole,
        empty="No model was called, so nothing was spent.",
        limit=getattr(budgets, f"{name}_per_workspace_per_day"),
    )


def _whole(value: float) -> str:
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if value >= 10 * size or (value >= size and not value % (size / 10)):
            return f"{value / size:,.1f}".removesuffix(".0") + unit
    return f"{value:,.0f}"


ROUTES = (Route("GET", "", "staff", _overview),)
