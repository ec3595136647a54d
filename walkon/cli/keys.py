"""`walkon keys`."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from walkon.cli.running import Invocation, complete

if TYPE_CHECKING:
    from storage.api_keys import StoredKey
    from storage.tables import Connection

Function = TypeVar("Function", bound=Callable[..., None])


def rights_options(command: Function) -> Function:
    for option in (
        click.option("--workspace", metavar="ID", help="Needed if the bot serves several."),
        click.option(
            "--role", "roles", multiple=True, metavar="ID", help="Open the documents that are limited to it."
        ),
        click.option(
            "--persona",
            "personas",
            multiple=True,
            metavar="ID",
            help="Allow only this persona; may be repeated. Left out: all that are not hidden.",
        ),
    ):
        command = option(command)
    return command


@contextmanager
def plain_refusals() -> Iterator[None]:
    from bots.programs.errors import Refused

    try:
        yield
    except Refused as refusal:
        raise click.ClickException(str(refusal)) from refusal


@click.group()
def keys() -> None:
    """Add, list and remove the keys with which other programs use the API and MCP."""


@keys.command()
@click.argument("name")
@rights_options
@click.option(
    "--per-minute",
    type=click.IntRange(0, 1_000_000),
    default=60,
    show_default=True,
    metavar="N",
    help="The most requests in a minute. 0: no limit.",
)
@click.pass_obj
def add(
    invocation: Invocation,
    name: str,
    personas: tuple[str, ...],
    roles: tuple[str, ...],
    workspace: str | None,
    per_minute: int,
) -> None:
    """Make a key, and print it this once."""
    from bots.programs import keys as stored
    from storage.workspaces import LOCAL
    from walkon.wiring import database_location

    folder = invocation.folder()

    async def make() -> tuple[str, str]:
        async with transaction(database_location(folder)) as connection:
            reach = await stored.settle(
                connection, folder.settings, folder.cast, workspace=workspace, personas=personas, roles=roles
            )
            return reach.workspace, await stored.add(
                connection,
                name,
                workspace=reach.workspace,
                personas=reach.named,
                roles=roles,
                per_minute=per_minute,
            )

    with plain_refusals():
        chosen, secret = complete(make())
    if chosen == LOCAL and not workspace:
        click.echo("The bot has joined no workspace yet. For one that it joins later, make a new key.")
    click.echo(
        f"Added {name}, in the workspace {chosen}. Copy the key now, as it is not shown again:\n{secret}"
    )


@keys.command("list")
@click.pass_obj
def list_keys(invocation: Invocation) -> None:
    """Show each key's name and rights, and when it was last used."""
    from storage import api_keys

    async def read() -> "list[StoredKey]":
        async with transaction(invocation.database()) as connection:
            return await api_keys.in_force(connection)

    rows = [_row(key) for key in complete(read())]
    if not rows:
        click.echo("There are no keys. Make one with `walkon keys add NAME`.")
        return
    rows.insert(0, ("Name", "Workspace", "Personas", "Roles", "A minute", "Last used"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@keys.command()
@click.argument("name")
@click.pass_obj
def remove(invocation: Invocation, name: str) -> None:
    """Revoke a key. A running bot refuses it from the next request."""
    from bots.programs import keys as stored

    async def revoke() -> None:
        async with transaction(invocation.database()) as connection:
            await stored.remove(connection, name)

    with plain_refusals():
        complete(revoke())
    click.echo(f"Removed {name}.")


@asynccontextmanager
async def transaction(location: Path | str) -> AsyncIterator["Connection"]:
    from storage.database import Database

    async with Database.opened(location) as database, database.write() as connection:
        yield connection


def _row(key: "StoredKey") -> tuple[str, ...]:
    from bots.text.formatting import moment

    return (
        key.name,
        key.workspace,
        ", ".join(key.personas) or "all",
        ", ".join(key.roles) or "none",
        str(key.per_minute or "no limit"),
        moment(key.used_at) if key.used_at else "never",
    )
