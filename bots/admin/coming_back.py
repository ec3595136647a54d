"""Coming back to what went unanswered: staff's own answers to approve, and offers to reply to the askers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bots.admin import errors
from bots.admin.actor import Actor
from bots.admin.answers import Draft, draft_from, may_see
from bots.admin.offering import personas_for, place_of, reaches, reader_of, search_for_gaps
from bots.admission.admit import store
from bots.chat.inbound import Member, Message
from bots.chat.outbound import Source
from bots.conversation.buttons import ComeBack
from bots.conversation.job import Cue, Job
from bots.queue.queue import Queue
from bots.text.formatting import count, paragraphs
from bots.turn.stages.coming_back import quoted_passages
from bots.util import codec
from storage import offers as stored_offers
from storage import staff_answers, traces
from storage.faq import FaqEntry
from storage.offers import StoredOffer
from storage.staff_answers import StaffAnswer
from storage.traces import StoredTrace

_ROWS_READ = 1000
_SEARCH_PATIENCE = 2.0


@dataclass(frozen=True, kw_only=True)
class Suggestion:
    """What one member of staff wrote under a question that the bot could not answer."""

    id: int
    at: float
    draft: Draft
    """For `answers.approve`, which retires the suggestion."""
    link: str | None
    """To their first message. None where the platform is not connected."""


@dataclass(frozen=True, kw_only=True)
class Offer:
    """One text, and the threads that asked for it."""

    id: str
    at: float
    questions: tuple[str, ...]
    """One for each thread."""
    text: str
    """Markdown. It is posted under the `coming_back` line."""
    persona: str
    answer: int | None
    """The number of the approved answer. None for a quotation from the documents."""
    sources: tuple[Source, ...]

    @property
    def threads(self) -> int:
        return len(self.questions)


async def suggestions(actor: Actor, most: int) -> tuple[list[Suggestion], int]:
    """The newest in the threads that the actor can read, and how many there are."""
    found = await _suggestions(actor, await _staff_answers(actor))
    return found[:most], len(found)


async def suggestion(actor: Actor, id: int) -> Suggestion:
    groups = [group for group in await _staff_answers(actor) if any(each.id == id for each in group)]
    if found := await _suggestions(actor, groups):
        return found[0]
    raise errors.SuggestionGone


async def dismiss_suggestion(actor: Actor, id: int) -> None:
    """The question stays a gap."""
    draft = (await suggestion(actor, id)).draft
    async with actor.core.database.write() as connection:
        writer = draft.draft.writer
        if not await staff_answers.retire(
            connection, actor.workspace.id, draft.channel, draft.message, writer
        ):
            raise errors.SuggestionGone
        await actor.record(connection, "dismissed a suggested answer")


async def offers(
    actor: Actor, most: int, *, patience: float | None = _SEARCH_PATIENCE
) -> tuple[list[Offer], int]:
    """The newest that the actor may see, with the threads that they can read, and how many there are.

    After the documents have changed, the gaps are searched for first. What that has not found within
    `patience` seconds of its start is in a later list.
    """
    actor.require_staff()
    await search_for_gaps(actor, patience)
    found = [_offer(threads) for threads in await _threads(actor)]
    return found[:most], len(found)


async def may_stand(actor: Actor, row: StoredOffer) -> bool:
    """For counting offers without listing them: its text is still there, and the bot still answers there."""
    workspace = actor.workspace
    if not workspace.listens(replace(actor.place, channel=row.channel)):
        return False
    if row.quotation is None:
        return await _entry_of(actor, row) is not None
    back, shelf = codec.load(ComeBack, row.quotation), workspace.snapshot.library.shelf
    return all(
        any(each.digest == digest for each in shelf.passages_of(back.speaker, workspace.id, document))
        for document, digest in back.passages
    )


async def offer(actor: Actor, id: str) -> Offer:
    return _offer(await _threads_of(actor, id))


async def post(actor: Actor, id: str, queue: Queue | None = None) -> int:
    """Returns in how many threads. It needs no platform: the replies wait in the inbox like messages.

    Without a `queue`, a running bot finds them there within seconds.
    """
    threads = await _threads_of(actor, id)
    async with actor.core.database.write() as connection:
        won = await stored_offers.settle(connection, [each.row for each in threads])
        jobs = [_job(actor, each) for each in _one_a_thread([each for each in threads if each.row in won])]
        tickets = [ticket for job in jobs if (ticket := await store(connection, job))]
        if not won:
            raise errors.OfferGone
        await actor.record(connection, f"came back with an answer to {count(len(tickets), 'thread')}")
    for ticket in tickets:
        if queue:
            await queue.submit(ticket)
    return len(tickets)


async def decline(actor: Actor, id: str) -> None:
    """That text is not offered for those questions again."""
    threads = await _threads_of(actor, id)
    async with actor.core.database.write() as connection:
        if not await stored_offers.settle(connection, [each.row for each in threads]):
            raise errors.OfferGone
        await actor.record(connection, f"declined to come back to {count(len(threads), 'question')}")


class _Questions:
    """Finds the questions that an actor may read, and asks the platform about each place once."""

    def __init__(self, actor: Actor, turns: Sequence[StoredTrace]) -> None:
        self._actor = actor
        self._asked = {
            (each.channel, each.message): each
            for each in reversed(turns)
            if each.question and not each.private
        }
        self._readable: dict[tuple[str, str | None], bool] = {}

    @classmethod
    async def among(cls, actor: Actor, messages: set[str]) -> "_Questions":
        async with actor.core.database.read() as connection:
            return cls(actor, await traces.of_messages(connection, actor.workspace.id, messages))

    async def get(self, channel: str, message: str) -> StoredTrace | None:
        actor, asked = self._actor, self._asked.get((channel, message))
        if asked is None:
            return None
        # A thread under the message itself is as open as its channel, and may never have been opened.
        place = (channel, None if asked.thread == message else asked.thread)
        if place not in self._readable:
            self._readable[place] = await actor.can_read(*place)
        return asked if self._readable[place] else None


async def _staff_answers(actor: Actor) -> list[list[StaffAnswer]]:
    """Each writer's messages on each question, in their order."""
    actor.require_staff()
    async with actor.core.database.read() as connection:
        rows = await staff_answers.waiting(connection, actor.workspace.id, _ROWS_READ)
    groups: dict[tuple[str, str, str], list[StaffAnswer]] = {}
    for row in rows:
        groups.setdefault((row.channel, row.asked, row.writer), []).append(row)
    return [group[::-1] for group in groups.values()]


