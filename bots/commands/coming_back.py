"""Suggested answers, and offers to reply to those who asked."""

from bots.admin import coming_back, errors
from bots.admin.coming_back import Offer
from bots.chat.outbound import Button, Form, Post, Response
from bots.commands.actions import ButtonAction, CommandAction, Rights, Values
from bots.commands.call import Call
from bots.commands.teaching import answer_form, offer_buttons
from bots.conversation.buttons import DismissSuggestion, ReviewSuggestion, SettleOffer
from bots.text.formatting import count, duration, fill, paragraphs, plain
from storage.buttons import StoredButton

_SUGGESTIONS = 5
# Each is shown whole, in a post of its own, and Slack takes five responses to a command.
_OFFERS = 3
_ANSWER_WIDTH = 200


async def _suggested(call: Call, _: Values) -> Post | str:
    found, total = await coming_back.suggestions(call, _SUGGESTIONS)
    if not found:
        return call.words.suggestions_none
    lines: list[str] = []
    buttons: list[Button] = []
    for number, each in enumerate(found, start=1):
        entry = each.draft.draft
        line = fill(
            call.words.suggestion_line,
            question=plain(entry.question),
            answer=plain(entry.answer, _ANSWER_WIDTH),
            duration=duration(call.now - each.at),
        )
        lines.append(
            f"{number}. {line}" + (fill(call.words.request_link, link=each.link) if each.link else "")
        )
        buttons += [
            call.button(fill(call.words.review_label, number=number), ReviewSuggestion(id=each.id)),
            call.button(fill(call.words.gap_dismiss_label, number=number), DismissSuggestion(id=each.id)),
        ]
    title = fill(call.words.suggestions_title, suggestions=count(total, "suggested answer"))
    return Post(text=paragraphs(title, "\n".join(lines)), buttons=tuple(buttons))


async def _review(call: Call, row: StoredButton) -> Form:
    return answer_form(call, (await coming_back.suggestion(call, ReviewSuggestion.of(row).id)).draft)


async def _dismiss(call: Call, row: StoredButton) -> str:
    await coming_back.dismiss_suggestion(call, DismissSuggestion.of(row).id)
    return call.words.suggestion_dismissed


async def _offers(call: Call, _: Values) -> Response | str:
    found, total = await coming_back.offers(call, _OFFERS, patience=None)
    if not found:
        return call.words.offers_none
    more = (Post(text=fill(call.words.offers_more, count=total - _OFFERS)),) if total > _OFFERS else ()
    return (*(_shown(call, each) for each in found), *more)


def _shown(call: Call, offer: Offer) -> Post:
    head = fill(
        call.words.offer_title,
        threads=count(offer.threads, "thread"),
        question=plain(offer.questions[0]),
        persona=plain(call.name_of(offer.persona)),
    )
    return Post(text=paragraphs(head, offer.text), sources=offer.sources, buttons=offer_buttons(call, offer))


async def _settle(call: Call, row: StoredButton) -> str:
    choice = SettleOffer.of(row)
    if not choice.post:
        await coming_back.decline(call, choice.id)
        return call.words.offer_declined
    if not (threads := await coming_back.post(call, choice.id, call.queue)):
        raise errors.OfferGone
    return fill(call.words.offer_posted, threads=count(threads, "thread"))


ACTIONS = (
    CommandAction(
        "faq suggested", "List what staff answered where the bot could not.", Rights.STAFF, _suggested
    ),
    CommandAction("faq offers", "List the threads whose question has an answer now.", Rights.STAFF, _offers),
    ButtonAction(ReviewSuggestion.kind, Rights.STAFF, _review),
    ButtonAction(DismissSuggestion.kind, Rights.STAFF, _dismiss),
    ButtonAction(SettleOffer.kind, Rights.STAFF, _settle),
)
