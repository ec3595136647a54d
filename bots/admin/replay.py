"""Asking members' recent public questions again, and telling which answers differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bots.admin.actor import Actor
from bots.admin.dry_run import DryConversation, DryRun
from bots.chat.inbound import PROGRAM_CHANNELS, Member
from bots.chat.outbound import Source
from bots.conversation import trace as steps
from bots.conversation.state import Cameo, Part, State
from bots.text.formatting import shorten
from bots.turn.agent.retrieving import HISTORY_LINES
from bots.turn.direct import Played
from bots.turn.stages.closing import UNANSWERED
from storage import history, traces
from storage.history import StoredLine
from storage.traces import StoredTrace

MOST_QUESTIONS = 200
# Repeats and closed threads are passed over, so more rows are read than questions are wanted.
_MOST_PAGES = 10

Progress = Callable[[int, int], None]
"""Told how many steps are done, and of how many."""


@dataclass(frozen=True, kw_only=True)
class Answered:
    """What a question gets. The text and the sources come from documents and admins: show them as text."""

    persona: str
    """Its id."""
    name: str = field(default="", compare=False)
    outcome: str
    text: str
    """Markdown: the quotation, or the fixed line."""
    sources: tuple[Source, ...] = ()
    by_model: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, played: Played) -> "Answered":
        turn, text = played.turn, played.answer.text
        if turn.trace.outcome == "out_of_scope":
            # Without the list of the cast, which would make each of these differ for any new persona.
            text = text.partition(f"\n\n{turn.phrasebook.lines.cast_can_help}\n")[0]
        return cls(
            persona=turn.speaker.id,
            name=turn.speaker.name,
            outcome=turn.trace.outcome,
            text=text,
            sources=played.answer.sources,
        )


@dataclass(frozen=True, kw_only=True)
class ChangedAnswer:
    """A member's question that would get another answer."""

    question: str
    channel: str
    message: str
    """Its id, the last time that it was asked."""
    at: float
    turn: int = 0
    """The id of its trace."""
    before: Answered
    after: Answered

    def excerpts(self, width: int) -> tuple[str, str]:
        """Both texts on one line each, from a little before where they part."""
        was, now = (" ".join(each.text.replace("**", "").split()) for each in (self.before, self.after))
        shared = next((at for at, char in enumerate(was) if char != now[at : at + 1]), len(was))
        if was != now and shared > width // 2:
            start = was.rfind(" ", shared - width // 2, shared - width // 4) + 1 or shared - width // 4
            was, now = f"…{was[start:]}", f"…{now[start:]}"
        return shorten(was, width), shorten(now, width)


@dataclass(frozen=True, kw_only=True)
class Replayed:
    """How the bot as it is now differs from what it really answered."""

    replayed: int
    changed: Sequence[ChangedAnswer]
    """The newest first."""


@dataclass(frozen=True, kw_only=True)
class PastQuestion:
    """A question that was asked in the open, with what was said before it."""

    trace: StoredTrace
    steps: tuple[steps.Step, ...]
    earlier: tuple[StoredLine, ...]
    reply: str
    """Empty if none was posted, or the history no longer has it."""

    async def ask(self, run: DryRun) -> Played:
        """With no roles: the real answer was public, so it rested on nothing that needs one."""
        # A member who addresses the bot is asked to choose, and that turn keeps no question.
        overheard = any(isinstance(step, steps.Routing) and step.decision == "choose" for step in self.steps)
        conversation = DryConversation(
            run,
            Member(id=self.trace.author, name=self.trace.author),
            self.trace.channel,
            state=self._state(),
            history=self.earlier,
            overheard=overheard,
        )
        return await conversation.say(self.trace.question or "")

    def changed(self, before: Answered, after: Answered) -> ChangedAnswer:
        trace = self.trace
        return ChangedAnswer(
            question=trace.question or "",
            channel=trace.channel,
            message=trace.message,
            at=trace.at,
            turn=trace.id,
            before=before,
            after=after,
        )

    def _state(self) -> State:
        """An opening goes to whoever has the channel now. A follow-up finds the stage as it was."""
        casting = next((step for step in self.steps if isinstance(step, steps.Casting)), None)
        spoke = [line.persona for line in self.earlier if line.persona and line.member == self.trace.author]
        if not (casting and spoke):
            return State()
        host = casting.host or casting.speaker
        part = Part(
            cameo=Cameo(guest=casting.speaker) if casting.host else None,
            last_guest=spoke[-1] if spoke[-1] not in (host, casting.speaker) else None,
        )
        return State(primary=host, members={self.trace.author: part})


async def replay(
    actor: Actor, *, most: int = MOST_QUESTIONS, on_progress: Progress | None = None
) -> Replayed:
    actor.require_admin()
    run, questions, changed = DryRun(actor.core, actor.workspace), await recent_questions(actor, most), []
    for done, question in enumerate(questions, start=1):
        played, trace = await question.ask(run), question.trace
        # With a model or a function, even a reply that it did not write follows from a lighter search.
        speaker = actor.workspace.cast[played.turn.speaker.id]
        has_writer = bool(speaker.ask or actor.workspace.snapshot.models.get(speaker.model))
        by_model = any(isinstance(step, steps.Total) and step.calls for step in question.steps)
        real = Answered(
            persona=trace.persona or "",
            outcome=trace.outcome,
            text=question.reply,
            sources=next((step.sources for step in question.steps if isinstance(step, steps.Cite)), ()),
            by_model=by_model,
        )
        if _differs(question, real, played, with_model=by_model or has_writer):
            changed.append(question.changed(real, Answered.of(played)))
        if on_progress:
            on_progress(done, len(questions))
    return Replayed(replayed=len(questions), changed=changed)


async def recent_questions(actor: Actor, most: int) -> list[PastQuestion]:
    """The newest first, from where the actor can read. An opening that was asked again counts once."""
    found: dict[object, PastQuestion] = {}
    readable: dict[tuple[str, str | None], bool] = {}

    async def can_read(channel: str, thread: str | None) -> bool:
        if (channel, thread) not in readable:
            readable[channel, thread] = await actor.can_read(channel, thread)
        return readable[channel, thread]

    before = None
    for _ in range(_MOST_PAGES if most else 0):
        closed = [channel for (channel, thread), is_open in readable.items() if not (thread or is_open)]
        async with actor.core.database.read() as connection:
            page = await traces.public_questions(
                connection,
                actor.workspace.id,
                max(most, MOST_QUESTIONS),
                before=before,
                not_in=[*closed, *PROGRAM_CHANNELS],
            )
        # A thread under a message is as open as its channel. That spares the platform most questions.
        under_messages = {(each.channel, each.thread) for each in page if each.thread == each.message}
        for trace in page:
            thread = None if (trace.channel, trace.thread) in under_messages else trace.thread
            is_open = await can_read(trace.channel, None) and await can_read(trace.channel, thread)
            if is_open and (question := await _with_context(actor, trace)):
                said = tuple(line.text for line in question.earlier)
                found.setdefault((trace.channel, trace.question, said), question)
            if len(found) == most:
                return list(found.values())
        if not page:
            break
        before = page[-1].id
    return list(found.values())


async def _with_context(actor: Actor, trace: StoredTrace) -> PastQuestion | None:
    """None for a line of a scene or a "tell me more", which no search answers."""
    taken = tuple(filter(None, map(steps.Step.load, trace.steps)))
    if any(
        isinstance(step, steps.Scene) or (isinstance(step, steps.ScreenIn) and step.type == "continuation")
        for step in taken
    ):
        return None
    async with actor.core.database.read() as connection:
        lines = await history.until(connection, trace.conversation or "", trace.at, HISTORY_LINES + 2)
    own = [line for line in lines if line.message == trace.message]
    return PastQuestion(
        trace=trace,
        steps=taken,
        earlier=tuple(line for line in lines if line not in own and not line.private),
        reply=next((line.text for line in own if line.role == "assistant"), ""),
    )


def _differs(question: PastQuestion, real: Answered, played: Played, *, with_model: bool) -> bool:
    now, then_steps, now_steps = Answered.of(played), question.steps, played.turn.trace.steps
    is_fixed = any(isinstance(step, steps.Deflect) for step in (*then_steps, *now_steps))
    if is_fixed or not with_model:
        # The words of "I don't know" depend on the channel's staff, and on whether the bot was addressed.
        reworded = real.outcome not in UNANSWERED and real.text and now.text and real.text != now.text
        return (real.persona, real.outcome) != (now.persona, now.outcome) or bool(reworded)
    # What a model writes cannot be told without it, but who gets the question and what they find can.
    persona = _first_to_respond(then_steps)
    if now.persona not in (persona, real.persona):
        return True
    then_found, now_found = _found(then_steps, now.persona), _found(now_steps, now.persona)
    lost = real.outcome == "answered" and not _has_best(now_found, then_found)
    return lost or (now.outcome == "answered" and not _has_best(then_found, now_found))


def _first_to_respond(taken: Sequence[steps.Step]) -> str:
    """Whom routing gave the question to, before any model passed it on."""
    persona = ""
    for step in taken:
        match step:
            case steps.Casting(speaker=name) | steps.WalkOn(to=name):
                persona = name
            case steps.Respond():
                break
    return persona


def _found(taken: Sequence[steps.Step], persona: str) -> list[steps.Scored]:
    searches = (step for step in taken if isinstance(step, steps.Retrieve) and step.of == persona)
    return [each for search in searches for each in search.passages if each.title != "(limited)"]


def _has_best(found: Sequence[steps.Scored], others: Sequence[steps.Scored]) -> bool:
    """Whether the best of the others is among them, unedited. An older trace has titles alone."""
    return all(
        any(
            each.digest == best.digest if each.digest and best.digest else each.title == best.title
            for each in found
        )
        for best in others[:1]
    )
