"""Showing, writing and restoring personas. An edit is an overlay for one workspace, never a file."""

import asyncio
import re

from bots.chat.menu import Option
from bots.chat.outbound import Field, File, Form, Post
from bots.chat.platform import PlatformError
from bots.commands.actions import CommandAction, FormAction, Rights, Values
from bots.commands.call import FIELD_LENGTH, Call, Declined, opener, persona_ids
from bots.commands.persona_checks import checked
from bots.runtime.directory import FOLDER_ONLY_KEYS
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, count, fenced, paragraphs, plain
from personas.decoding import NotText, decode
from personas.loader import dump_persona, name_from
from personas.schema import Persona
from storage import persona_edits
from storage.buttons import StoredButton

# A form has five fields, and one of them takes a file.
_TEXT_FIELDS = 4
_ROOM_TO_TYPE = 500
_LARGEST_FILE = 256 * 1024
_FAULTS_SHOWN = 15
_TOP_LEVEL_KEY = re.compile(r"^(?=[a-z_]+:)", re.MULTILINE)
_TEMPLATE = """\
name: {name}
description: Its job, in a line.
system: |
  You are {name}. Be brief and kind.
scope:
  examples:
    - a request that is its job
"""


def _editable(workspace: Workspace, persona: Persona) -> str:
    if persona.id in workspace.edits:
        return workspace.edits[persona.id]
    return dump_persona(persona.model_copy(update={key: getattr(Persona(), key) for key in FOLDER_ONLY_KEYS}))


def _as_file(persona_id: str, text: str) -> tuple[File, ...]:
    return (File(name=f"{persona_id}.yaml", content=text.encode()),)


def _origin(workspace: Workspace, persona: Persona) -> str:
    if persona.id not in workspace.snapshot.cast:
        return "created in chat"
    return "edited in chat, over its file" if persona.id in workspace.edits else "from the bot folder"


def _pieces(text: str) -> list[str] | None:
    """Cut only before a top-level key, since a platform may trim a field's start. None: it won't fit."""
    pieces = [""]
    for section in _TOP_LEVEL_KEY.split(text):
        if pieces[-1] and len(pieces[-1] + section) > FIELD_LENGTH - _ROOM_TO_TYPE:
            pieces.append("")
        pieces[-1] += section
    # The platforms count UTF-16 units.
    fits = all(len(piece.encode("utf-16-le")) <= 2 * FIELD_LENGTH for piece in pieces)
    return pieces if fits and len(pieces) <= _TEXT_FIELDS else None


def _editor(call: Call, persona_id: str, text: str) -> Form | Post:
    pieces, data = _pieces(text), {"persona": persona_id}
    if pieces is None:
        upload = Field(name="file", label="The edited YAML file", kind="file")
        return Post(
            text="This persona is too long for a form. Edit this file, and upload it.",
            files=_as_file(persona_id, text),
            buttons=(opener(call.form("persona", "Edit a persona", upload, data=data), "Upload"),),
        )
    fields = [
        Field(
            name=f"yaml{number}",
            label="YAML, continued" if number else "YAML",
            kind="paragraph",
            value=piece,
            required=False,
        )
        for number, piece in enumerate(pieces)
    ]
    upload = Field(name="file", label="Or a YAML file instead", kind="file", required=False)
    return call.form("persona", "Edit a persona", *fields, upload, data=data)


async def _list(call: Call, _: Values) -> str:
    def line(persona: Persona) -> str:
        traits = [trait for trait in ("hidden", "private") if getattr(persona, trait)]
        facts = ", ".join([_origin(call.workspace, persona), *traits])
        return f"`{persona.id}` **{plain(persona.name)}**: {facts}"

    return bullets(map(line, call.workspace.cast.values()))


async def _show(call: Call, values: Values) -> Post:
    persona = call.persona(values["persona"])
    text, title = (
        dump_persona(persona),
        f"**{plain(persona.name)}** (`{persona.id}`), {_origin(call.workspace, persona)}.",
    )
    if len(text) > FIELD_LENGTH:
        return Post(text=title, files=_as_file(persona.id, text))
    return Post(text=paragraphs(title, fenced(text, "yaml") if text else "It has only the defaults."))


async def _create(call: Call, values: Values) -> Form | Post:
    persona_id = values["id"]
    if taken := call.workspace.cast.find(persona_id):
        raise Declined(f"That is taken. Use another id, or `/walkon-admin persona edit {taken.id}`.")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,51}", persona_id):
        raise Declined(f"{code(persona_id)} cannot be an id. Use up to 52 letters, digits, - and _.")
    return _editor(call, persona_id, _TEMPLATE.replace("{name}", name_from(persona_id)))


