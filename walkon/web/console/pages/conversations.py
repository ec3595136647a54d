"""Finding and reading what the bot has said, and keeping a reply as a test."""

import math
from datetime import UTC, datetime, timedelta
from typing import Literal, cast, get_args

from aiohttp import web

from bots.admin import exchanges, personas, reports, reviews, shelves
from bots.admin.exchanges import Exchange
from bots.admin.preview import PersonaEdit
from bots.conversation.trace import Retrieve
from personas.loader import dump_persona, parse_persona
from personas.schema import Outcome, PersonaTest
from storage.browsing import Filter, Position
from walkon.web.console.pages import previews
from walkon.web.console.visit import REFUSALS, Route, Visit, number

_PAGE = 25
# A page looks through the newest turns only, and so comes at once. It then asks for the older ones itself.
_AT_FIRST, _THEREAFTER = 1000, 20_000
_MOST_WORDS = 8
_FILTERS = ("q", "persona", "channel", "outcome", "vote", "from", "to")
_TEST_FIELDS = ("host", "say", "persona", "outcome", "source", "contains", "excludes")


async def _list(visit: Visit) -> web.Response:
    given = {name: visit.asked(name) for name in _FILTERS}
    wanted = Filter(
        words=given["q"].split()[:_MOST_WORDS],
        persona=given["persona"],
        channel=given["channel"],
        outcome=given["outcome"],
        vote=cast(Literal["up", "down"], given["vote"]) if given["vote"] in ("up", "down") else "",
        since=_start_of(given["from"]),
        until=_start_of(given["to"], days_later=1),
    )
    before, shown = _position(visit.asked("before")), min(number(visit.asked("shown")), _PAGE - 1)
    found, goes_on = await exchanges.find(
        visit.viewer, wanted, before=before, most=_PAGE - shown, among=_THEREAFTER if before else _AT_FIRST
    )
    shown += len(found)
    after = goes_on and f"{goes_on[0]!r}_{goes_on[1]}"
    values = {
        "found": found,
        "shown": shown,
        "channels": await exchanges.channels_in_use(visit.viewer),
        "older": after and visit.url("conversations", **given, before=after),
        "rest": after and shown < _PAGE and visit.url("conversations", **given, before=after, shown=shown),
        "newest": before and visit.url("conversations", **given),
        "is_filtered": any(given.values()),
    }
    if visit.is_partial:
        return visit.part("conversation_rows", status=200, **values)
    return await visit.page(
        "conversations", status=200, given=given, outcomes=(*reports.OUTCOMES, "failed"), **values
    )


def _start_of(day: str, days_later: int = 0) -> float | None:
    try:
        return (datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(days_later)).timestamp()
    except (ValueError, OverflowError):
        return None


def _position(text: str) -> Position | None:
    at, _, id = text.partition("_")
    try:
        return (float(at), number(id)) if math.isfinite(float(at)) else None
    except ValueError:
        return None


async def _one(visit: Visit) -> web.Response:
    viewer, id = visit.viewer, number(visit.path("turn"))
    turns = await exchanges.conversation_of(viewer, id)
    chosen = next(each for each in turns if each.trace.id == id)
    searches = [
        (step, await shelves.found_in(viewer, step)) for step in chosen.steps_of(Retrieve) if step.passages
    ]
    return await visit.page(
        "conversation",
        turns=turns,
        chosen=chosen,
        searches=searches,
        unposted=await reviews.of(viewer, chosen),
        link=exchanges.link_to(viewer, chosen.trace),
        channels=await exchanges.channels_in_use(viewer),
    )


async def _exchange(visit: Visit) -> Exchange:
    turn = await exchanges.turn_of(visit.viewer, number(visit.path("turn")))
    return (await exchanges.with_texts(visit.viewer, [turn]))[0]


async def _test_form(visit: Visit) -> web.Response:
    exchange, cast = await _exchange(visit), visit.viewer.workspace.cast
    speaker = cast.get(exchange.trace.persona or "", cast.default).id
    is_good = exchange.trace.outcome in ("answered", "deflected") and not exchange.down
    values = dict.fromkeys(_TEST_FIELDS, "") | {
        "host": speaker,
        "say": exchange.question,
        "persona": speaker,
        "outcome": exchange.trace.outcome if is_good else "answered",
        "source": next((each.document for each in exchange.sources if is_good), ""),
    }
    return await _show_test(visit, exchange, values)


async def _show_test(
    visit: Visit, exchange: Exchange, values: dict[str, str], fault: str = ""
) -> web.Response:
    return await visit.page(
        "test",
        status=400 if fault else 200,
        exchange=exchange,
        values=values,
        fault=fault,
        outcomes=get_args(Outcome),
    )


async def _save_test(visit: Visit) -> web.Response:
    viewer, exchange = visit.viewer, await _exchange(visit)
    values = {name: visit.typed(name).strip() for name in _TEST_FIELDS}
    if not values["say"] or values["outcome"] not in ("", *get_args(Outcome)):
        return await _show_test(visit, exchange, values, "A test needs a question.")
    expected = {name: viewer.masked(text) for name, text in values.items() if text and name != "host"}
    try:
        host = viewer.persona(values["host"])
        persona, _ = parse_persona(host.id, personas.editable(viewer, host), host.id)
        tested = persona.model_copy(update={"tests": (*persona.tests, PersonaTest.model_validate(expected))})
        edit = PersonaEdit(host.id, dump_persona(tested))
        return await previews.begin(visit, [edit], based_on=personas.version(viewer, host.id))
    except REFUSALS as refusal:
        return await _show_test(visit, exchange, values, visit.worded(refusal))


ROUTES = (
    Route("GET", "/conversations", "staff", _list),
    Route("GET", "/conversations/{turn}", "staff", _one),
    Route("GET", "/conversations/{turn}/test", "admin", _test_form),
    Route("POST", "/conversations/{turn}/test", "admin", _save_test),
)
