"""What members asked in the open and what they were told, as far as the actor can read it in chat."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from bots.admin import errors
from bots.admin.actor import Actor
from bots.chat.outbound import Source
from bots.chat.platform import PlatformError
from bots.conversation.trace import Cite, Step
from bots.knowledge.limits import Limits
from bots.text.languages import ENGLISH, FUNCTION_WORDS
from bots.text.words import Stems, words_of
from bots.util import codec
from storage import browsing
from storage.browsing import Filter, Position
from storage.history import StoredLine
from storage.traces import StoredTrace

S = TypeVar("S", bound=Step)

LATEST = 300
"""How many turns the most asked and the most cited are counted among."""
_EACH_WAY = 20
_QUESTION_START = 300


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One turn, with what was said in it."""

    trace: StoredTrace
    asker: str
    question: str
    """Empty if it was not kept, or if a button asked for the turn."""
    replies: Sequence[StoredLine]
    up: int
    down: int

    @cached_property
    def steps(self) -> list[Step]:
        return [step for step in map(Step.load, self.trace.steps) if step]

    def steps_of(self, kind: type[S]) -> list[S]:
        return [step for step in self.steps if isinstance(step, kind)]

    @property
    def is_press(self) -> bool:
        return self.trace.identity != self.trace.message

    @property
    def sources(self) -> list[Source]:
        return [source for step in self.steps_of(Cite) for source in step.sources]


@dataclass(frozen=True, kw_only=True)
class Popular:
    """Among the latest turns."""

    questions: Sequence[tuple[StoredTrace, int]]
    """The latest of each that was asked more than once, and how often."""
    pages: Sequence[tuple[str, Source, int]]
    """A persona that cited it, the page, and how often it was cited."""


async def find(
    actor: Actor, wanted: Filter, *, before: Position | None, most: int, among: int
) -> tuple[list[Exchange], Position | None]:
    """The newest first, and where to go on looking. There may be more although it found none.

    What is closed to the actor is left out of the search itself: a short page, or the place where it ends,
    would tell them that a word was said there.
    """
    actor.require_staff()
    while True:
        async with actor.core.database.read() as connection:
            stretch = await browsing.find(
                connection, actor.workspace.id, wanted, before=before, most=most + 1, among=among
            )
        shown = {each.id for each in await followable(actor, stretch.found)}
        if not (closed := [each for each in stretch.found if each.id not in shown]):
            break
        channels = {each.channel for each in closed if not await actor.can_read(each.channel)}
        conversations = {each.conversation or "" for each in closed if each.channel not in channels}
        wanted = replace(
            wanted,
            not_in_channels=(*wanted.not_in_channels, *channels),
            not_in_conversations=(*wanted.not_in_conversations, *conversations),
        )
    found = stretch.found[:most]
    goes_on = (found[-1].at, found[-1].id) if len(stretch.found) > most else stretch.goes_on
    return await with_texts(actor, found), goes_on


async def turn_of(actor: Actor, trace_id: int) -> StoredTrace:
    if found := await turns_of(actor, [trace_id]):
        return found[0]
    raise errors.NoRecord(actor.workspace.settings.privacy.trace_days)


async def turns_of(actor: Actor, ids: Sequence[int]) -> list[StoredTrace]:
    actor.require_staff()
    async with actor.core.database.read() as connection:
        found = await browsing.by_id(connection, actor.workspace.id, ids)
    return await followable(actor, [each for each in found if each.conversation])


async def conversation_of(actor: Actor, trace_id: int) -> list[Exchange]:
    """That turn and those around it, the oldest first."""
    turn = await turn_of(actor, trace_id)
    async with actor.core.database.read() as connection:
        turns = await browsing.around(connection, turn, _EACH_WAY)
    return await with_texts(actor, await followable(actor, turns))


