"""A persona's documents: those that are added from chat belong to one workspace."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bots.admin import errors
from bots.admin.actor import Actor
from bots.chat.platform import PlatformError
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.search.findings import Findings, Said
from bots.knowledge.shelf import DocumentInfo
from bots.knowledge.sources.uploads import safe_name
from bots.runtime.workspace import Workspace
from personas.faults import suggest
from personas.schema import Persona


@dataclass(frozen=True, kw_only=True)
class Added:
    """An upload that has been read."""

    name: str
    passages: int
    replaced: bool
    gaps: Sequence[str] = ()
    """What could not be read, such as some files of a zip."""


def uploads_of(workspace: Workspace, persona: str) -> list[str]:
    documents = workspace.snapshot.library.shelf.documents(persona, workspace.id)
    return [each.name for each in documents if each.uploaded]


def listing(actor: Actor, persona: Persona) -> list[DocumentInfo]:
    """Uploads first."""
    actor.require_admin()
    documents = actor.workspace.snapshot.library.shelf.documents(persona.id, actor.workspace.id)
    return sorted(documents, key=lambda each: not each.uploaded)


async def add(
    actor: Actor, persona: Persona, name: str, size: int, fetch: Callable[[int], Awaitable[bytes]]
) -> Added:
    """`fetch` gets the most bytes that it may bring, and is not called for a file that cannot be read."""
    actor.require_admin()
    name, library = safe_name(name), actor.workspace.snapshot.library
    replaces = name in uploads_of(actor.workspace, persona.id)
    gaps: list[str] = []
    try:
        formats.check(name, size)
        data = await fetch(formats.LARGEST_FILE)
        passages = await library.add_upload(
            actor.workspace.id, persona.id, name, data, actor.member.id, gaps.append
        )
    except (Unreadable, PlatformError) as error:
        refusal = errors.DocumentNotReplaced if replaces else errors.DocumentNotAdded
        raise refusal(name, str(error).rstrip(".")) from None
    await actor.changed(f"{'replaced' if replaces else 'added'} the document {name} for {persona.id}")
    actor.core.background.start(library.fill())
    return Added(name=name, passages=passages, replaced=replaces, gaps=gaps)


async def remove(actor: Actor, persona: Persona, name: str) -> str:
    """Returns the name under which it was kept."""
    actor.require_admin()
    name, workspace = safe_name(name), actor.workspace
    if not await workspace.snapshot.library.remove_upload(workspace.id, persona.id, name):
        if any(safe_name(each.name) == name for each in listing(actor, persona)):
            raise errors.DocumentOfTheFolder(name)
        hint = suggest(name, uploads_of(workspace, persona.id), "See `/walkon-admin docs list`.")
        raise errors.NoSuchUpload(name, persona.name, hint)
    await actor.changed(f"removed the document {name} from {persona.id}")
    return name


async def search(
    actor: Actor, persona: Persona, question: str, *, history: Sequence[Said] = (), limit: int = 10
) -> Findings:
    """As for a question that the actor asked here: an admin's rights open no limited document."""
    actor.require_admin()
    snapshot, reader = actor.workspace.snapshot, actor.workspace.reader(actor.place, actor.member)
    return await snapshot.library.shelf.search(
        snapshot.finder, persona, reader, question, history=history, limit=limit
    )
