"""Approved answers: drafting one from a reply or a gap, approving it, and who may see it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from bots.admin import errors
from bots.admin.actor import Actor
from bots.admin.authorship import compare, is_copied, is_kept, repeats_lost_words, writers_of
from bots.admin.backlog import GAPS_READ, vectors_of
from bots.admin.offering import offer_answer, reaches
from bots.admin.turns import traces_behind
from bots.chat.inbound import Message
from bots.chat.outbound import Post
from bots.conversation.buttons import CueButton, PostDraft
from bots.knowledge.faq import Faq, limits_of
from bots.knowledge.limits import Limits
from bots.text.formatting import paragraphs
from bots.util import codec
from personas.schema import Persona
from storage import (
    buttons,
    erasure,
    faq,
    outbox,
    staff_answers,
    traces,
)
from storage.faq import FaqEntry
from storage.tables import Connection
from storage.traces import StoredTrace

QUESTION_LENGTH, ANSWER_LENGTH = 500, 3000


@dataclass(frozen=True, kw_only=True)
class Draft:
    """An answer that waits for approval."""

    draft: FaqEntry
    message: str = ""
    """The member's message that it answers."""
    channel: str = ""
    suggested: tuple[int, ...] = ()
    """The stored messages of staff that it was made from. It can be approved only while they all wait."""

    def based_on(self, saved_at: float) -> "Draft":
        """As an edit of the version that was saved at that time."""
        return replace(self, draft=replace(self.draft, at=saved_at))


@dataclass(frozen=True, kw_only=True)
class Approved:
    """An answer that is now in use."""

    number: int
    entry: FaqEntry
    gaps_closed: int
    rival: FaqEntry | None
    """Another one for much the same question."""
    offer: str
    """The id of the offer to reply to those who asked, if `coming_back.offer` finds one."""


def entry_of(actor: Actor, number: str) -> FaqEntry:
    actor.require_staff()
    for entry in actor.workspace.faq.entries:
        if str(entry.id) == number.lstrip("#"):
            return entry
    raise errors.NoSuchAnswer(number)


async def remove(actor: Actor, entry: FaqEntry) -> None:
    actor.require_staff()
    async with actor.change(f"removed FAQ answer {entry.id}") as connection:
        await faq.remove(connection, entry)


async def approve(
    actor: Actor,
    draft: Draft,
    *,
    question: str,
    answer: str,
    persona: Persona,
    expires_at: float | None,
    unposted: Sequence[StoredTrace] = (),
) -> Approved:
    """Raises AnswerChanged if the draft is an edit, and another has been saved since it was opened.

    `unposted`: turns whose reply waited for the staff, and whose askers are offered this one instead.
    """
    actor.require_staff()
    before, question, answer = draft.draft, actor.masked(question.strip()), actor.masked(answer.strip())
    if len(question) > QUESTION_LENGTH:
        raise errors.QuestionTooLong(QUESTION_LENGTH)
    if len(answer) > ANSWER_LENGTH:
        raise errors.AnswerTooLong(ANSWER_LENGTH)
    entry = replace(
        before,
        persona=persona.id,
        question=question,
        answer=answer,
        expires_at=expires_at,
        asker=before.asker if is_kept(before.question, question) else "",
        writer=before.writer if is_kept(before.answer, answer) else "",
        author=actor.member.id,
        at=actor.now,
    )
    (vector,) = await vectors_of(actor, [question])
    alike = (each.entry for each in actor.workspace.faq.alike(question, vector))
    rival = next((each for each in alike if each.id != entry.id and not each.expired(actor.now)), None)
    closed, compared = await _gaps_closed_by(actor, entry, draft), await compare(actor, answer)
    async with actor.core.directory.change(actor.workspace.id) as connection:
        theirs = await faq.get(connection, entry.workspace, entry.id) if entry.id else None
        if theirs and theirs.at != before.at and _as_typed(theirs) != _as_typed(entry):
            raise errors.AnswerChanged(entry.id, theirs)
        entry = await _with_writers(actor, connection, entry, draft, compared)
        number = await faq.save(connection, entry)
        if number is None:
            raise errors.AnswerRemoved(entry.id or 0)
        retired = await staff_answers.retire(connection, actor.workspace.id, draft.channel, draft.message)
        if not retired.issuperset(draft.suggested):
            raise errors.SuggestionGone
        for gap in closed:
            await traces.set_gap(connection, actor.workspace.id, gap.channel, gap.message, gap=False)
            await staff_answers.retire(connection, actor.workspace.id, gap.channel, gap.message)
        waiting = (gap for gap in closed if not _has_had(gap, draft, answer))
        offer = await offer_answer(actor, connection, replace(entry, id=number), (*waiting, *unposted))
        await actor.record(connection, f"{'edited' if entry.id else 'approved'} FAQ answer {number}")
    return Approved(number=number, entry=entry, gaps_closed=len(closed), rival=rival, offer=offer)


def _as_typed(entry: FaqEntry) -> tuple[object, ...]:
    return entry.question, entry.answer, entry.persona, entry.expires_at


def _has_had(gap: StoredTrace, draft: Draft, answer: str) -> bool:
    """Whether its asker has this answer already, from a person or from us."""
    is_unchanged = draft.draft.answer.strip() == answer
    if (gap.channel, gap.message) == (draft.channel, draft.message):
        return is_unchanged or bool(draft.draft.writer)
    return is_unchanged and bool(draft.draft.id) and gap.outcome == "answered"


def blank(actor: Actor, persona: str | None = None) -> FaqEntry:
    return FaqEntry(
        workspace=actor.workspace.id,
        persona=persona
        if persona and persona in actor.workspace.cast
        else actor.workspace.persona_of(actor.place).id,
        question="",
        answer="",
        author=actor.member.id,
        at=actor.now,
    )


