"""Making and removing keys. It needs only the database, so a key can be removed whatever else is down."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bots.config.settings import Settings
from bots.programs.errors import BadRequest
from bots.runtime.directory import overlaid
from bots.runtime.workspace import is_served
from personas.cast import Cast
from personas.faults import suggest
from storage import api_keys, audit, persona_edits, workspaces
from storage.api_keys import StoredKey
from storage.audit import AuditEntry
from storage.tables import Connection
from storage.workspaces import LOCAL

# Secret scanners know this start, and so does our own masking if a key is pasted into a chat.
_PREFIX = "sk-walkon-"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")


@dataclass(frozen=True, kw_only=True)
class Reach:
    """The workspace of a key or of `walkon mcp`, and the personas that it is limited to."""

    workspace: str
    cast: Cast
    """With that workspace's edits."""
    named: tuple[str, ...]


def digest_of(secret: str) -> str:
    """A key is too random to be guessed, so a quick hash will do."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


async def add(
    connection: Connection,
    name: str,
    *,
    workspace: str,
    personas: Sequence[str],
    roles: Sequence[str],
    per_minute: int,
) -> str:
    """Returns the key, which cannot be had again. `settle` gives the workspace and the personas."""
    if not _NAME.fullmatch(name):
        raise BadRequest("A key's name is up to 40 letters, digits, dots, - and _, such as open-webui.")
    if any(key.name.lower() == name.lower() for key in await api_keys.in_force(connection)):
        raise BadRequest(f"There is a key named {name} already. Remove it first, or choose another name.")
    secret, now = _PREFIX + secrets.token_hex(24), time.time()
    key = StoredKey(
        digest=digest_of(secret),
        name=name,
        workspace=workspace,
        personas=list(personas),
        roles=list(dict.fromkeys(roles)),
        per_minute=per_minute,
        created_at=now,
    )
    await api_keys.add(connection, key)
    await _record(connection, key, "added", now)
    return secret


async def remove(connection: Connection, name: str) -> None:
    """A restore can bring two keys of one name together, and then both go."""
    keys, now = await api_keys.in_force(connection), time.time()
    named = [key for key in keys if key.name.lower() == name.lower()]
    if not named:
        hint = suggest(name, (key.name for key in keys), "See `walkon keys list`.")
        raise BadRequest(f"There is no key named {name}. {hint}")
    for key in named:
        await api_keys.remove(connection, key.digest, now)
        await _record(connection, key, "removed", now)


async def settle(
    connection: Connection,
    settings: Settings,
    cast: Cast,
    *,
    workspace: str | None,
    personas: Sequence[str],
    roles: Sequence[str],
) -> Reach:
    """What the operator means by these options."""
    if any(not role.strip() for role in roles):
        raise BadRequest("--role is empty. Give the id of a role, as a persona's `knowledge` has it.")
    chosen = await _workspace(connection, settings, workspace)
    cast, ids = overlaid(cast, await persona_edits.latest(connection, chosen)), []
    for name in personas:
        persona = cast.find(name)
        if persona is None:
            raise BadRequest(f"There is no persona `{name}`. {suggest(name, cast, 'Check its id.')}")
        if persona.hidden and not roles:
            raise BadRequest(f"`{persona.id}` is hidden, and so only for a caller with a role. Add --role.")
        ids.append(persona.id)
    return Reach(workspace=chosen, cast=cast, named=tuple(dict.fromkeys(ids)))


async def _workspace(connection: Connection, settings: Settings, wanted: str | None) -> str:
    """Left out: the only one that is served, or with none the operator's own."""
    joined = (each for each in await workspaces.every(connection) if each.platform != LOCAL)
    names = dict.fromkeys(settings.workspaces, "")
    names |= {each.id: each.name for each in joined if is_served(each, settings)}
    if wanted == LOCAL or (wanted is None and not names):
        await workspaces.enrol(connection, LOCAL, {LOCAL: "Terminal"})
        return LOCAL
    if wanted in names:
        return wanted
    found = [key for key, name in names.items() if wanted is None or name.casefold() == wanted.casefold()]
    if len(found) == 1:
        return found[0]
    choices = ", ".join([*(f"{key} ({name})" if name else key for key, name in names.items()), LOCAL])
    problem = "The bot serves several workspaces" if found else f"The bot serves no workspace `{wanted}`"
    raise BadRequest(f"{problem}. Give --workspace one of: {choices}.")


async def _record(connection: Connection, key: StoredKey, done: str, now: float) -> None:
    what = f"{done} the API key {key.name}"
    await audit.add(
        connection, AuditEntry(workspace=key.workspace, member="operator", name="Operator", what=what, at=now)
    )
