"""Solved threads: what has been taken from each channel, and taking one out of use."""

from aiohttp import web

from bots.admin import errors, exchanges, solved
from walkon.web.console.visit import Route, Visit, number

_PAGE = 25


async def _list(visit: Visit) -> web.Response:
    viewer, words, page = visit.viewer, visit.asked("q").casefold().split(), number(visit.asked("page"))
    reports = await solved.reports(viewer)
    found = solved.with_words(reports, words)
    return await visit.page(
        "threads",
        reports=reports,
        threads=found[page * _PAGE : (page + 1) * _PAGE],
        q=visit.asked("q"),
        page=page,
        has_more=len(found) > (page + 1) * _PAGE,
        channels=await exchanges.channels_in_use(viewer),
    )


async def _read(visit: Visit) -> web.Response:
    viewer = visit.viewer
    if not await solved.reports(viewer):
        raise errors.ThreadsNotKept
    if viewer.place.platform not in viewer.core.platforms:
        raise errors.ThreadsUnreadable
    await solved.start_reading(viewer)
    return visit.redirect(visit.url("threads"), "They are being read. A long history takes some minutes.")


async def _withdraw(visit: Visit) -> web.Response:
    wanted = (visit.typed("channel"), visit.typed("thread"))
    in_use = solved.with_words(await solved.reports(visit.viewer), ())
    if all((each.channel, each.thread) != wanted for each in in_use):
        raise errors.NotWaitingAnyMore
    await solved.withdraw(visit.viewer, *wanted)
    return visit.redirect(visit.url("threads"), "The bot no longer answers from that thread.")


ROUTES = (
    Route("GET", "/threads", "staff", _list),
    Route("POST", "/threads/read", "staff", _read),
    Route("POST", "/threads/withdraw", "staff", _withdraw),
)
