"""Turning a reply, a gap or a blank form into an approved answer."""

from bots.admin import answers, coming_back, errors
from bots.admin.answers import (
    QUESTION_LENGTH,
    Draft,
)
from bots.admin.coming_back import Offer
from bots.chat.inbound import Message
from bots.chat.outbound import Button, Field, Form, Post
from bots.chat.platform import PlatformError
from bots.commands.actions import FormAction, Rights, ShortcutAction, Values
from bots.commands.call import FIELD_LENGTH, Call, opener, worded
from bots.commands.expiry import expiry
from bots.conversation.buttons import SettleOffer
from bots.knowledge.limits import Limits
from bots.text.formatting import count, duration, fenced, fill, moment, paragraphs, plain
from bots.util import codec
from storage.buttons import StoredButton


def answer_form(call: Call, opened: Draft, typed: Values | None = None) -> Form:
    draft = opened.draft
    expires = moment(draft.expires_at) if draft.expires_at else ""
    saved = {"question": draft.question, "answer": draft.answer, "persona": draft.persona, "expires": expires}
    values = {name: call.masked(text) for name, text in typed.items()} if typed else saved

    def fitted(name: str, text: str, length: int) -> Field:
        label = name.capitalize() + (call.words.teach_cut_off if len(text) > length else "")
        return Field(name=name, label=label, kind="paragraph", value=text[:length])

    return call.form(
        "teach",
        call.words.teach_form_title,
        fitted("question", values["question"], QUESTION_LENGTH),
        fitted("answer", values["answer"], FIELD_LENGTH),
        Field(name="persona", label=call.words.teach_persona_label, value=values["persona"]),
        Field(name="expires", label=call.words.teach_expiry_label, value=values["expires"], required=False),
        data={"lesson": codec.dump(opened)},
        message=opened.message,
        channel=opened.channel,
    )


def audience(call: Call, limits: Limits) -> str:
    roles = (fill(call.words.limited_to_roles, roles=" or ".join(each)) for each in limits.roles)
    channels = (fill(call.words.limited_to_channels, channels=" or ".join(each)) for each in limits.channels)
    readers = [call.words.limited_to_readers] if limits.readers_of else []
    return ", ".join([*roles, *channels, *readers])


async def _teach(call: Call, target: Message) -> Form:
    return answer_form(call, await answers.draft_at(call, target))


async def _approve(call: Call, row: StoredButton, values: Values) -> Post | str:
    draft = codec.load(Draft, row.data["lesson"])
    try:
        approved = await answers.approve(
            call,
            draft,
            question=values["question"],
            answer=values["answer"],
            persona=call.persona(values["persona"]),
            expires_at=expiry(values["expires"], call.now, call.words),
        )
    except errors.AnswerChanged as changed:
        return await _conflict(call, draft, values, changed)
    entry, number, closed = approved.entry, approved.number, approved.gaps_closed
    limits = codec.load(Limits, entry.limits or {})
    said = [
        fill(
            call.words.answer_approved,
            number=number,
            persona=plain(call.name_of(entry.persona)),
            question=plain(entry.question),
        )
    ]
    persona = call.workspace.cast[entry.persona]
    if persona.hidden:
        said.append(call.words.answer_persona_hidden)
    if persona.private:
        said.append(call.words.answer_sent_privately)
    if entry.expires_at:
        said.append(
            fill(
                call.words.answer_expires,
                date=moment(entry.expires_at),
                remaining=duration(round(entry.expires_at - call.now)),
            )
        )
    if limits:
        said.append(fill(call.words.answer_inherits_limits, audience=audience(call, limits)))
    if closed:
        said.append(fill(call.words.answer_closes_gaps, gaps=count(closed, "gap")))
    if (entry.question, entry.answer) != (values["question"].strip(), values["answer"].strip()):
        said.append(call.words.answer_masked)
    if rival := approved.rival:
        said.append(fill(call.words.answer_duplicate, number=rival.id))
    try:
        offer = await coming_back.offer(call, approved.offer)
    except (errors.OfferGone, PlatformError):  # It is approved, whatever becomes of the offer.
        return " ".join(said)
    question = fill(call.words.offer_after_approval, threads=count(offer.threads, "thread"))
    return Post(text=paragraphs(" ".join(said), question), buttons=offer_buttons(call, offer))


async def _conflict(call: Call, draft: Draft, typed: Values, changed: errors.AnswerChanged) -> Post:
    """They have now seen the other's text, so their next try may replace it."""
    theirs, said = changed.theirs, worded(changed, call.workspace.snapshot.phrasebook)
    if await answers.may_see(call, theirs):
        shown = fenced(paragraphs(theirs.question, theirs.answer))
        said = paragraphs(f"{said} {call.words.answer_conflict}", shown)
        draft = draft.based_on(theirs.at)
    return Post(text=said, buttons=(opener(answer_form(call, draft, typed), call.words.form_back_label),))


def offer_buttons(call: Call, offer: Offer) -> tuple[Button, ...]:
    label = fill(call.words.offer_post_label, threads=count(offer.threads, "thread"))
    return (
        call.button(label, SettleOffer(id=offer.id, post=True), style="primary"),
        call.button(call.words.offer_decline_label, SettleOffer(id=offer.id, post=False)),
    )


ACTIONS = (
    ShortcutAction("teach", "Approve as an answer", "Give that reply from now on.", Rights.STAFF, _teach),
    FormAction("teach", Rights.STAFF, _approve),
)
