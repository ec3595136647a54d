"""Showing, writing and restoring personas. An edit is an overlay for one workspace, never a file."""

import difflib
import re
from dataclasses import replace

from bots.admin import errors
from bots.admin import personas as editing
from bots.admin.preview import PersonaEdit
from bots.chat.menu import Option
from bots.chat.outbound import Field, File, Form, Post, Response
from bots.chat.platform import PlatformError
from bots.commands.actions import ButtonAction, CommandAction, FormAction, Rights, Values
from bots.commands.call import FIELD_LENGTH, Call, Declined, opener, persona_ids
from bots.commands.previews import second_click, short_preview, summary
from bots.conversation.buttons import SavePersona
from bots.text.formatting import bullets, code, count, fenced, fill, paragraphs, plain
from bots.text.secrets import MASK
from personas.decoding import NotText, decode
from personas.loader import dump_persona, name_from
from personas.schema import Persona
from storage.buttons import StoredButton

# A form has five fields, and one of them takes a file.
_TEXT_FIELDS = 4
_ROOM_TO_TYPE = 500
_LARGEST_FILE = 256 * 1024
_FAULTS_SHOWN = 15
_DIFFERENCE_WIDTH = 1200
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


def _as_file(persona_id: str, text: str) -> tuple[File, ...]:
    return (File(name=f"{persona_id}.yaml", content=text.encode()),)


def _origin(call: Call, persona: Persona) -> str:
    workspace = call.workspace
    if persona.id not in workspace.snapshot.cast:
        return call.words.persona_created_in_chat
    return (
        call.words.persona_edited_in_chat if persona.id in workspace.edits else call.words.persona_from_folder
    )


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


def _editor(call: Call, persona_id: str, text: str, based_on: str | None) -> Form | Post:
    pieces, data = _pieces(text), {"persona": persona_id, "based_on": based_on}
    if pieces is None:
        upload = Field(name="file", label=call.words.persona_file_label, kind="file")
        return Post(
            text=call.words.persona_too_long,
            files=_as_file(persona_id, text),
            buttons=(
                opener(
                    call.form("persona", call.words.persona_form_title, upload, data=data),
                    call.words.persona_upload_label,
                ),
            ),
        )
    fields = [
        Field(
            name=f"yaml{number}",
            label=call.words.persona_continued_label if number else "YAML",
            kind="paragraph",
            value=piece,
            required=False,
        )
        for number, piece in enumerate(pieces)
    ]
    upload = Field(name="file", label=call.words.persona_or_file_label, kind="file", required=False)
    return call.form("persona", call.words.persona_form_title, *fields, upload, data=data)


async def _list(call: Call, _: Values) -> str:
    def line(persona: Persona) -> str:
        traits = [trait for trait in ("hidden", "private") if getattr(persona, trait)]
        facts = ", ".join([_origin(call, persona), *traits])
        return f"`{persona.id}` **{plain(persona.name)}**: {facts}"

    return bullets(map(line, call.workspace.cast.values()))


async def _show(call: Call, values: Values) -> Post:
    persona = call.persona(values["persona"])
    text, title = (
        dump_persona(_without_keys(persona)),
        f"**{plain(persona.name)}** (`{persona.id}`), {_origin(call, persona)}.",
    )
    if len(text) > FIELD_LENGTH:
        return Post(text=title, files=_as_file(persona.id, text))
    return Post(text=paragraphs(title, fenced(text, "yaml") if text else call.words.persona_only_defaults))


def _without_keys(persona: Persona) -> Persona:
    """A site's header may be written out, and is the operator's alone."""
    sources = (
        source.model_copy(update={"headers": dict.fromkeys(source.headers, MASK)})
        for source in persona.knowledge
    )
    return persona.model_copy(update={"knowledge": tuple(sources)})


async def _create(call: Call, values: Values) -> Form | Post:
    persona_id = values["id"]
    editing.require_free_id(call, persona_id)
    text = _TEMPLATE.replace("{name}", name_from(persona_id))
    return _editor(call, persona_id, text, editing.version(call, persona_id))


async def _edit(call: Call, values: Values) -> Form | Post:
    persona = call.persona(values["persona"])
    return _editor(call, persona.id, editing.editable(call, persona), editing.version(call, persona.id))


async def _submitted(call: Call, values: Values) -> str:
    if call.file is None:
        return "".join(f"{piece.rstrip()}\n" for piece in values.values() if piece.strip())
    try:
        return decode(await call.platform.download(call.file, _LARGEST_FILE))
    except (PlatformError, NotText) as error:
        raise Declined(fill(call.words.persona_unreadable, file=code(call.file.name), cause=error)) from None


