"""Approved answers: the list, and one form for teaching, correcting and editing."""

from contextlib import suppress
from dataclasses import replace

from aiohttp import web

from bots.admin import answers, coming_back, errors, exchanges, reviews
from bots.admin.answers import Draft
from bots.chat.platform import PlatformError
from bots.commands.call import Declined
from bots.commands.expiry import expiry
from bots.knowledge.faq import limits_of
from bots.text.formatting import count, moment, paragraphs
from storage.faq import FaqEntry
from walkon.web.console.visit import REFUSALS, Route, Visit, number, numbers

_PAGE = 25
_FIELDS = ("question", "answer", "persona", "expires")


async def _list(visit: Visit) -> web.Response:
    viewer, words, page = visit.viewer, visit.asked("q").casefold().split(), number(visit.asked("page"))
    found = [
        entry
        for entry in reversed(viewer.workspace.faq.entries)
        if all(word in f"{entry.question} {entry.answer}".casefold() for word in words)
        and await answers.may_see(viewer, entry)
    ]
    shown = [(entry, limits_of(entry)) for entry in found[page * _PAGE : (page + 1) * _PAGE]]
    return await visit.page(
        "answers",
        entries=shown,
        total=len(found),
        q=visit.asked("q"),
        page=page,
        has_more=len(found) > (page + 1) * _PAGE,
    )


async def _draft(visit: Visit) -> Draft:
    """By the address, so that what it rests on, and with that its limits, cannot be left out of a form."""
    viewer = visit.viewer
    if "number" in visit.request.match_info:
        return Draft(draft=await _entry(visit))
    if id := number(visit.asked("suggestion")):
        return (await coming_back.suggestion(viewer, id)).draft
    if not (ids := numbers(visit.asked("turns"))):
        return Draft(draft=answers.blank(viewer))
    first = await exchanges.turn_of(viewer, ids[0])
    (exchange,) = await exchanges.with_texts(viewer, [first])
    draft = answers.draft_from(
        viewer, replace(first, question=exchange.question), await exchanges.turns_of(viewer, ids)
    )
    # A withheld text, or the line that says there is no answer, is nothing to start from.
    said = paragraphs(*(line.text for line in exchange.replies)) or (await reviews.of(viewer, exchange)).text
    return replace(
        draft, draft=replace(draft.draft, answer=said if first.outcome in ("answered", "deflected") else "")
    )


async def _entry(visit: Visit) -> FaqEntry:
    entry = answers.entry_of(visit.viewer, visit.path("number"))
    if not await answers.may_see(visit.viewer, entry):
        raise errors.NoSuchAnswer(visit.path("number"))
    return entry


async def _form(visit: Visit) -> web.Response:
    entry = (await _draft(visit)).draft
    expires = moment(entry.expires_at) if entry.expires_at else ""
    values = {
        "question": entry.question,
        "answer": entry.answer,
        "persona": entry.persona,
        "expires": expires,
    }
    return await _show(visit, entry, values)


async def _show(
    visit: Visit,
    entry: FaqEntry,
    values: dict[str, str],
    fault: str = "",
    *,
    is_rival: bool = False,
    is_gone: bool = False,
) -> web.Response:
    return await visit.page(
        "answer",
        status=409 if is_rival else 400 if fault else 200,
        entry=entry,
        values=values,
        limits=limits_of(entry),
        fault=fault,
        is_rival=is_rival,
        is_gone=is_gone,
        lengths=(answers.QUESTION_LENGTH, answers.ANSWER_LENGTH),
    )


async def _approve(visit: Visit) -> web.Response:
    viewer, values = visit.viewer, {name: visit.typed(name) for name in _FIELDS}
    try:
        draft = await _draft(visit)
    except (errors.NoSuchAnswer, errors.NoRecord, errors.SuggestionGone) as gone:
        return await _show(
            visit,
            answers.blank(viewer),
            values,
            f"{visit.worded(gone)} Your text is kept below.",
            is_gone=True,
        )
    # A form that comes back with a fault must stay based on the version that it was opened with.
    draft = draft.based_on(_time(visit.typed("based_on")))
    taught = await exchanges.turns_of(viewer, numbers(visit.asked("turns"))[:1])
    unposted = [turn for turn in taught if turn.review]
    try:
        if not (values["question"].strip() and values["answer"].strip()):
            raise Declined("Fill in both the question and the answer.")
        approved = await answers.approve(
            viewer,
            draft,
            question=values["question"],
            answer=values["answer"],
            persona=viewer.persona(values["persona"]),
            expires_at=expiry(
                values["expires"], viewer.now, viewer.workspace.snapshot.phrasebook.admin_lines
            ),
            unposted=unposted,
        )
    except errors.AnswerChanged as changed:
        return await _show(visit, changed.theirs, values, visit.worded(changed), is_rival=True)
    except REFUSALS as refusal:
        return await _show(visit, draft.draft, values, visit.worded(refusal))
    for turn in unposted:
        with suppress(errors.NotWaitingAnyMore):
            await reviews.dismiss(viewer, turn.id)
    said = f"Answer {approved.number} is in use."
    if approved.rival:
        said += f" Answer {approved.rival.id} is for much the same question."
    if approved.gaps_closed:
        said += f" It closes {count(approved.gaps_closed, 'gap')}."
    try:
        await coming_back.offer(viewer, approved.offer)
    except (errors.OfferGone, PlatformError):  # It is approved, whatever becomes of the offer.
        return visit.redirect(
            visit.url("inbox", "gaps") if approved.gaps_closed else visit.url("answers"), said
        )
    return visit.redirect(visit.url("inbox", "offers"), f"{said} You can tell those who asked.")


def _time(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise web.HTTPBadRequest from None


async def _remove(visit: Visit) -> web.Response:
    entry = await _entry(visit)
    await answers.remove(visit.viewer, entry)
    return visit.redirect(visit.url("answers"), f"Answer {entry.id} is removed.")


ROUTES = (
    Route("GET", "/answers", "staff", _list),
    Route("GET", "/answers/new", "staff", _form),
    Route("POST", "/answers/new", "staff", _approve),
    Route("GET", "/answers/{number}", "staff", _form),
    Route("POST", "/answers/{number}", "staff", _approve),
    Route("POST", "/answers/{number}/remove", "staff", _remove),
)
