"""Making buttons. bots.commands.clicks says what each kind does."""

import secrets
import time

from storage.buttons import StoredButton
from storage.tables import Json


def new_button(
    workspace: str, kind: str, data: Json | None = None, *, member: str = "", message: str = ""
) -> StoredButton:
    return StoredButton(
        id=secrets.token_urlsafe(12),
        workspace=workspace,
        kind=kind,
        data=data or {},
        member=member,
        message=message,
        created_at=time.time(),
    )
