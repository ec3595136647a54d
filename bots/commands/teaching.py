"""Turning a reply, a gap or a blank form into an approved answer."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from bots.chat.inbound import Message
from bots.chat.outbound import Field, Form, Post
from bots.commands.actions import FormAction, Rights, ShortcutAction, Values
from bots.commands.call import FIELD_LENGTH, Call, Declined
from bots.commands.expiry import expiry
from bots.commands.why import may_follow, traces_behind
from bots.encoders.embedder import EncoderError, Vector
from bots.knowledge.faq import Faq
from bots.knowledge.limits import Limits
from bots.text.formatting import count, duration, moment, paragraphs, plain
from bots.util import codec
from storage import buttons, erasure, faq, outbox, traces
from storage.buttons import StoredButton
from storage.faq import FaqEntry
from storage.traces import StoredTrace

GAPS_READ = 500
_QUESTION_LENGTH = 500


@dataclass(frozen=True, kw_only=True)
class Lesson:
    draft: FaqEntry
    message: str = ""
    """The member's message that it answers."""


def blank(call: Call, persona: str | None = None) -> FaqEntry:
    return FaqEntry(
        workspace=call.workspace.id,
        persona=persona
        if persona and persona in call.workspace.cast
        else call.workspace.persona_of(call.place).id,
        question="",
        answer="",
        author=call.member.id,
        at=call.now,
    )


def lesson_from(call: Call, asked: StoredTrace, others: Sequence[StoredTrace] = ()) -> Lesson:
    """It keeps the limits of all the documents that these turns rested on."""
    limits = reduce(or_, (codec.load(Limits, trace.limits or {}) for trace in (asked, *others)))
    draft = replace(
        blank(call, asked.persona),
        question=asked.question or "",
        asker=asked.author if asked.question else "",
        limits=codec.dump(limits) or None,
    )
    return Lesson(draft=draft, message=asked.message)


def lesson_form(call: Call, lesson: Lesson) -> Form:
    draft = lesson.draft

    def fitted(name: str, text: str, length: int) -> Field:
        label = name.capitalize() + (" (too long: its end was cut off)" if len(text) > length else "")
        return Field(name=name, label=label, kind="paragraph", value=text[:length])

    expires = moment(draft.expires_at) if draft.expires_at else ""
    return call.form(
        "teach",
        "Approve an answer",
        fitted("question", draft.question, _QUESTION_LENGTH),
        fitted("answer", draft.answer, FIELD_LENGTH),
        Field(name="persona", label="Who gives it", value=draft.persona),
        Field(name="expires", label="Expires (3 pm, 2h, tomorrow, a date)", value=expires, required=False),
        data={"lesson": codec.dump(lesson)},
        about=lesson.message,
    )


async def vectors_of(call: Call, questions: Sequence[str]) -> Sequence[Vector | None]:
    embedder = call.workspace.snapshot.embedder
    try:
        return (
            await asyncio.gather(*map(embedder.embed_query, questions))
            if embedder
            else [None] * len(questions)
        )
    except EncoderError:
        return [None] * len(questions)


def audience(limits: Limits) -> str:
    roles = [f"for the role {' or '.join(each)}" for each in limits.roles]
    return ", ".join([*roles, *(f"in {' or '.join(each)}" for each in limits.channels)])


async def _teach(call: Call, target: Message) -> Form:
    if behind := await traces_behind(call, target.id) if target.from_bot else []:
        if not await may_follow(call, behind[0]):
            raise Declined("That stems from a channel that you cannot read.")
        if behind[0].author != call.member.id and any(trace.private for trace in behind):
            raise Declined("That was answered in private. Write the answer with `/walkon-admin faq add`.")
        lesson = lesson_from(
            call, next((each for each in reversed(behind) if each.question), behind[0]), behind
        )
        draft = replace(lesson.draft, answer=await _own_text(call, target, behind[0]))
    elif await _is_forgotten(call, target):
        raise Declined("Its author has asked to be forgotten. Write the answer with `/walkon-admin faq add`.")
    else:
        lesson = await _question_before(call, target)
        draft = lesson.draft
        if target.id != lesson.message:
            draft = replace(draft, answer=call.masked(target.text), writer=target.author.id)
    return lesson_form(call, replace(lesson, draft=draft))


async def _own_text(call: Call, target: Message, asked: StoredTrace) -> str:
    """All the parts of our reply, without the sources and notes that the platform shows under it."""
    async with call.core.database.read() as connection:
        origin = await outbox.origin(connection, call.place.platform, target.id)
        entries = await outbox.of(connection, origin.inbox_id) if origin else []
    post = next((entry.post for entry in entries if entry.message == target.id), None)
    parts = [codec.load(Post, entry.shown) for entry in entries if entry.post == post and entry.shown]
    if draft := await _draft_in(call, parts):
        return draft
    # Any other notice for the staff names and quotes members, and answers nothing.
    if target.place.channel != asked.channel and not target.place.is_direct:
        return ""
    return paragraphs(*(part.text for part in parts)) or call.masked(target.text)


async def _draft_in(call: Call, parts: Sequence[Post]) -> str:
    async with call.core.database.read() as connection:
        rows = [await buttons.get(connection, button.id) for part in parts for button in part.buttons]
    return next((row.data["data"]["text"] for row in rows if row and row.data.get("cue") == "post_draft"), "")


