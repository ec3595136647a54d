"""Documents added from chat, which belong to one workspace."""

import re
from collections import Counter

from bots.admin import documents, sources
from bots.admin.preview import DocumentAdded, DocumentRemoved
from bots.chat.inbound import Attachment
from bots.chat.menu import Option
from bots.chat.outbound import Field, Form, Post
from bots.commands.actions import ButtonAction, CommandAction, FormAction, Rights, Values
from bots.commands.call import Call, Declined, file_name, persona_ids
from bots.commands.previews import BreaksTests, require_passing, second_click
from bots.commands.sources import add_address
from bots.conversation.buttons import ChangeDocument
from bots.knowledge.passage import Passage, without_addresses
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, fill, paragraphs, plain
from personas.schema import Persona
from storage.buttons import StoredButton

_LISTED = 30
_HITS = 5
_GAPS = 5
_DECORATION = re.compile(r"\*\*|`|\| ?-{3,} ?|^(?:\d+\.|[-*>]) ", re.MULTILINE)


async def _add(call: Call, values: Values) -> Form | Post | str:
    named, address = values["persona"], values.get("address", "")
    # A name of several words needs no quotes where no address follows.
    if address and call.workspace.cast.find(f"{named} {address}"):
        named, address = f"{named} {address}", ""
    persona = call.persona(named)
    if address and call.file:
        raise Declined(call.words.file_or_address)
    if address:
        return await add_address(call, persona, address)
    if call.file is None:
        return call.form(
            "document",
            call.words.document_form_title,
            Field(name="persona", label=call.words.document_owner_label, value=persona.id),
            Field(name="file", label=call.words.document_file_label, kind="file"),
        )
    try:
        return await _add_file(call, persona, call.file, despite_tests=False)
    except BreaksTests as breaks:
        anyway = ChangeDocument(persona=persona.id, name=call.file.name, file=call.file)
        return second_click(call, breaks.shown, anyway)


async def _add_file(call: Call, persona: Persona, file: Attachment, *, despite_tests: bool) -> str:
    async def fetch(most_bytes: int) -> bytes:
        data = await call.platform.download(file, most_bytes)
        if not despite_tests:
            await require_passing(call, DocumentAdded(persona.id, file.name, data))
        return data

    added = await documents.add(call, persona, file.name, file.size, fetch)
    name, passages = file_name(added.name), count(added.passages, "passage")
    done = (
        fill(call.words.document_replaced, document=name, passages=passages)
        if added.replaced
        else fill(call.words.document_added, document=name, passages=passages)
    )
    then = fill(call.words.document_in_use, persona=plain(persona.name))
    if not added.gaps:
        return f"{done} {then}"
    gaps = [plain(each, 200) for each in added.gaps[:_GAPS]]
    if len(added.gaps) > _GAPS:
        gaps.append(fill(call.words.list_more, count=f"{len(added.gaps) - _GAPS:,}"))
    return paragraphs(f"{done} {then} {call.words.source_skipped}", bullets(gaps))


async def _submit(call: Call, _: StoredButton, values: Values) -> Form | Post | str:
    return await _add(call, values)


async def _list(call: Call, values: Values) -> str:
    workspace = call.workspace
    personas = [call.persona(values["persona"])] if values["persona"] else list(workspace.cast.values())
    sections = (_documents_of(call, each, max(3, _LISTED // len(personas))) for each in personas)
    return paragraphs(*sections) or call.words.documents_none


def _documents_of(call: Call, persona: Persona, most: int) -> str:
    listed = documents.listing(call, persona)
    fetched = Counter(each.address for each in listed)
    lines = [
        f"{code(address)} {count(fetched[address], 'document')}{call.words.document_from_chat}"
        for address in sources.addresses_of(call.workspace, persona.id)
    ]
    lines += [
        f"{file_name(each.name)} {count(each.passages, 'passage')}"
        + (call.words.document_from_chat if each.uploaded else "")
        for each in listed
        if not each.address
    ]
    if len(lines) > most:
        lines[most:] = [fill(call.words.list_more, count=f"{len(lines) - most:,}")]
    title = f"**{plain(persona.name)}** (`{persona.id}`): {count(len(listed), 'document')}"
    return paragraphs(title, bullets(lines)) if lines else ""


async def _remove(call: Call, values: Values) -> Post | str:
    named, name = values["persona"], values["name"]
    # The operator may have taken a persona out of the folder, and left its addresses behind.
    is_gone = named not in call.workspace.cast and sources.addresses_of(call.workspace, named)
    persona = Persona(id=named, name=named) if is_gone else call.persona(named)
    # A file's name looks like a host's.
    if "://" in name or sources.tidy(name) in sources.addresses_of(call.workspace, persona.id):
        return fill(call.words.document_removed, document=code(await sources.remove(call, persona, name)))
    try:
        if not is_gone:
            await require_passing(call, DocumentRemoved(persona.id, name))
    except BreaksTests as breaks:
        return second_click(call, breaks.shown, ChangeDocument(persona=persona.id, name=name))
    return await _remove_file(call, persona, name)


async def _remove_file(call: Call, persona: Persona, name: str) -> str:
    return fill(call.words.document_removed, document=file_name(await documents.remove(call, persona, name)))


async def _change_anyway(call: Call, row: StoredButton) -> str:
    change = ChangeDocument.of(row)
    if change.file:
        return await _add_file(call, call.persona(change.persona), change.file, despite_tests=True)
    return await _remove_file(call, call.persona(change.persona), change.name)


async def _search(call: Call, values: Values) -> str:
    persona = call.persona(values["persona"])
    findings = await documents.search(call, persona, call.masked(values["question"]), limit=_HITS)
    if not findings.hits:
        return fill(call.words.search_nothing, persona=plain(persona.name))
    verdict = call.words.search_sure if findings.answers else call.words.search_unsure
    hits = (
        f"**{number}. {plain(hit.passage.title)}** {file_name(hit.passage.document)} {hit.score:.2f}\n"
        f"> {_preview(hit.passage)}"
        for number, hit in enumerate(findings.hits, start=1)
    )
    return paragraphs(f"{verdict} (confidence {findings.confidence:.2f}).", *hits)


def _preview(passage: Passage) -> str:
    return plain(_DECORATION.sub("", without_addresses(passage.text)), 240)


def _removable(workspace: Workspace) -> set[str]:
    kinds = (documents.uploads_of, sources.addresses_of)
    return {name for persona in workspace.cast for names in kinds for name in names(workspace, persona)}


_PERSONA = Option(name="persona", description="Its id or name", completes=True)

ACTIONS = (
    CommandAction(
        "docs add",
        "Give a persona a file, or a site or repository by its address. The same name replaces the old one.",
        Rights.ADMIN,
        _add,
        (
            _PERSONA,
            Option(name="file", description="The document", kind="file", required=False),
            Option(name="address", description="Or a public website, file or git repository", required=False),
        ),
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
        "Remove a document or an address that was added in chat.",
        Rights.ADMIN,
        _remove,
        (_PERSONA, Option(name="name", description="The file's name, or the address", completes=True)),
        {"persona": persona_ids, "name": _removable},
    ),
    CommandAction(
        "docs search",
        "See which passages a question finds.",
        Rights.ADMIN,
        _search,
        (_PERSONA, Option(name="question", description="What to look for")),
        {"persona": persona_ids},
    ),
    ButtonAction(ChangeDocument.kind, Rights.ADMIN, _change_anyway),
    FormAction("document", Rights.ADMIN, _submit),
)