async def _suggestions(actor: Actor, groups: Sequence[Sequence[StaffAnswer]]) -> list[Suggestion]:
    questions, found = await _Questions.among(actor, {group[0].asked for group in groups}), []
    platform = actor.core.platforms.get(actor.workspace.stored.platform)
    for group in groups:
        first = group[0]
        if asked := await questions.get(first.channel, first.asked):
            draft = draft_from(actor, asked)
            entry = replace(
                draft.draft, answer=paragraphs(*(each.text for each in group)), writer=first.writer
            )
            place = replace(place_of(actor, asked), thread=first.thread)
            found.append(
                Suggestion(
                    id=first.id,
                    at=group[-1].at,
                    draft=replace(draft, draft=entry, suggested=tuple(each.id for each in group)),
                    link=platform.link(place, first.message) if platform else None,
                )
            )
    return found


@dataclass(frozen=True, kw_only=True)
class _Thread:
    """A question that can be answered now, with what it would get."""

    row: StoredOffer
    asked: StoredTrace
    back: ComeBack
    sources: tuple[Source, ...] = ()


async def _threads(actor: Actor, only: str | None = None) -> list[list[_Thread]]:
    """By offer."""
    actor.require_staff()
    # The actor's own may be from before the approval that made the offer.
    actor = replace(actor, workspace=await actor.core.directory.get(actor.workspace.id))
    async with actor.core.database.read() as connection:
        rows = await stored_offers.waiting(connection, actor.workspace.id, _ROWS_READ)
    rows = [row for row in rows if only in (None, row.key)]
    questions = await _Questions.among(actor, {row.message for row in rows})
    groups: dict[str, list[_Thread]] = {}
    for row in rows:
        asked = await questions.get(row.channel, row.message)
        if not (asked and actor.workspace.listens(place_of(actor, asked))):
            continue
        thread = await (_quoted if row.quotation else _approved)(actor, row, asked)
        if thread and any(each.id == thread.back.speaker for each in personas_for(actor, asked)):
            groups.setdefault(row.key, []).append(thread)
    return list(groups.values())


