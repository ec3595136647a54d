"""Documents added from chat, which belong to one workspace."""

import re
from collections import Counter
from functools import partial

from bots.admin import documents, sources
from bots.chat.menu import Option
from bots.chat.outbound import Field, Form
from bots.commands.actions import CommandAction, FormAction, Rights, Values
from bots.commands.call import Call, Declined, file_name, persona_ids
from bots.commands.sources import add_address
from bots.knowledge.passage import Passage, without_addresses
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, fill, paragraphs, plain
from personas.schema import Persona
from storage.buttons import StoredButton

_LISTED = 30
_HITS = 5
_DECORATION = re.compile(r"\*\*|`|\| ?-{3,} ?|^(?:\d+\.|[-*>]) ", re.MULTILINE)


async def _add(call: Call, values: Values) -> Form | str:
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
    fetch = partial(call.platform.download, call.file)
    added = await documents.add(call, persona, call.file.name, call.file.size, fetch)
    name, passages = file_name(added.name), count(added.passages, "passage")
    done = (
        fill(call.words.document_replaced, document=name, passages=passages)
        if added.replaced
        else fill(call.words.document_added, document=name, passages=passages)
    )
    then = fill(call.words.document_in_use, persona=plain(persona.name))
    return f"{done} {then}"


async def _submit(call: Call, _: StoredButton, values: Values) -> Form | str:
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


async def _remove(call: Call, values: Values) -> str:
    named, name = values["persona"], values["name"]
    # The operator may have taken a persona out of the folder, and left its addresses behind.
    is_gone = named not in call.workspace.cast and sources.addresses_of(call.workspace, named)
    persona = Persona(id=named, name=named) if is_gone else call.persona(named)
    # A file's name looks like a host's.
    if "://" in name or sources.tidy(name) in sources.addresses_of(call.workspace, persona.id):
        return fill(call.words.document_removed, document=code(await sources.remove(call, persona, name)))
    name = await documents.remove(call, persona, name)
    return fill(call.words.document_removed, document=file_name(name))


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
    FormAction("document", Rights.ADMIN, _submit),
)