async def popular(actor: Actor, most: int) -> Popular:
    actor.require_admin()
    async with actor.core.database.read() as connection:
        latest = await browsing.find(
            connection, actor.workspace.id, Filter(), before=None, most=LATEST, among=LATEST
        )
    turns = [each for each in latest.found if await actor.can_read(each.channel)]
    alike: defaultdict[frozenset[str], list[StoredTrace]] = defaultdict(list)
    cited, first, stems = Counter[str](), dict[str, tuple[StoredTrace, Source]](), Stems()
    for turn in turns:
        if turn.question and turn.identity == turn.message:
            words = set(words_of(turn.question[:_QUESTION_START])) - FUNCTION_WORDS[ENGLISH]
            alike[frozenset(stems.of(word, ENGLISH) for word in words)].append(turn)
        for step in (step for step in turn.steps if step["stage"] == Cite.stage):
            for document, source in {each.document: each for each in codec.load(Cite, step).sources}.items():
                cited[document] += 1
                first.setdefault(document, (turn, source))
    repeated = sorted(
        (group for words, group in alike.items() if words and len(group) > 1), key=len, reverse=True
    )
    # A private thread is not as open as its channel. Only what is quoted is worth asking about.
    return Popular(
        questions=[(group[0], len(group)) for group in repeated[:most] if await followable(actor, group[:1])],
        pages=[
            (first[document][0].persona or "", first[document][1], times)
            for document, times in cited.most_common(most)
            if await followable(actor, first[document][:1])
        ],
    )


async def channels_in_use(actor: Actor) -> dict[str, str]:
    """Names by id: those that the platform lists, and those that are known here though it does not."""
    actor.require_staff()
    workspace = actor.workspace
    async with actor.core.database.read() as connection:
        spoken_in = await browsing.channels_with_turns(connection, workspace.id, LATEST)
    names = {channel: channel for channel in (*spoken_in, *workspace.bindings)}
    names |= {channel: name.removeprefix("#") for name, channel in workspace.pins.items()}
    # What is stored stays readable for the operator when the platform is down, or has shut the bot out.
    with suppress(PlatformError):
        listed = await actor.platform.channels(workspace.id)
        names |= {each.channel: each.channel_name or each.channel for each in listed}
    by_name = sorted(names.items(), key=lambda pair: pair[1])
    return {channel: name for channel, name in by_name if await actor.can_read(channel)}


async def followable(actor: Actor, turns: Sequence[StoredTrace]) -> list[StoredTrace]:
    return [
        each
        for each in turns
        if await actor.may_follow(each) and await actor.is_within(codec.load(Limits, each.limits or {}))
    ]


async def with_texts(actor: Actor, turns: Sequence[StoredTrace]) -> list[Exchange]:
    """The caller has settled that the actor may read these turns."""
    if not turns:
        return []
    async with actor.core.database.read() as connection:
        stored = await browsing.lines_of(connection, actor.workspace.id, [each.message for each in turns])
        votes = await browsing.votes_on(connection, actor.workspace.id, turns)
        siblings = await browsing.times_of(connection, actor.workspace.id, [each.message for each in turns])
    lines: defaultdict[tuple[str, str], list[StoredLine]] = defaultdict(list)
    for line in stored:
        lines[line.channel, line.message].append(line)
    exchanges = []
    for turn in turns:
        key, is_pressed = (turn.channel, turn.message), turn.identity != turn.message
        said = next((line for line in lines[key] if line.role == "user"), None)
        # A button gives a message another turn. A line is stored with the first trace that follows it.
        began = max((at for at in siblings.get(key, ()) if at < turn.at), default=0)
        exchanges.append(
            Exchange(
                trace=turn,
                asker=(said and said.name) or turn.author,
                question=turn.question or (said.text if said and not is_pressed else ""),
                replies=[
                    line for line in lines[key] if line.role == "assistant" and began < line.at <= turn.at
                ],
                up=votes.get((*key, True), 0),
                down=votes.get((*key, False), 0),
            )
        )
    return exchanges


def link_to(actor: Actor, turn: StoredTrace) -> str | None:
    thread = None if turn.thread == turn.message else turn.thread
    return actor.platform.link(replace(actor.place, channel=turn.channel, thread=thread), turn.message)
