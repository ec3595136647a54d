"""Trying a change before it is live: the personas' tests, and recent questions before and after.

Nothing is stored or counted, and no chat model or tool is called. Cancel the task to stop it.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bots.admin import errors, exchanges, persona_tests
from bots.admin.actor import Actor
from bots.admin.dry_run import DryConversation, DryRun
from bots.admin.persona_faults import checked
from bots.admin.replay import (
    MOST_QUESTIONS,
    Answered,
    ChangedAnswer,
    PastQuestion,
    Progress,
    recent_questions,
)
from bots.chat.inbound import Member
from bots.conversation.state import State
from bots.encoders.embedder import EncoderError, Vector, unsaved
from bots.knowledge import vectors
from bots.knowledge.passage import Passage
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.parser import Parser
from bots.knowledge.search.index import SearchIndex
from bots.knowledge.shelf import Layout, Shelf
from bots.knowledge.sources.document import Skipped
from bots.knowledge.sources.uploads import Uploads, safe_name
from bots.runtime.directory import MODEL_KEYS, SPEAKER_KEYS, changed_keys, overlaid, router_for
from bots.text.words import words_of
from bots.turn.agent.retrieving import question_of
from bots.turn.direct import Played
from personas.cast import Cast
from personas.faults import Fault, suggest
from personas.schema import Persona, PersonaTest
from storage import erasure
from storage.uploads import UploadKey

__all__ = [
    "MOST_QUESTIONS",
    "Answered",
    "Change",
    "ChangedAnswer",
    "DocumentAdded",
    "DocumentRemoved",
    "PersonaEdit",
    "Preview",
    "Tested",
    "as_it_stands",
    "preview",
]

# These change what a search finds, or whether it may be quoted.
_SEARCH_KEYS = {"knowledge", "synonyms", "safety"}
_EMBEDDED_AT_ONCE = 4
_MOST_EMBEDDED = 400


@dataclass(frozen=True)
class PersonaEdit:
    """A persona's new YAML. The id may be a new one."""

    persona_id: str
    text: str


@dataclass(frozen=True)
class DocumentAdded:
    """A file to upload, or to replace the upload of that name."""

    persona_id: str
    name: str
    data: bytes


@dataclass(frozen=True)
class DocumentRemoved:
    """An upload to remove."""

    persona_id: str
    name: str


Change = PersonaEdit | DocumentAdded | DocumentRemoved


@dataclass(frozen=True, kw_only=True)
class Tested:
    """How one of a persona's tests would go after the change."""

    persona: str
    title: str
    """What it says, in quotation marks."""
    faults: tuple[str, ...] = ()
    """Sentences of plain text. None if it passes."""
    failed_before: bool = False
    """It fails, and the same test fails today. False for one that the change adds."""
    lacks_access: bool = False
    """It ran without those of the persona's documents that the actor may not see."""
    lacks_function: bool = False
    """It ran without the `ask` function that writes the persona's replies."""
    blocks: bool = False
    """It fails, and the change needs a second click for that."""


@dataclass(frozen=True, kw_only=True)
class Preview:
    """What a change would do."""

    tests: Sequence[Tested] = ()
    replayed: int = 0
    changed: Sequence[ChangedAnswer] = ()
    """The newest first."""
    only_for_model: bool = False
    """Nothing was replayed, since routing and search read none of the keys that change."""
    warnings: Sequence[Fault] = ()
    """About a persona's YAML."""
    skipped: Sequence[Skipped] = ()
    """What could not be read of the uploads, such as some files of a zip."""

    @property
    def failing(self) -> list[Tested]:
        return [each for each in self.tests if each.faults]

    @property
    def blocking(self) -> list[Tested]:
        return [each for each in self.tests if each.blocks]


