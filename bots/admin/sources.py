"""Websites and repositories: those of the bot folder, and those that a workspace's admins add by address."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from bots.admin import errors
from bots.admin.actor import Actor
from bots.knowledge.sources.addresses import without_secrets
from bots.knowledge.sources.remote import Mention, Remote, remotes_of
from bots.knowledge.sources.syncing import Status
from bots.runtime.core import Core
from bots.runtime.workspace import Workspace
from bots.text.secrets import mask
from personas.faults import suggest
from personas.schema import Persona
from storage import remote_sources
from storage.remote_sources import AddedSource
from storage.tables import Connection
from storage.workspaces import LOCAL

MOST_ADDRESSES = 25
_LONGEST_ADDRESS = 500
_WAIT_SECONDS = 12
# Slack writes a link as <address|label>, and on Discord <address> turns its preview off.
_WRAPPED = re.compile(r"<([^<>|]*)(\|[^<>]*)?>")
_WITHOUT_SCHEME = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?(/.*)?")


@dataclass(frozen=True, kw_only=True)
class Added:
    """An address that a persona now has."""

    address: str
    again: bool
    """It had it before, and it was only fetched anew."""
    status: Status | None
    """None while the fetching goes on in the background."""


def addresses_of(workspace: Workspace, persona: str) -> list[str]:
    added = workspace.snapshot.library.shelf.addresses
    return [each.address for each in added if (each.workspace, each.persona) == (workspace.id, persona)]


async def resting(core: Core) -> set[str]:
    """The workspaces with addresses that the bot has left, or no longer serves."""
    async with core.database.read() as connection:
        found = {each.workspace for each in await remote_sources.added(connection)}
    if found:
        found -= {each.id for each in await core.directory.all_served() if not each.was_left}
    return found - {LOCAL}


def tidy(typed: str) -> str:
    """An address as it was meant."""
    address = found[1] if (found := _WRAPPED.fullmatch(typed.strip())) else typed.strip()
    return (f"https://{address}" if _WITHOUT_SCHEME.fullmatch(address) else address).partition("#")[0]


async def add(actor: Actor, persona: Persona, address: str) -> Added:
    """Takes a site, a single file or a repository, at a public address, even from the operator.

    It waits some seconds for the fetching. An address that has brought nothing by its end is not kept.
    """
    actor.require_admin()
    mention = _checked(actor, persona, tidy(address))
    assert mention.added
    shown = without_secrets(mention.added.address)
    async with actor.change(f"gave {persona.id} the address {shown}") as connection:
        own = await _added_in(connection, actor)
        known = _same(own, mention)
        if not known and len(own) >= MOST_ADDRESSES:
            raise errors.TooManyAddresses(MOST_ADDRESSES)
        await remote_sources.add(connection, source := known or mention.added)

    def is_it(remote: Remote) -> bool:
        return remote.key == mention.key

    fetched = asyncio.Event()
    actor.core.background.start(_sync(actor.core, is_it, fetched))
    with suppress(TimeoutError):
        await asyncio.wait_for(fetched.wait(), _WAIT_SECONDS)
    found = await actor.workspace.snapshot.library.statuses(is_it) if fetched.is_set() else []
    status = next(iter(found), None)
    if status and status.report.failure and not (status.report.documents or known):
        await _drop(actor, source, f"took the address {shown} back from {persona.id}, as it brought nothing")
        raise errors.AddressNotAdded(source.address, status.report.failure)
    return Added(address=source.address, again=bool(known), status=status)


async def remove(actor: Actor, persona: Persona, address: str) -> str:
    """Takes its documents with it. Returns the address as it was kept."""
    actor.require_admin()
    address = tidy(address)
    async with actor.core.database.read() as connection:
        own = [each for each in await _added_in(connection, actor) if each.persona == persona.id]
    source = None
    with suppress(ValueError):
        mention = Mention.of(AddedSource(actor.workspace.id, persona.id, address))
        source = _same(own, mention)
        filed = remotes_of({persona.id: persona}, ())
        if not source and any(each.title == mention.root for each in filed):
            raise errors.AddressOfTheFolder(address)
    if not source:
        hint = suggest(address, [each.address for each in own], "See `/walkon-admin docs sources`.")
        raise errors.NoSuchAddress(address, persona.name, hint)
    await _drop(actor, source, f"removed the address {without_secrets(source.address)} from {persona.id}")
    return source.address


async def statuses(actor: Actor) -> list[Status]:
    """Of the bot folder's sources and this workspace's own."""
    actor.require_admin()
    found = await actor.workspace.snapshot.library.statuses(_open_to(actor))
    return [each if each.workspace or actor.is_operator else _without_secrets(each) for each in found]


async def start_sync(actor: Actor) -> int:
    """Returns the number of sources. It does not wait: a site can take longer than a command may."""
    if sources := len(await statuses(actor)):
        await actor.changed("had the websites and repositories fetched")
        actor.core.background.start(_sync(actor.core, _open_to(actor)), name=f"sync {actor.workspace.id}")
    return sources


def _open_to(actor: Actor) -> Callable[[Remote], bool]:
    return lambda remote: remote.workspace in ("", actor.workspace.id)


def _checked(actor: Actor, persona: Persona, address: str) -> Mention:
    """Whether it is public is not judged here, but each time that a connection is made."""
    if re.match(r"https?://[^/]*@", address) or mask(address).text != address:
        raise errors.AddressHasSecret
    # SSH would sign in with the operator's keys, and a path would read the operator's disk.
    if re.fullmatch(r"https?://\S+", address) and address.isprintable() and len(address) <= _LONGEST_ADDRESS:
        with suppress(ValueError):
            return Mention.of(AddedSource(actor.workspace.id, persona.id, address))
    raise errors.NotAnAddress(actor.masked(address))


async def _added_in(connection: Connection, actor: Actor) -> list[AddedSource]:
    return [each for each in await remote_sources.added(connection) if each.workspace == actor.workspace.id]


def _same(added: list[AddedSource], mention: Mention) -> AddedSource | None:
    """The persona's entry for the same source, however it was spelled."""
    mentions = (each for remote in remotes_of({}, added) for each in remote.mentions)
    return next((m.added for m in mentions if (m.persona, m.root) == (mention.persona, mention.root)), None)


async def _drop(actor: Actor, source: AddedSource, what: str) -> None:
    async with actor.change(what) as connection:
        await remote_sources.remove(connection, source)
        still_named = {each.key for each in remotes_of({}, await _added_in(connection, actor))}
        await remote_sources.forget(connection, {Mention.of(source).key} - still_named)
    await actor.core.reload()


async def _sync(core: Core, which: Callable[[Remote], bool], done: asyncio.Event | None = None) -> None:
    await core.directory.snapshot.library.sync("now", only=which)
    await core.reload()
    if done:
        done.set()


def _without_secrets(status: Status) -> Status:
    def hidden(text: str) -> str:
        return mask(without_secrets(text)).text

    skipped = {hidden(path): hidden(cause) for path, cause in status.report.skipped.items()}
    report = replace(status.report, failure=hidden(status.report.failure), skipped=skipped)
    return replace(status, title=hidden(status.title), report=report)
