"""What waits for staff: requests for a person, and questions with no good answer."""

from collections.abc import Sequence

from bots.admin import backlog
from bots.admin.answers import draft_from
from bots.chat.outbound import Post
from bots.commands.actions import CommandAction, Rights, Values
from bots.commands.call import Call, opener
from bots.commands.teaching import answer_form
from bots.conversation.buttons import (
    Resolve,
)
from bots.text.formatting import count, duration, fill, paragraphs, plain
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
    gaps, total = await backlog.gaps(call, _LISTED)
    if not gaps:
        return call.words.gaps_none
    shown = list(enumerate(gaps, start=1))
    lines = (f"{number}. {_gap(call, gap.asked, gap.quotable)}" for number, gap in shown)
    buttons = (
        opener(
            answer_form(call, draft_from(call, gap.quotable[0], gap.asked)),
            fill(call.words.teach_label, number=number),
        )
        for number, gap in shown
    )
    title = fill(call.words.gaps_title, gaps=count(total, "gap"))
    return Post(text=paragraphs(title, "\n".join(lines)), buttons=tuple(buttons))


def _gap(call: Call, group: Sequence[StoredTrace], quoted: Sequence[StoredTrace]) -> str:
    first, *others = dict.fromkeys(plain(gap.question or "") for gap in quoted)
    facts = [f"{len(group)}×", plain(call.name_of(quoted[0].persona or ""))]
    if voted_down := sum(gap.outcome == "answered" for gap in group):
        facts.append(fill(call.words.gap_votes, voted_down=voted_down))
    facts.append(fill(call.words.gap_last, duration=duration(call.now - max(gap.at for gap in group))))
    return f"**{first}** ({', '.join(facts)})" + "".join(
        fill(call.words.gap_also, other=other) for other in others
    )


ACTIONS = (
    CommandAction("open", "List the requests for a person.", Rights.STAFF, _open),
    CommandAction("gaps", "List what went unanswered or was voted down.", Rights.STAFF, _gaps),
)