async def preview(
    actor: Actor,
    change: Change,
    *others: Change,
    on_progress: Progress | None = None,
    most: int = MOST_QUESTIONS,
) -> Preview:
    """Raises what making the change would raise.

    `others`: more changes to the same persona's uploads. `most`: how many questions to replay; 0 for none.
    """
    actor.require_admin()
    workspace, before = actor.workspace, DryRun(actor.core, actor.workspace)
    cast, warnings, keys = workspace.cast, tuple[Fault, ...](), {"knowledge"}
    if isinstance(change, PersonaEdit):
        warnings = await asyncio.to_thread(checked, workspace, change.persona_id, change.text)
        edits = {**workspace.edits, change.persona_id: change.text}
        cast = await asyncio.to_thread(overlaid, workspace.snapshot.cast, edits)
        keys = changed_keys(workspace.cast.get(change.persona_id), cast[change.persona_id])
    else:
        change = replace(change, persona_id=actor.persona(change.persona_id).id)
    only_for_model = keys <= MODEL_KEYS
    tested = [cast[change.persona_id]] if only_for_model else list(cast.values())
    # Such a change is felt only in a turn that reaches the persona. Uploads teach the router nothing.
    if keys <= MODEL_KEYS | SPEAKER_KEYS | {"knowledge"}:
        tested = [each for each in tested if change.persona_id in _within_reach(cast, each)]
    tests = [(persona, test) for persona in tested for test in persona.tests]
    questions = [] if only_for_model else await recent_questions(actor, most)

    skipped: list[Skipped] = []
    uploads = {
        UploadKey(workspace.id, change.persona_id, safe_name(each.name)): await _passages(
            actor, each, skipped
        )
        for each in (change, *others)
        if not isinstance(each, PersonaEdit)
    }
    if not (tests or questions):
        return Preview(only_for_model=only_for_model, warnings=warnings, skipped=skipped)
    step = _counter(len(tests) + len(questions), on_progress)
    with unsaved():
        if isinstance(change, PersonaEdit):
            router = await router_for(cast, workspace.snapshot, workspace)
            after = before.under(replace(workspace, cast=cast, router=router), before.shelf)
        else:
            asked = [each.say for _, test in tests for each in (test, *test.then)]
            asked += [each.trace.question or "" for each in questions]
            after = before.under(workspace, await _shelf_with(before, uploads, asked))

    results, changed = [], []
    for persona, test in tests:
        is_edited = isinstance(change, PersonaEdit) and persona.id == change.persona_id
        results.append(await _test(actor, persona, test, before, after, is_edited=is_edited))
        step()
    outlines = (before.without_search(), after.without_search())
    # The language of most documents decides how every question is read.
    reads_alike = before.shelf.index.keywords.main_language == after.shelf.index.keywords.main_language
    for question in questions:
        if not (reads_alike and await _is_unaffected(question, *outlines, change.persona_id, keys)):
            was, would_be = Answered.of(await question.ask(before)), Answered.of(await question.ask(after))
            if was != would_be:
                changed.append(question.changed(was, would_be))
        step()
    return Preview(
        tests=results,
        replayed=len(questions),
        changed=changed,
        only_for_model=only_for_model,
        warnings=warnings,
        skipped=skipped,
    )


async def as_it_stands(actor: Actor, made: Preview, made_at: float) -> Preview | None:
    """Without the questions that have been deleted or closed to the actor since.

    None if a member has been forgotten since, whose words any of its answers may hold.
    """
    async with actor.core.database.read(brief=True) as connection:
        if await erasure.anyone_forgotten_since(connection, actor.workspace.id, made_at):
            return None
    asked = await exchanges.turns_of(actor, [each.turn for each in made.changed])
    kept = {each.id for each in asked if each.question}
    return replace(made, changed=[each for each in made.changed if each.turn in kept])


def _counter(total: int, on_progress: Progress | None) -> Callable[[], None]:
    """Reports that nothing is done yet, and one step more at each call."""
    done = iter(range(total + 1))

    def step() -> None:
        if on_progress:
            on_progress(next(done), total)

    step()
    return step


def _within_reach(cast: Cast, persona: Persona) -> set[str]:
    """A guest may pass a request on once more."""
    return {other.id for guest in cast.around(persona) for other in cast.around(guest)}


async def _is_unaffected(
    question: PastQuestion, before: DryRun, after: DryRun, persona_id: str, keys: set[str]
) -> bool:
    """By runs that search nothing: the same question to the same documents finds the same passages."""

    def way_of(played: Played) -> tuple[object, ...]:
        turn = played.turn
        return Answered.of(played), turn.stage.heard_by, turn.stage.runner_up, question_of(turn)

    played = await question.ask(before)
    stage = played.turn.stage
    # Those runs do not get as far as a runner-up who takes the question over, or a quotation.
    if stage.runner_up == persona_id or (persona_id in stage.heard_by and keys & _SEARCH_KEYS):
        return False
    return way_of(played) == way_of(await question.ask(after))


async def _test(
    actor: Actor, persona: Persona, test: PersonaTest, before: DryRun, after: DryRun, *, is_edited: bool
) -> Tested:
    """With no more access than the actor has: even a pass or a fail would tell what a document says."""
    wanted, channel = persona_tests.roles_of(persona), persona_tests.first_channel(persona)
    roles = tuple(role for role in wanted if actor.is_operator or role in actor.member.roles)
    can_read = channel is None or await _can_read(actor, channel)
    member = Member(id=persona_tests.CHECKER, name=persona_tests.CHECKER, roles=roles)
    where = (channel if can_read else None) or ("terminal" if actor.is_operator else "")

    async def faults_in(run: DryRun) -> tuple[str, ...]:
        conversation = DryConversation(run, member, where, state=State(primary=persona.id))
        return await persona_tests.run_test(test, conversation.say)

    faults, today = await faults_in(after), before.workspace.cast.get(persona.id)
    is_old = bool(today and test in today.tests)
    failed_before = bool(faults and is_old and await faults_in(before))
    lacks_access = not can_read or any(
        source.roles and set(source.roles).isdisjoint(roles) for source in persona.knowledge
    )
    return Tested(
        persona=persona.id,
        title=persona_tests.title_of(test),
        faults=faults,
        failed_before=failed_before,
        lacks_access=lacks_access,
        lacks_function=bool(persona.ask),
        # Any failure that the change does not cause is the editor's business, if this run does it justice.
        blocks=bool(faults)
        and ((is_old and not failed_before) or (is_edited and not (lacks_access or persona.ask))),
    )


