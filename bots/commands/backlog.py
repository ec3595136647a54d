"""What waits for staff: requests for a person, and questions with no good answer."""

from collections.abc import Sequence
from dataclasses import replace

from bots.admin import backlog, coming_back
from bots.admin.answers import draft_from
from bots.chat.outbound import Post
from bots.commands.actions import ButtonAction, CommandAction, Rights, Values
from bots.commands.call import Call, opener
from bots.commands.teaching import answer_form
from bots.conversation.buttons import Asked, DismissGap, MoreGaps, Resolve
from bots.text.formatting import count, duration, fill, paragraphs, plain
from storage.buttons import StoredButton
from storage.traces import StoredTrace

_LISTED = 10


async def _open(call: Call, _: Values) -> Post | str:
    requests, total = await backlog.requests(call, _LISTED)
    if not requests:
        return call.words.requests_none
    shown = list(enumerate(requests, start=1))
    lines = [f"{number}. {_request(call, request)}" for number, request in shown]
    title = fill(call.words.requests_title, requests=count(total, "open request"))
    buttons = (
        call.button(
            fill(call.words.resolve_label, number=number),
            Resolve(conversation=request.escalation.conversation),
        )
        for number, request in shown
    )
    return Post(text=paragraphs(title, "\n".join(lines)), buttons=tuple(buttons))


def _request(call: Call, request: backlog.Request) -> str:
    asked = request.escalation
    who = f"**{plain(asked.name or asked.member)}**, for {duration(call.now - asked.at)}"
    if request.seen == "private":
        return fill(call.words.request_private, who=who)
    if request.seen == "elsewhere":
        return fill(call.words.request_unreadable, who=who)
    return f"{who}: {plain(asked.question)}" + (
        fill(call.words.request_link, link=asked.link) if asked.link else ""
    )


async def _gaps(call: Call, _: Values) -> Post | str:
    page = await _page(call, ())
    hints = (
        call.words.suggestions_hint if (await coming_back.suggestions(call, 0))[1] else "",
        call.words.offers_hint if (await coming_back.offers(call, 0))[1] else "",
    )
    if isinstance(page, str):
        return paragraphs(page, *hints)
    return replace(page, text=paragraphs(page.text, *hints))


async def _more_gaps(call: Call, row: StoredButton) -> Post | str:
    return await _page(call, MoreGaps.of(row).listed)


async def _page(call: Call, listed: tuple[Asked, ...]) -> Post | str:
    """`listed`: a question of each gap on the pages before."""
    found, total = await backlog.gaps(call, _LISTED + 1, without=set(listed))
    if not found:
        return call.words.gaps_no_more if listed else call.words.gaps_none
    lines, buttons = [], []
    for number, gap in enumerate(found[:_LISTED], start=len(listed) + 1):
        questions = tuple((each.channel, each.message) for each in gap.asked)
        form = answer_form(call, draft_from(call, gap.quotable[0], gap.asked))
        lines.append(f"{number}. {_gap(call, gap.asked, gap.quotable)}")
        buttons += [
            opener(form, fill(call.words.teach_label, number=number)),
            call.button(fill(call.words.gap_dismiss_label, number=number), DismissGap(questions=questions)),
        ]
        listed += questions[:1]
    if len(found) > _LISTED:
        buttons.append(call.button(call.words.gaps_more_label, MoreGaps(listed=listed)))
    title = fill(call.words.gaps_title, gaps=count(total, "gap"))
    return Post(text=paragraphs(title, "\n".join(lines)), buttons=tuple(buttons))


async def _dismiss(call: Call, row: StoredButton) -> Post | str:
    gap = DismissGap.of(row)
    await backlog.dismiss(call, gap.questions, undo=gap.undo)
    if gap.undo:
        return call.words.gap_brought_back
    undo = call.button(call.lines.restore_button, replace(gap, undo=True))
    return Post(text=call.words.gap_dismissed, buttons=(undo,))


def _gap(call: Call, group: Sequence[StoredTrace], quoted: Sequence[StoredTrace]) -> str:
    first, *others = dict.fromkeys(plain(gap.question or "") for gap in quoted)
    facts = [f"{len(group)}×", plain(call.name_of(quoted[0].persona or ""))]
    if voted_down := sum(gap.outcome == "answered" for gap in group):
        facts.append(fill(call.words.gap_votes, count=voted_down))
    facts.append(fill(call.words.gap_last, duration=duration(call.now - max(gap.at for gap in group))))
    return f"**{first}** ({', '.join(facts)})" + "".join(
        fill(call.words.gap_also, question=other) for other in others
    )


ACTIONS = (
    CommandAction("open", "List the requests for a person.", Rights.STAFF, _open),
    CommandAction("gaps", "List what went unanswered or was voted down.", Rights.STAFF, _gaps),
    ButtonAction(MoreGaps.kind, Rights.STAFF, _more_gaps),
    ButtonAction(DismissGap.kind, Rights.STAFF, _dismiss),
)
