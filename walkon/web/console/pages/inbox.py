"""All that waits for staff."""

import hashlib
from collections.abc import Awaitable, Callable, Sequence

from aiohttp import web

from bots.admin import backlog, coming_back, exchanges, offering, reviews
from bots.text.formatting import count
from storage.escalations import Escalation
from walkon.web.console.visit import Route, Visit, number, numbers

_LISTED = 20
_MOST_LISTED = 200
TABS = {
    "gaps": "Gaps",
    "requests": "Requests for a person",
    "suggestions": "Suggested answers",
    "offers": "Come back",
    "drafts": "Trial drafts",
    "withheld": "Withheld",
}


async def _first(visit: Visit) -> web.Response:
    waiting = await reviews.waiting(visit.viewer)
    return visit.redirect(
        visit.url(
            "inbox",
            "requests" if waiting["requests"] else next((tab for tab in TABS if waiting[tab]), "gaps"),
        )
    )


async def _tab(visit: Visit) -> web.Response:
    viewer, tab = visit.viewer, visit.path("tab")
    most = min(number(visit.asked("most")) or _LISTED, _MOST_LISTED)
    lists: dict[str, Callable[[], Awaitable[tuple[Sequence[object], int]]]] = {
        "gaps": lambda: backlog.gaps(viewer, most),
        "requests": lambda: backlog.requests(viewer, most),
        "suggestions": lambda: coming_back.suggestions(viewer, most),
        "offers": lambda: coming_back.offers(viewer, most),
        "drafts": lambda: reviews.unposted(viewer, "draft", most),
        "withheld": lambda: reviews.unposted(viewer, "withheld", most),
    }
    if tab not in lists:
        raise web.HTTPNotFound
    items, total = await lists[tab]()
    return await visit.page(
        "inbox",
        tab=tab,
        tabs=TABS,
        items=items,
        total=total,
        more=len(items) == most < min(total, _MOST_LISTED) and visit.url("inbox", tab, most=most + _LISTED),
        is_searching=tab == "offers" and offering.is_searching(viewer),
        handle_of=_handle_of,
        dismissed=visit.asked("dismissed"),
        channels=await exchanges.channels_in_use(viewer),
    )


async def _dismiss_gap(visit: Visit) -> web.Response:
    turns = await exchanges.turns_of(visit.viewer, numbers(visit.typed("turns")))
    undo = bool(visit.typed("undo"))
    if turns:
        await backlog.dismiss(visit.viewer, [(each.channel, each.message) for each in turns], undo=undo)
    dismissed = None if undo else ",".join(str(each.id) for each in turns)
    return visit.redirect(visit.url("inbox", "gaps", dismissed=dismissed), "The gap is back." if undo else "")


def _handle_of(request: Escalation) -> str:
    """A conversation's key would tell where a private matter was raised."""
    return hashlib.sha256(f"{request.conversation} {request.at}".encode()).hexdigest()[:16]


async def _resolve(visit: Visit) -> web.Response:
    waiting, _ = await backlog.requests(visit.viewer, _MOST_LISTED)
    found = [each.escalation for each in waiting if _handle_of(each.escalation) == visit.typed("request")]
    is_new = bool(found) and await backlog.resolve(visit.viewer, found[0].conversation)
    return visit.redirect(
        visit.url("inbox", "requests"), "Resolved." if is_new else "It was resolved already."
    )


async def _dismiss_suggestion(visit: Visit) -> web.Response:
    await coming_back.dismiss_suggestion(visit.viewer, number(visit.typed("id")))
    return visit.redirect(visit.url("inbox", "suggestions"), "Dismissed. The question stays a gap.")


async def _post_offer(visit: Visit) -> web.Response:
    threads = await coming_back.post(visit.viewer, visit.typed("id"))
    return visit.redirect(
        visit.url("inbox", "offers"), f"{_on_its_way(visit)} It goes to {count(threads, 'thread')}."
    )


async def _decline_offer(visit: Visit) -> web.Response:
    await coming_back.decline(visit.viewer, visit.typed("id"))
    return visit.redirect(visit.url("inbox", "offers"), "Nothing was posted.")


async def _post_draft(visit: Visit) -> web.Response:
    await reviews.post_draft(visit.viewer, number(visit.typed("id")))
    return visit.redirect(visit.url("inbox", "drafts"), _on_its_way(visit))


async def _dismiss_reply(visit: Visit) -> web.Response:
    review = await reviews.dismiss(visit.viewer, number(visit.typed("id")))
    return visit.redirect(visit.url("inbox", "drafts" if review == "draft" else "withheld"), "Dismissed.")


def _on_its_way(visit: Visit) -> str:
    is_connected = visit.viewer.place.platform in visit.viewer.core.platforms
    return "The reply is on its way." if is_connected else "The reply waits for the running bot to post it."


ROUTES = (
    Route("GET", "/inbox", "staff", _first),
    Route("GET", "/inbox/{tab}", "staff", _tab),
    Route("POST", "/inbox/gaps/dismiss", "staff", _dismiss_gap),
    Route("POST", "/inbox/requests/resolve", "staff", _resolve),
    Route("POST", "/inbox/suggestions/dismiss", "staff", _dismiss_suggestion),
    Route("POST", "/inbox/offers/post", "staff", _post_offer),
    Route("POST", "/inbox/offers/decline", "staff", _decline_offer),
    Route("POST", "/inbox/drafts/post", "staff", _post_draft),
    Route("POST", "/inbox/replies/dismiss", "staff", _dismiss_reply),
)