async def _can_read(actor: Actor, channel: str) -> bool:
    pinned = actor.workspace.pins.get(channel.lower()) if channel.startswith("#") else channel
    return actor.is_operator or (pinned is not None and await actor.can_read(pinned))


async def _passages(
    actor: Actor, change: DocumentAdded | DocumentRemoved, skipped: list[Skipped]
) -> tuple[Passage, ...]:
    """What the upload of that name would hold. What it would lack is added to `skipped`."""
    workspace, name = actor.workspace, safe_name(change.name)
    documents = workspace.snapshot.library.shelf.documents(change.persona_id, workspace.id)
    uploads = [each.name for each in documents if each.uploaded]
    if isinstance(change, DocumentRemoved):
        if name in uploads:
            return ()
        if any(safe_name(each.name) == name for each in documents):
            raise errors.DocumentOfTheFolder(name)
        hint = suggest(name, uploads, "See `/walkon-admin docs list`.")
        raise errors.NoSuchUpload(name, workspace.cast[change.persona_id].name, hint)
    parser = Parser()
    try:
        formats.check(name, len(change.data))
        key = UploadKey(workspace.id, change.persona_id, name)
        gaps: list[str] = []
        passages = await Uploads(actor.core.database, parser).read(key, change.data, gaps)
        skipped += (Skipped(name, gap) for gap in gaps)
        return passages
    except Unreadable as error:
        refusal = errors.DocumentNotReplaced if name in uploads else errors.DocumentNotAdded
        raise refusal(name, str(error).rstrip(".")) from None
    finally:
        await parser.close()


async def _shelf_with(
    run: DryRun, changed: Mapping[UploadKey, Sequence[Passage]], asked: Sequence[str]
) -> Shelf:
    """The run's shelf, with these uploads, and without those of them that have no passages."""
    passages = [passage for each in changed.values() for passage in each]
    shelf, embedder = run.shelf, run.workspace.snapshot.embedder

    def lay_out() -> Layout:
        old = shelf.layout
        files = {name: old.passages[rows.start : rows.stop] for name, rows in old.files.items()}
        uploads: dict[UploadKey, Sequence[Passage]] = {
            UploadKey(workspace, persona, name): old.passages[rows.start : rows.stop]
            for (persona, workspace), documents in old.uploads.items()
            for name, rows in documents.items()
        }
        uploads |= changed
        return Layout(files, {name: each for name, each in uploads.items() if each}, old.terms)

    layout = await asyncio.to_thread(lay_out)
    index = await vectors.rebuild(layout.passages, shelf.index, embedder)
    wanted = await asyncio.to_thread(_worth_embedding, index, passages, asked) if embedder else []
    fresh: dict[Passage, Vector] = {}
    with suppress(EncoderError):  # As in use, the rest is then found by its words.
        while embedder and wanted:
            batch, wanted = wanted[:_EMBEDDED_AT_ONCE], wanted[_EMBEDDED_AT_ONCE:]
            await run.pacer.next_step()
            fresh.update(
                zip(batch, await embedder.embed([each.searched_text for each in batch]), strict=True)
            )
    if fresh:
        index = await asyncio.to_thread(vectors.extended, index, fresh)
    return replace(shelf, index=index, layout=layout)


def _worth_embedding(index: SearchIndex, passages: Sequence[Passage], asked: Sequence[str]) -> list[Passage]:
    """A long upload would take minutes, so only what shares the most words with a question is embedded."""
    new = set(passages)
    missing = np.array([each in new for each in index.passages], bool) & ~index.embedded
    rows = np.flatnonzero(missing)
    if len(rows) > _MOST_EMBEDDED:
        best = np.zeros(len(missing), np.float32)
        for text in asked:
            scores = index.keywords.match(words_of(text), index.keywords.main_language, missing).scores
            best = np.maximum(best, scores / max(scores.max(), 1e-6))
        rows = rows[np.argsort(-best[rows], kind="stable")[:_MOST_EMBEDDED]]
    return [index.passages[row] for row in rows.tolist()]