async def _submit(call: Call, row: StoredButton, values: Values) -> Response | str:
    text = await _submitted(call, values)
    edit = SavePersona(persona=row.data["persona"], text=text, based_on=row.data.get("based_on"))
    try:
        if not await editing.differs(call, edit.persona, text, based_on=edit.based_on):
            return call.words.nothing_changed
    except errors.PersonaChanged as changed:
        return _conflict(call, edit, changed)
    shown = await short_preview(call, PersonaEdit(edit.persona, text))
    if shown.blocking:
        return _with_way_back(call, second_click(call, shown, edit), edit)
    return await _save(call, edit, summary(call, shown))


async def _save_anyway(call: Call, row: StoredButton) -> Response | str:
    return await _save(call, SavePersona.of(row), "")


def _with_way_back(call: Call, post: Post, edit: SavePersona) -> Response:
    """With the form again as it was filled in, or with the text as a file if no form holds it."""
    editor = _editor(call, edit.persona, edit.text, edit.based_on)
    if isinstance(editor, Post):
        return post, editor
    return (replace(post, buttons=(*post.buttons, opener(editor, call.words.form_back_label))),)


def _conflict(call: Call, edit: SavePersona, changed: errors.PersonaChanged) -> Response:
    """They have now seen the other's text, so their next try may replace it."""
    post = Post(text=fill(call.words.persona_changed, persona_id=edit.persona))
    if changed.theirs:
        lines = list(difflib.unified_diff(changed.theirs.splitlines(), edit.text.splitlines(), n=0))[2:]
        difference = "\n".join(line for line in lines if not line.startswith("@@"))
        if len(difference) > _DIFFERENCE_WIDTH:
            difference = f"{difference[:_DIFFERENCE_WIDTH]}…"
        post = Post(
            text=paragraphs(f"{post.text} {call.words.persona_conflict}", fenced(difference, "diff")),
            files=_as_file(edit.persona, changed.theirs),
        )
    return _with_way_back(call, post, replace(edit, based_on=changed.version))


async def _save(call: Call, edit: SavePersona, effects: str) -> Response | str:
    """The tests have passed by now, or been overruled."""
    persona_id = edit.persona
    try:
        saved = await editing.save(call, persona_id, edit.text, based_on=edit.based_on, despite_tests=True)
    except errors.PersonaChanged as changed:
        return _conflict(call, edit, changed)
    if saved.outcome == "unchanged":
        return call.words.nothing_changed
    if saved.outcome == "created":
        then = fill(call.words.persona_next_step, persona_id=persona_id)
    else:
        then = fill(call.words.persona_restore_hint, persona_id=persona_id)
    return paragraphs(
        fill(call.words.persona_saved, persona_id=persona_id, next_step=then),
        bullets(map(str, saved.warnings)),
        effects,
    )


async def _withdraw(call: Call, values: Values, *, only_last: bool) -> Post:
    persona = call.persona(values["persona"])
    withdrawn = await editing.withdraw(call, persona, only_last=only_last)
    now = {
        "nothing": fill(call.words.persona_gone, persona_id=persona.id),
        "earlier edit": fill(call.words.persona_rolled_back, persona_id=persona.id),
        "file": fill(call.words.persona_as_filed, persona_id=persona.id),
    }[withdrawn.leaves]
    return Post(
        text=fill(call.words.persona_withdrawn, result=now), files=_as_file(persona.id, withdrawn.text)
    )


async def _restore(call: Call, values: Values) -> Post:
    return await _withdraw(call, values, only_last=True)


async def _remove(call: Call, values: Values) -> Post:
    return await _withdraw(call, values, only_last=False)


async def _reload(call: Call, _: Values) -> str:
    faults = await editing.reload(call)
    cast = call.core.directory.snapshot.cast
    overlaid = ", ".join(code(persona) for persona in call.workspace.edits if persona in cast)
    found = fill(call.words.reload_faults, faults=count(len(faults), "fault"))
    return paragraphs(
        found if faults else fill(call.words.reloaded, personas=count(len(cast), "persona")),
        bullets(faults[:_FAULTS_SHOWN]),
        fill(call.words.reload_overlaid, personas=overlaid) if overlaid else "",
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
    FormAction("persona", Rights.ADMIN, _submit, masks=False),
    ButtonAction(SavePersona.kind, Rights.ADMIN, _save_anyway),
)