async def _question_before(call: Call, target: Message) -> Lesson:
    """What a person's message answers: what it replies to, else its thread's open question."""
    place = target.place
    turns = [each for each in await traces_behind(call, target.reply_to or target.id) if each.question]
    if turns and not await may_follow(call, turns[0]):  # A reply may be to a notice about another channel.
        turns = []
    if not turns and place.thread:
        async with call.core.database.read() as connection:
            turns = await traces.questions_in(connection, call.workspace.id, place.channel, place.thread)
    if asked := [trace for trace in turns if trace.question and not trace.private]:
        open_ones = [trace for trace in asked if trace.gap and trace.at <= target.sent_at]
        return lesson_from(call, open_ones[-1] if open_ones else asked[0], asked)
    earlier = await call.platform.read_thread(target, 2) if place.thread else ()
    opening = earlier[0] if earlier else None
    if opening is None or opening.from_bot or await _is_forgotten(call, opening):
        return Lesson(draft=blank(call))
    draft = replace(blank(call), question=call.masked(opening.text), asker=opening.author.id)
    return Lesson(draft=draft, message=opening.id)


async def _is_forgotten(call: Call, message: Message) -> bool:
    async with call.core.database.read() as connection:
        until = await erasure.forgotten_until(connection, call.workspace.id, [message.author.id])
    return message.sent_at <= until.get(message.author.id, 0)


async def _approve(call: Call, row: StoredButton, values: Values) -> str:
    lesson = codec.load(Lesson, row.data["lesson"])
    entry = _filled_in(call, lesson.draft, values)
    (vector,) = await vectors_of(call, [entry.question])
    rivals = [
        each.entry for each in call.workspace.faq.alike(entry.question, vector) if each.entry.id != entry.id
    ]
    closed = await _gaps_closed_by(call, entry, lesson.message)
    async with call.core.directory.change(call.workspace.id) as connection:
        number = await faq.save(connection, entry)
        if number is None:
            raise Declined(f"Answer {entry.id} has been removed meanwhile. Use `/walkon-admin faq add`.")
        await traces.set_gap(connection, call.workspace.id, *closed, gap=False)
        await call.record(connection, f"{'edited' if entry.id else 'approved'} FAQ answer {number}")
    limits = codec.load(Limits, entry.limits or {})
    said = [
        f"**Answer {number} is approved.** {plain(call.name_of(entry.persona))} now gives it for "
        f"“{plain(entry.question)}” and its paraphrases."
    ]
    persona = call.workspace.cast[entry.persona]
    if persona.hidden:
        said.append(
            "That persona is hidden: only its own channels, and those who name it "
            "in `handoff` or `specialists`, reach it."
        )
    if persona.private:
        said.append("Like all its answers, it is sent privately.")
    if entry.expires_at:
        said.append(f"It expires on {moment(entry.expires_at)}, in {duration(entry.expires_at - call.now)}.")
    if limits:
        said.append(f"Like the documents behind it, it is only {audience(limits)}.")
    if closed:
        said.append(f"It closes {count(len(closed), 'gap')}.")
    if (entry.question, entry.answer) != (values["question"].strip(), values["answer"].strip()):
        said.append("Something in it looked secret or personal, and was masked.")
    if rival := next((each for each in rivals if not each.expired(call.now)), None):
        said.append(
            f"Answer {rival.id} is for much the same question: `/walkon-admin faq remove {rival.id}`."
        )
    return " ".join(said)


def _filled_in(call: Call, draft: FaqEntry, values: Values) -> FaqEntry:
    question, answer = call.masked(values["question"].strip()), call.masked(values["answer"].strip())
    if len(question) > _QUESTION_LENGTH:
        raise Declined(f"Keep the question to {_QUESTION_LENGTH} characters, so that others' can match it.")
    if len(answer) > FIELD_LENGTH:
        raise Declined(f"Keep the answer to {FIELD_LENGTH:,} characters, or use `/walkon-admin docs add`.")
    return replace(
        draft,
        persona=call.persona(values["persona"]).id,
        question=question,
        answer=answer,
        expires_at=expiry(values["expires"], call.now),
        asker=draft.asker if _kept(draft.question, question) else "",
        writer=draft.writer if _kept(draft.answer, answer) else "",
        author=call.member.id,
        at=call.now,
    )


def _kept(original: str, approved: str) -> bool:
    """Mending capitals and punctuation does not make the words someone else's."""
    original, approved = (re.sub(r"\W+", "", text.casefold()) for text in (original, approved))
    return original in approved or approved in original


async def _gaps_closed_by(call: Call, entry: FaqEntry, message: str) -> list[str]:
    async with call.core.database.read() as connection:
        gaps = await traces.gaps(connection, call.workspace.id, GAPS_READ)
    taught = await Faq.build([entry], call.workspace.snapshot.embedder)
    vectors = await vectors_of(call, [gap.question or "" for gap in gaps])
    return await asyncio.to_thread(
        lambda: [
            gap.message
            for gap, vector in zip(gaps, vectors, strict=True)
            if gap.message == message or taught.alike(gap.question or "", vector)
        ]
    )


ACTIONS = (
    ShortcutAction("teach", "Approve as an answer", "Give that reply from now on.", Rights.STAFF, _teach),
    FormAction("teach", Rights.STAFF, _approve),
)
