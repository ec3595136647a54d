"""Documents added from chat, which belong to one workspace."""

import re

from bots.chat.menu import Option
from bots.chat.outbound import Field, Form
from bots.chat.platform import PlatformError
from bots.commands.actions import CommandAction, FormAction, Rights, Values
from bots.commands.call import Call, Declined, persona_ids
from bots.knowledge.library import Library
from bots.knowledge.passage import Passage, without_addresses
from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.sources.uploads import safe_name
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, paragraphs, plain
from personas.faults import suggest
from personas.schema import Persona
from storage.buttons import StoredButton

_LISTED = 30
_HITS = 5
_DECORATION = re.compile(r"\*\*|`|\| ?-{3,} ?|^(?:\d+\.|[-*>]) ", re.MULTILINE)


def _uploads(workspace: Workspace, persona: str) -> list[str]:
    return [
        each.name
        for each in workspace.snapshot.library.shelf.documents(persona, workspace.id)
        if each.uploaded
    ]


async def _add(call: Call, values: Values) -> Form | str:
    persona = call.persona(values["persona"])
    if call.file is None:
        return call.form(
            "document",
            "Add a document",
            Field(name="persona", label="Whose document it is", value=persona.id),
            Field(name="file", label="The document", kind="file"),
        )
    name, library = safe_name(call.file.name), call.workspace.snapshot.library
    replaces = name in _uploads(call.workspace, persona.id)
    try:
        formats.check(name, call.file.size)
        data = await call.platform.download(call.file, formats.LARGEST_FILE)
        passages = await library.add_upload(call.workspace.id, persona.id, name, data, call.member.id)
    except (Unreadable, PlatformError) as error:
        kept = " The earlier version stays." if replaces else ""
        raise Declined(f"{code(name)} was not added: {str(error).rstrip('.')}.{kept}") from None
    await call.changed(f"{'replaced' if replaces else 'added'} the document {name} for {persona.id}")
    call.core.background.start(f"embedding upload {call.id}", _embed(library))
    return (
        f"{'Replaced' if replaces else 'Added'} {code(name)}: {count(passages, 'passage')}. "
        f"**{plain(persona.name)}** now answers from it, for anyone in this workspace."
    )


async def _embed(library: Library) -> None:
    await library.fill()


async def _submit(call: Call, _: StoredButton, values: Values) -> Form | str:
    return await _add(call, values)


async def _list(call: Call, values: Values) -> str:
    workspace = call.workspace
    personas = [call.persona(values["persona"])] if values["persona"] else list(workspace.cast.values())
    sections = (_documents_of(workspace, each, max(3, _LISTED // len(personas))) for each in personas)
    return paragraphs(*sections) or "There are no documents yet. Add one with `/walkon-admin docs add`."


def _documents_of(workspace: Workspace, persona: Persona, most: int) -> str:
    documents = workspace.snapshot.library.shelf.documents(persona.id, workspace.id)
    lines = [
        f"{code(each.name)} {count(each.passages, 'passage')}" + (", added in chat" if each.uploaded else "")
        for each in sorted(documents, key=lambda each: not each.uploaded)
    ]
    if len(lines) > most:
        lines[most:] = [f"and {len(lines) - most:,} more"]
    title = f"**{plain(persona.name)}** (`{persona.id}`): {count(len(documents), 'document')}"
    return paragraphs(title, bullets(lines)) if lines else ""


async def _remove(call: Call, values: Values) -> str:
    persona, workspace = call.persona(values["persona"]), call.workspace
    name, library = safe_name(values["name"]), workspace.snapshot.library
    if not await library.remove_upload(workspace.id, persona.id, name):
        if any(safe_name(each.name) == name for each in library.shelf.documents(persona.id, workspace.id)):
            raise Declined(f"{code(name)} is a file of the bot folder, and can only be removed there.")
        fix = suggest(name, _uploads(workspace, persona.id), "See `/walkon-admin docs list`.")
        raise Declined(f"No document {code(name)} was added for {plain(persona.name)}. {fix}")
    await call.changed(f"removed the document {name} from {persona.id}")
    return f"Removed {code(name)}."


async def _search(call: Call, values: Values) -> str:
    """As for a question that the admin asked here: their rights open no limited document."""
    persona, snapshot = call.persona(values["persona"]), call.workspace.snapshot
    shelf, reader = snapshot.library.shelf, call.workspace.reader(call.place, call.member)
    question = call.masked(values["question"])
    findings = await shelf.search(snapshot.finder, persona, reader, question, limit=_HITS)
    if not findings.hits:
        return f"Nothing that you can see here in the documents of {plain(persona.name)} is like that."
    verdict = "The first passage answers it" if findings.answers else "No passage is sure to answer it"
    hits = (
        f"**{number}. {plain(hit.passage.title)}** {code(hit.passage.document)} {hit.score:.2f}\n"
        f"> {_preview(hit.passage)}"
        for number, hit in enumerate(findings.hits, start=1)
    )
    return paragraphs(f"{verdict} (confidence {findings.confidence:.2f}).", *hits)


def _preview(passage: Passage) -> str:
    return plain(_DECORATION.sub("", without_addresses(passage.text)), 240)


def _upload_names(workspace: Workspace) -> set[str]:
    return {name for persona in workspace.cast for name in _uploads(workspace, persona)}


_PERSONA = Option(name="persona", description="Its id or name", completes=True)

ACTIONS = (
    CommandAction(
        "docs add",
        "Give a persona a document. The same name replaces the old one.",
        Rights.ADMIN,
        _add,
        (_PERSONA, Option(name="file", description="The document", kind="file", required=False)),
        {"persona": persona_ids},
    ),
    CommandAction(
        "docs list",
        "List the documents.",
        Rights.ADMIN,
        _list,
        (Option(name="persona", description="Left out: all", required=False, completes=True),),
        {"persona": persona_ids},
    ),
    CommandAction(
        "docs remove",
        "Remove a document that was added in chat.",
        Rights.ADMIN,
        _remove,
        (_PERSONA, Option(name="name", description="The file's name", completes=True)),
        {"persona": persona_ids, "name": _upload_names},
    ),
    CommandAction(
        "docs search",
        "See which passages a question finds.",
        Rights.ADMIN,
        _search,
        (_PERSONA, Option(name="question", description="What to look for")),
        {"persona": persona_ids},
    ),
    FormAction("document", Rights.ADMIN, _submit),
)
