"""One use of a command, shortcut, button or form, by a member whom we serve."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

from bots.chat.inbound import Attachment, Member, Place
from bots.chat.outbound import Button, Field, Form
from bots.chat.platform import Platform
from bots.conversation.buttons import new_button
from bots.queue.queue import Queue
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.text.formatting import code, plain
from bots.text.secrets import mask
from bots.util import codec
from bots.wording.commands import CommandLines
from personas.faults import suggest
from personas.schema import Persona
from storage import audit
from storage.audit import AuditEntry
from storage.buttons import StoredButton
from storage.erasure import FORM
from storage.tables import Connection, Json

FIELD_LENGTH = 3000


class Declined(Exception):
    """Nothing was changed. The text tells the member why, and what to do instead."""


@dataclass(frozen=True, kw_only=True)
class Call:
    core: Core
    queue: Queue
    workspace: Workspace
    id: str
    place: Place
    member: Member
    file: Attachment | None = None
    now: float = field(default_factory=time.time)
    rows: list[StoredButton] = field(default_factory=list)
    """Of the response's buttons and forms, stored before it is shown."""

    @property
    def platform(self) -> Platform:
        return self.core.platforms[self.place.platform]

    @property
    def lines(self) -> CommandLines:
        return self.workspace.snapshot.phrasebook.command_lines

    @property
    def here(self) -> str:
        return f"#{self.place.channel_name}" if self.place.channel_name else "this channel"

    @asynccontextmanager
    async def change(self, what: str) -> AsyncIterator[Connection]:
        """A transaction on the workspace, with its line in the audit log."""
        async with self.core.directory.change(self.workspace.id) as connection:
            yield connection
            await self.record(connection, what)

    async def changed(self, what: str) -> None:
        """For a change that was made elsewhere."""
        async with self.core.directory.change(self.workspace.id) as connection:
            await self.record(connection, what)

    async def record(self, connection: Connection, what: str, *, named: bool = True) -> None:
        """`what` holds nothing that a member asked, so that erasing one need not search the log."""
        entry = AuditEntry(
            workspace=self.workspace.id,
            member=self.member.id,
            name=self.member.name if named else "",
            what=what,
            at=self.now,
        )
        await audit.add(connection, entry)

    def button(
        self,
        kind: str,
        label: str,
        data: Json | None = None,
        *,
        style: Literal["plain", "primary", "danger"] = "plain",
    ) -> Button:
        self.rows.append(row := new_button(self.workspace.id, kind, data, member=self.member.id))
        return Button(id=row.id, label=label, style=style)

    def form(self, kind: str, title: str, *fields: Field, data: Json | None = None, about: str = "") -> Form:
        """`about`: a message that it quotes, and with which it is erased."""
        row = new_button(self.workspace.id, FORM + kind, member=self.member.id, message=about)
        form = Form(id=row.id, title=title, fields=fields)
        self.rows.append(replace(row, data={**(data or {}), "form": codec.dump(form)}))
        return form

    def masked(self, text: str) -> str:
        return mask(text, contacts=self.workspace.settings.safety.mask_contacts).text

    def persona(self, id_or_name: str) -> Persona:
        if persona := self.workspace.cast.find(id_or_name) or self.workspace.cast.find(
            id_or_name.lstrip("@")
        ):
            return persona
        fix = suggest(id_or_name, self.workspace.cast, "See `/walkon-admin persona list`.")
        for each in self.workspace.cast.values():
            if each.name.casefold().startswith(f"{id_or_name.casefold()} "):
                fix = f"For {plain(each.name)}, write `{each.id}`, or the whole name in quotes."
        raise Declined(f"There is no persona {code(id_or_name)}. {fix}")

    def name_of(self, persona_id: str) -> str:
        persona = self.workspace.cast.get(persona_id)
        return persona.name if persona else persona_id

    async def can_read(self, channel: str, thread: str | None = None) -> bool:
        place = Place(
            platform=self.place.platform, workspace=self.workspace.id, channel=channel, thread=thread
        )
        return await self.platform.can_read(place, self.member)


def persona_ids(workspace: Workspace) -> list[str]:
    return list(workspace.cast)


def opener(form: Form, label: str) -> Button:
    return Button(id=form.id, label=label)
