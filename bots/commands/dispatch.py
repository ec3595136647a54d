"""From an interaction to its action, by way of the checks."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from bots.admin import errors
from bots.admission.dm_workspace import WorkspaceUnknown, whereabouts_of
from bots.chat.inbound import Click, Command, Interaction, Shortcut, Submission
from bots.chat.outbound import Button, Form, Post, Response
from bots.chat.platform import PlatformError
from bots.commands.access import locate, require, serving
from bots.commands.actions import FormAction
from bots.commands.call import FIELD_LENGTH, Call, Declined, opener, worded
from bots.commands.catalog import BUTTONS, COMMANDS, FORMS, MENU, SHORTCUTS
from bots.commands.parsing import arguments, find_command
from bots.conversation.buttons import (
    ChooseWorkspace,
)
from bots.queue.queue import Queue
from bots.runtime.core import Core
from bots.text.formatting import fill
from bots.util import codec
from storage import buttons
from storage.buttons import StoredButton
from storage.errors import StorageError

__all__ = ["MENU", "respond", "suggest"]

log = logging.getLogger(__name__)


async def respond(core: Core, queue: Queue, interaction: Interaction) -> Response:
    """Never raises."""
    try:
        return await _respond(core, queue, interaction)
    except (Declined, errors.AdminError) as refusal:
        return (Post(text=worded(refusal, core.directory.snapshot.phrasebook)),)
    except (PlatformError, StorageError) as error:
        log.error("An interaction in channel %s failed. %s", interaction.place.channel, error)
    except Exception:
        log.exception("An interaction in channel %s failed.", interaction.place.channel)
    return (Post(text=core.directory.snapshot.phrasebook.command_lines.command_failed),)


async def suggest(core: Core, command: Command, option: str, typed: str) -> Sequence[str]:
    try:
        home = await whereabouts_of(core, command.place, command.author)
        if isinstance(home, WorkspaceUnknown):
            return ()
        workspace = await serving(core, home)
        action, _ = find_command(COMMANDS, command, workspace.snapshot.phrasebook.admin_lines)
        require(action.rights, workspace, home.member)
    except (Declined, PlatformError, StorageError):
        return ()
    values = action.completions[option](workspace) if option in action.completions else ()
    wanted = typed.strip().casefold()
    matching = (value for value in values if wanted in value.casefold())
    return sorted(matching, key=lambda value: not value.casefold().startswith(wanted))


async def _respond(core: Core, queue: Queue, interaction: Interaction) -> Response:
    row = await _row(core, interaction)
    home = await locate(core, interaction, row)
    if isinstance(home, WorkspaceUnknown):
        return await _ask_which_server(core, interaction, home)
    call = Call(
        core=core,
        queue=queue,
        workspace=await serving(core, home),
        id=interaction.id,
        place=home.place,
        member=home.member,
        file=interaction.file if isinstance(interaction, Command | Submission) else None,
    )
    response = await _act(call, interaction, row)
    if call.rows:
        async with core.database.write() as connection:
            await buttons.add(connection, call.rows)
    if isinstance(response, str):
        response = Post(text=response)
    return (response,) if isinstance(response, Post) else response


async def _act(call: Call, interaction: Interaction, row: StoredButton | None) -> Response | Post | str:
    workspace, member = call.workspace, call.member
    match interaction:
        case Command():
            command, rest = find_command(COMMANDS, interaction, call.words)
            require(command.rights, workspace, member)
            return await command.run(call, arguments(command, interaction, rest, call.words))
        case Shortcut() if shortcut := SHORTCUTS.get(interaction.name):
            require(shortcut.rights, workspace, member)
            return await shortcut.run(call, interaction.target)
        case Click() if row and (button := BUTTONS.get(_kind(row))):
            require(button.rights, workspace, member, row)
            return await button.run(call, row)
        case Click() | Submission() if row and (form := FORMS.get(row.kind)):
            require(form.rights, workspace, member, row)
            if isinstance(interaction, Submission):
                return await _submit(call, form, row, interaction)
            return codec.load(Form, row.data["form"])
    raise Declined(call.lines.button_expired)


async def _submit(
    call: Call, action: FormAction, row: StoredButton, submission: Submission
) -> Response | Post | str:
    """A form that is declined can be opened again with what was typed into it."""
    form = codec.load(Form, row.data["form"])
    values = {field.name: submission.values.get(field.name, "") for field in form.fields}
    try:
        for field in form.fields:
            if field.required and not (call.file if field.kind == "file" else values[field.name].strip()):
                raise Declined(fill(call.words.form_field_required, label=field.label))
        return await action.run(call, row, values)
    except (Declined, errors.AdminError) as refusal:
        kept = call.masked if action.masks else str
        typed = (replace(field, value=kept(values[field.name])[:FIELD_LENGTH]) for field in form.fields)
        again = call.form(
            action.kind, form.title, *typed, data=row.data, message=row.message, channel=row.channel
        )
        return Post(
            text=worded(refusal, call.workspace.snapshot.phrasebook),
            buttons=(opener(again, call.words.form_back_label),),
        )


async def _row(core: Core, interaction: Interaction) -> StoredButton | None:
    if not isinstance(interaction, Click | Submission):
        return None
    async with core.database.read() as connection:
        key = interaction.button if isinstance(interaction, Click) else interaction.form
        row = await buttons.get(connection, key)
    if row is None:
        raise Declined(core.directory.snapshot.phrasebook.command_lines.button_expired)
    return row


def _kind(row: StoredButton) -> str:
    return f"cue:{row.data['cue']}" if row.kind == "cue" else row.kind


async def _ask_which_server(core: Core, interaction: Interaction, unknown: WorkspaceUnknown) -> Response:
    lines = core.directory.snapshot.phrasebook.lines
    if not unknown.choices:
        raise Declined(getattr(lines, unknown.refusal))
    rows = [
        (ChooseWorkspace(workspace=workspace).row("", member=interaction.author.id), name)
        for workspace, name in unknown.choices
    ]
    async with core.database.write() as connection:
        await buttons.add(connection, [row for row, _ in rows])
    choices = tuple(Button(id=row.id, label=name) for row, name in rows)
    return (Post(text=lines.which_workspace, buttons=choices),)