async def _threads_of(actor: Actor, id: str) -> list[_Thread]:
    if found := await _threads(actor, id):
        return found[0]
    raise errors.OfferGone


async def _entry_of(actor: Actor, row: StoredOffer) -> FaqEntry | None:
    entry = next((each for each in actor.workspace.faq.entries if each.id == row.answer), None)
    return entry if entry and not entry.expired(actor.now) and await may_see(actor, entry) else None


async def _approved(actor: Actor, row: StoredOffer, asked: StoredTrace) -> _Thread | None:
    entry = await _entry_of(actor, row)
    if entry is None or not await reaches(actor, entry, asked):
        return None
    back = ComeBack(speaker=entry.persona, text=entry.answer, answer=entry.id)
    return _Thread(row=row, asked=asked, back=back)


async def _quoted(actor: Actor, row: StoredOffer, asked: StoredTrace) -> _Thread | None:
    back, shelf = codec.load(ComeBack, row.quotation or {}), actor.workspace.snapshot.library.shelf
    passages = quoted_passages(shelf, back, await reader_of(actor, asked))
    if not passages or not all(
        [await actor.is_within(shelf.limits(back.speaker, each)) for each in passages]
    ):
        return None
    sources = (
        Source(document=each.document, title=each.title, url=shelf.url(back.speaker, each))
        for each in passages
    )
    return _Thread(row=row, asked=asked, back=back, sources=tuple(dict.fromkeys(sources)))


def _one_a_thread(threads: Sequence[_Thread]) -> list[_Thread]:
    """Where it was asked twice, the later question gets the reply."""
    in_order = sorted(threads, key=lambda each: each.asked.at)
    return list({each.asked.conversation: each for each in in_order}.values())


def _offer(threads: Sequence[_Thread]) -> Offer:
    first = threads[0]
    return Offer(
        id=first.row.key,
        at=first.row.at,
        questions=tuple(each.asked.question or "" for each in _one_a_thread(threads)),
        text=first.back.text,
        persona=first.back.speaker,
        answer=first.row.answer,
        sources=first.sources,
    )


def _job(actor: Actor, thread: _Thread) -> Job:
    """The inbox takes each cue once, and is kept through a restore, as the offers are not."""
    asked = thread.asked
    opens_thread = asked.thread == asked.message
    place = place_of(actor, asked)
    message = Message(
        id=asked.message,
        place=replace(place, thread=None) if opens_thread else place,
        author=Member(id=asked.author),
        text=asked.question or "",
        sent_at=asked.at,
    )
    cue = Cue(
        kind=ComeBack.kind,
        button=f"{ComeBack.kind}:{asked.message}:{thread.row.key}",
        by=actor.member,
        data=codec.dump(thread.back),
    )
    return Job(
        message=message,
        conversation=asked.conversation or "",
        reason="staff had the bot come back to it",
        opens_thread=opens_thread,
        revision=actor.workspace.stored.revision,
        cue=cue,
    )
