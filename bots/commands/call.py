"""One use of a command, shortcut, button or form, by a member whom we serve."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bots.admin import errors
from bots.admin.actor import Actor
from bots.chat.inbound import Attachment
from bots.chat.outbound import Button, ButtonStyle, Field, Form
from bots.conversation.buttons import (
    Payload,
    new_button_id,
)
from bots.queue.queue import Queue
from bots.runtime.workspace import Workspace
from bots.text.formatting import bullets, code, fill, plain
from bots.util import codec
from bots.wording.admin import AdminLines
from bots.wording.commands import CommandLines
from bots.wording.phrasebook import Phrasebook
from storage.buttons import StoredButton
from storage.erasure import FORM
from storage.tables import Json

FIELD_LENGTH = 3000
_PATH_WIDTH = 70


class Declined(Exception):
    """Nothing was changed. The text tells the member why, and what to do instead."""


@dataclass(frozen=True, kw_only=True)
class Call(Actor):
    """An actor in chat."""

    queue: Queue
    id: str
    file: Attachment | None = None
    rows: list[StoredButton] = field(default_factory=list)
    """Of the response's buttons and forms, stored before it is shown."""

    @property
    def lines(self) -> CommandLines:
        return self.workspace.snapshot.phrasebook.command_lines

    @property
    def words(self) -> AdminLines:
        return self.workspace.snapshot.phrasebook.admin_lines

    def button(
        self, label: str, payload: Payload, *, style: ButtonStyle = "plain", about: StoredButton | None = None
    ) -> Button:
        """`about`: a button with whose message it is erased."""
        message, channel = (about.message, about.channel) if about else ("", "")
        self.rows.append(
            row := payload.row(self.workspace.id, member=self.member.id, message=message, channel=channel)
        )
        return Button(id=row.id, label=label, style=style)

    def form(
        self,
        kind: str,
        title: str,
        *fields: Field,
        data: Json | None = None,
        message: str = "",
        channel: str = "",
    ) -> Form:
        """`message`: one that it quotes, and with which it is erased."""
        form = Form(id=new_button_id(), title=title, fields=fields)
        row = StoredButton(
            id=form.id,
            workspace=self.workspace.id,
            kind=FORM + kind,
            data={**(data or {}), "form": codec.dump(form)},
            member=self.member.id,
            message=message,
            channel=channel,
            created_at=self.now,
        )
        self.rows.append(row)
        return form

    def name_of(self, persona_id: str) -> str:
        persona = self.workspace.cast.get(persona_id)
        return persona.name if persona else persona_id


def file_name(path: str) -> str:
    """A long path loses its first folders, and never its file's name."""
    *folders, name = " ".join(path.replace("`", "").split()).split("/")
    while folders and len(folders[-1]) + len(name) < _PATH_WIDTH:
        name = f"{folders.pop()}/{name}"
    return f"`{'…/' if folders else ''}{name or ' '}`"


# Ids and names of settings are checked elsewhere, and stand inside the lines' own code spans.
_SHOWN_AS: dict[str, Callable[[str], str]] = {
    "typed": code,
    "document": file_name,
    "why": lambda text: plain(text, 300),
    **dict.fromkeys(("hint", "cause", "persona_id", "budget"), str),
}


def worded(error: Declined | errors.AdminError, phrasebook: Phrasebook) -> str:
    if isinstance(error, Declined):
        return str(error)

    def shown(name: str, value: object) -> str:
        if isinstance(value, list | tuple):
            return bullets(value)
        if isinstance(value, int | float) and name != "number":  # An answer's number is typed back.
            return f"{value:,f}".rstrip("0").rstrip(".")
        return _SHOWN_AS.get(name, plain)(str(value))

    facts = {name: shown(name, value) for name, value in vars(error).items()}
    return fill(phrasebook.phrases()[error.line], **facts).strip()


def persona_ids(workspace: Workspace) -> list[str]:
    return list(workspace.cast)


def opener(form: Form, label: str) -> Button:
    return Button(id=form.id, label=label)
