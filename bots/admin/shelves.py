"""Reading a persona's documents as the bot has them. Being an admin opens no limited document."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from bots.admin import errors
from bots.admin.actor import Actor
from bots.conversation.trace import Retrieve
from bots.knowledge.limits import Limits, Reader
from bots.knowledge.passage import Passage
from bots.knowledge.search.findings import Findings
from bots.knowledge.shelf import DocumentInfo
from bots.knowledge.sources.addresses import without_secrets
from bots.knowledge.sources.document import Skipped
from bots.knowledge.sources.remote import Mention
from bots.knowledge.sources.uploads import FOLDER
from personas.schema import KnowledgeSource, Persona


@dataclass(frozen=True, kw_only=True)
class Listed:
    """A document that the actor may read."""

    name: str
    document: str
    """What its passages and citations call it."""
    title: str
    passages: int
    uploaded: bool
    limits: Limits


@dataclass(frozen=True)
class NamedSource:
    """An entry of `knowledge`: its key, such as `site`, and what that names."""

    kind: str
    name: str


async def documents(actor: Actor, persona: Persona) -> tuple[list[Listed], int]:
    """Uploads first, and how many more there are that the actor may not read."""
    actor.require_admin()
    shelf, workspace = actor.workspace.snapshot.library.shelf, actor.workspace.id
    firsts = [
        (each, shelf.index.passages[each.start])
        for each in shelf.documents(persona.id, workspace)
        if each.passages
    ]
    every = [
        Listed(
            name=each.name,
            document=_zip_of(each, first) or first.document,
            title=each.name if _zip_of(each, first) else next(iter(first.headings), each.name),
            passages=each.passages,
            uploaded=each.uploaded,
            limits=shelf.limits(persona.id, first),
        )
        for each, first in firsts
    ]
    allowed = {limits for limits in {each.limits for each in every} if await actor.is_within(limits)}
    listed = sorted((each for each in every if each.limits in allowed), key=lambda each: not each.uploaded)
    return listed, len(every) - len(listed)


async def passages(actor: Actor, persona: Persona, document: str) -> Sequence[Passage]:
    actor.require_admin()
    if found := await _readable(actor, persona.id, document):
        return found
    raise errors.NoSuchDocument


async def found_in(actor: Actor, search: Retrieve) -> list[Passage | None]:
    """The text of each passage that a trace names, if it is still there and the actor may read it."""
    actor.require_staff()
    persona, texts = actor.workspace.cast.get(search.of), list[Passage | None]()
    is_open = persona is not None and (actor.is_admin or not persona.hidden)
    for each in search.passages:
        now = await _readable(actor, search.of, each.document) if is_open else ()
        texts.append(next((passage for passage in now if passage.digest == each.digest), None))
    return texts


async def sources_of(actor: Actor, persona: Persona) -> list[NamedSource]:
    """Those of the bot folder. Only the operator is told where on the machine a folder lies."""
    actor.require_admin()
    named = []
    for source in persona.knowledge:
        if await actor.is_within(_limits_of(source)):
            kind = next((kind for kind in ("path", "site", "git") if getattr(source, kind)), "threads")
            name = without_secrets(str(getattr(source, kind, "")))
            is_elsewhere = kind == "path" and PurePath(name).is_absolute() and not actor.is_operator
            named.append(NamedSource(kind, PurePath(name).name if is_elsewhere else name))
    return named


async def unread(actor: Actor) -> list[Skipped]:
    """What was skipped or read in part, each with its cause."""
    actor.require_admin()
    shelf, closed = actor.workspace.snapshot.library.shelf, await closed_sources(actor)
    return [each for each in (*shelf.skipped, *shelf.partly_read) if not each.document.startswith(closed)]


async def closed_sources(actor: Actor) -> tuple[str, ...]:
    """How the names start of the documents that the actor may not read."""
    every = (source for persona in actor.workspace.cast.values() for source in persona.knowledge)
    closed = [each for each in every if not (each.threads or await actor.is_within(_limits_of(each)))]
    return tuple(map(_start_of, closed))


def _zip_of(listed: DocumentInfo, first: Passage) -> str:
    """An uploaded zip is listed as one document, though its passages name the files in it."""
    whole = FOLDER + listed.name
    return whole if listed.uploaded and first.document != whole else ""


def _start_of(source: KnowledgeSource) -> str:
    if source.site or source.git:
        return without_secrets(Mention(source).root)
    path = PurePath(source.path.replace("\\", "/")).as_posix()
    return "" if path == "." else path


def _limits_of(source: KnowledgeSource) -> Limits:
    places = (source.channels, (source.threads,) if source.threads else ())
    return Limits(roles=(source.roles,) if source.roles else (), channels=tuple(filter(None, places)))


async def _readable(actor: Actor, persona: str, document: str) -> Sequence[Passage]:
    shelf = actor.workspace.snapshot.library.shelf
    found = shelf.passages_of(persona, actor.workspace.id, document)
    return found if found and await actor.is_within(shelf.limits(persona, found[0])) else ()


async def search(actor: Actor, persona: Persona, question: str, limit: int) -> Findings:
    """Among all the documents that the actor may read, wherever members could ask about them."""
    actor.require_admin()
    snapshot = actor.workspace.snapshot
    shelf = snapshot.library.shelf
    visible = shelf.visible(persona.id, Reader(actor.workspace.id))
    for limits, mask in shelf.layout.masks.get(persona.id, {}).items():
        is_ours = all(key.rpartition("/")[0] == actor.workspace.id for key in limits.readers_of)
        if is_ours and await actor.is_within(limits):
            visible |= mask
    priorities = shelf.priorities(persona.id)
    return await snapshot.finder.find(
        shelf.index, visible, question, synonyms=persona.synonyms, priorities=priorities, limit=limit
    )