async def _edit(call: Call, values: Values) -> Form | Post:
    persona = call.persona(values["persona"])
    return _editor(call, persona.id, _editable(call.workspace, persona))


async def _submitted(call: Call, values: Values) -> str:
    if call.file is None:
        return "".join(f"{piece.rstrip()}\n" for piece in values.values() if piece.strip())
    try:
        return decode(await call.platform.download(call.file, _LARGEST_FILE))
    except (PlatformError, NotText) as error:
        raise Declined(f"{code(call.file.name)} could not be read: {error}") from None


async def _save(call: Call, row: StoredButton, values: Values) -> str:
    persona_id, text, workspace = row.data["persona"], await _submitted(call, values), call.workspace
    if not text.strip():
        raise Declined("That was empty, so nothing has changed.")
    warnings = await asyncio.to_thread(checked, workspace, persona_id, text)
    is_new = persona_id not in workspace.cast
    if not is_new and text.strip() == _editable(workspace, workspace.cast[persona_id]).strip():
        return "Nothing has changed."
    async with call.change(f"{'created' if is_new else 'edited'} the persona {persona_id}") as connection:
        await persona_edits.add(
            connection, workspace.id, persona_id, text, author=call.member.id, now=call.now
        )
    if is_new:
        then = f"Give it documents with `/walkon-admin docs add {persona_id}`, or a channel with `bind`."
    else:
        then = f"`/walkon-admin persona restore {persona_id}` brings the last version back."
    return paragraphs(f"**`{persona_id}` is saved**, for this workspace. {then}", bullets(warnings))


async def _withdraw(call: Call, values: Values, *, only_last: bool) -> Post:
    persona, workspace = call.persona(values["persona"]), call.workspace
    if persona.id not in workspace.edits:
        raise Declined(f"`{persona.id}` is as the bot folder has it, and can only be removed there.")
    what = "restored the last version of" if only_last else "removed all edits of"
    async with call.change(f"{what} the persona {persona.id}") as connection:
        await persona_edits.remove(connection, workspace.id, persona.id, only_last=only_last)
        remains = persona.id in await persona_edits.latest(connection, workspace.id)
        goes = not remains and persona.id not in workspace.snapshot.cast
        # They could be neither listed nor removed, and would pass to the next persona with that id.
        if goes and workspace.snapshot.library.shelf.documents(persona.id, workspace.id):
            raise Declined(f"Remove its documents first: see `/walkon-admin docs list {persona.id}`.")
    kept = "is back to its last version" if remains else "is as its file has it again"
    now = "is gone" if goes else kept
    text = f"`{persona.id}` {now}. Here is the version that was withdrawn."
    return Post(text=text, files=_as_file(persona.id, workspace.edits[persona.id]))


async def _restore(call: Call, values: Values) -> Post:
    return await _withdraw(call, values, only_last=True)


async def _remove(call: Call, values: Values) -> Post:
    return await _withdraw(call, values, only_last=False)


async def _reload(call: Call, _: Values) -> str:
    faults = await call.core.reload()
    await call.changed("reloaded the bot folder")
    cast = call.core.directory.snapshot.cast
    overlaid = ", ".join(code(persona) for persona in call.workspace.edits if persona in cast)
    found = f"**{count(len(faults), 'fault')}.** Where there was a good version, it stays in use."
    return paragraphs(
        found if faults else f"Reloaded the settings, {count(len(cast), 'persona')} and their documents.",
        bullets(faults[:_FAULTS_SHOWN]),
        f"Edits from chat still overlay {overlaid}: see `/walkon-admin persona remove`." if overlaid else "",
    )


_PERSONA = ((Option(name="persona", description="Its id or name", completes=True),), {"persona": persona_ids})

ACTIONS = (
    CommandAction("persona list", "List all personas, hidden ones too.", Rights.ADMIN, _list),
    CommandAction("persona show", "See a persona's YAML.", Rights.ADMIN, _show, *_PERSONA),
    CommandAction(
        "persona create",
        "Write a new persona.",
        Rights.ADMIN,
        _create,
        (Option(name="id", description="Letters, digits, - and _"),),
    ),
    CommandAction("persona edit", "Change a persona.", Rights.ADMIN, _edit, *_PERSONA),
    CommandAction("persona restore", "Undo its last edit.", Rights.ADMIN, _restore, *_PERSONA),
    CommandAction(
        "persona remove", "Remove all that was written of it in chat.", Rights.ADMIN, _remove, *_PERSONA
    ),
    CommandAction("reload", "Read the bot folder again.", Rights.ADMIN, _reload),
    FormAction("persona", Rights.ADMIN, _save),
)