def draft_from(actor: Actor, asked: StoredTrace, others: Sequence[StoredTrace] = ()) -> Draft:
    """It keeps the limits of all the documents that these turns rested on."""
    limits = reduce(or_, (codec.load(Limits, trace.limits or {}) for trace in (asked, *others)))
    draft = replace(
        blank(actor, asked.persona),
        question=asked.question or "",
        asker=asked.author if asked.question else "",
        limits=codec.dump(limits) or None,
    )
    return Draft(draft=draft, message=asked.message, channel=asked.channel)


async def draft_at(actor: Actor, target: Message) -> Draft:
    """From one of our replies, or from a person's answer in a thread."""
    actor.require_staff()
    if behind := await traces_behind(actor, target.place.channel, target.id) if target.from_bot else []:
        if not await actor.may_follow(behind[0]):
            raise errors.CannotReadThere
        if behind[0].author != actor.member.id and any(trace.private for trace in behind):
            raise errors.AnsweredInPrivate
        found = draft_from(
            actor, next((each for each in reversed(behind) if each.question), behind[0]), behind
        )
        draft = replace(found.draft, answer=await _own_text(actor, target, behind[0]))
    elif await _is_forgotten(actor, target):
        raise errors.AuthorForgotten
    else:
        found = await _question_before(actor, target)
        draft = found.draft
        if target.id != found.message:
            draft = replace(draft, answer=actor.masked(target.shown), writer=target.author.id)
    return replace(found, draft=draft)


async def _own_text(actor: Actor, target: Message, asked: StoredTrace) -> str:
    """All the parts of our reply, without the sources and notes that the platform shows under it."""
    async with actor.core.database.read() as connection:
        origin = await outbox.origin(connection, actor.core.key_of(target.place, target.id))
        entries = await outbox.of(connection, origin.inbox_id) if origin else []
    post = next((entry.post for entry in entries if entry.message == target.id), None)
    parts = [codec.load(Post, entry.shown) for entry in entries if entry.post == post and entry.shown]
    if draft := await _draft_in(actor, parts):
        return draft
    # Any other notice for the staff names and quotes members, and answers nothing.
    if target.place.channel != asked.channel and not target.place.is_direct:
        return ""
    return paragraphs(*(part.text for part in parts)) or actor.masked(target.text)


async def _draft_in(actor: Actor, parts: Sequence[Post]) -> str:
    async with actor.core.database.read() as connection:
        rows = [await buttons.get(connection, button.id) for part in parts for button in part.buttons]
    cues = CueButton.among([row for row in rows if row])
    return next((codec.load(PostDraft, cue.data).text for _, cue in cues if cue.cue == PostDraft.kind), "")


async def _question_before(actor: Actor, target: Message) -> Draft:
    """What a person's message answers: what it replies to, else its thread's open question."""
    place = target.place
    turns = [
        each
        for each in await traces_behind(actor, target.place.channel, target.reply_to or target.id)
        if each.question
    ]
    if turns and not await actor.may_follow(turns[0]):  # A reply may be to a notice about another channel.
        turns = []
    if not turns and place.thread:
        async with actor.core.database.read() as connection:
            turns = await traces.questions_in(connection, actor.workspace.id, place.channel, place.thread)
    if asked := [trace for trace in turns if trace.question and not trace.private]:
        open_ones = [trace for trace in asked if trace.gap and trace.at <= target.sent_at]
        return draft_from(actor, open_ones[-1] if open_ones else asked[0], asked)
    earlier = await actor.platform.read_thread(target, 2) if place.thread else ()
    opening = earlier[0] if earlier else None
    if opening is None or opening.from_bot or await _is_forgotten(actor, opening):
        return Draft(draft=blank(actor))
    draft = replace(blank(actor), question=actor.masked(opening.shown), asker=opening.author.id)
    return Draft(draft=draft, message=opening.id, channel=place.channel)


async def _is_forgotten(actor: Actor, message: Message) -> bool:
    async with actor.core.database.read() as connection:
        until = await erasure.forgotten_until(connection, actor.workspace.id, [message.author.id])
    return message.sent_at <= until.get(message.author.id, 0)


async def _with_writers(
    actor: Actor, connection: Connection, entry: FaqEntry, draft: Draft, compared: dict[str, bool]
) -> FaqEntry:
    """In the transaction that saves it, so that nobody is forgotten in between."""
    is_our_reply = not draft.draft.writer and is_copied(draft.draft.answer, entry.answer)
    if is_our_reply and await repeats_lost_words(actor, connection, draft.channel, draft.message):
        raise errors.QuotedThreadGone
    writers = {*entry.writer.split(), *await writers_of(actor, connection, entry.answer, compared)}
    return replace(entry, writer=" ".join(sorted(writers)))


async def _gaps_closed_by(actor: Actor, entry: FaqEntry, draft: Draft) -> list[StoredTrace]:
    async with actor.core.database.read() as connection:
        gaps = await traces.gaps(connection, actor.workspace.id, GAPS_READ)
    taught = await Faq.build([entry], actor.workspace.snapshot.embedder)
    vectors = await vectors_of(actor, [gap.question or "" for gap in gaps])
    own = [gap for gap in gaps if gap.message == draft.message and draft.channel in (gap.channel, "")]
    alike = await asyncio.to_thread(
        lambda: [
            gap for gap, vector in zip(gaps, vectors, strict=True) if taught.alike(gap.question or "", vector)
        ]
    )
    return own + [gap for gap in alike if gap not in own and await reaches(actor, entry, gap)]


async def may_see(actor: Actor, entry: FaqEntry) -> bool:
    return await actor.is_within(limits_of(entry))
