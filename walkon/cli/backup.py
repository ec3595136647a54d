"""`walkon backup` and `walkon restore`."""

from pathlib import Path

import click

from walkon.cli.running import Invocation, complete


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Overwrite FILE if it exists.")
@click.pass_obj
def backup(invocation: Invocation, file: Path, replace: bool) -> None:
    """Copy the database to a file. The bot may be running."""
    location = _location(invocation, file)
    if isinstance(location, Path) and not location.exists():
        raise click.ClickException(f"There is nothing to back up yet: {location} does not exist.")
    if file.exists() and not (replace and file.is_file()):
        raise click.ClickException(f"{file} exists. Name another file, or add --replace.")
    click.echo(f"Wrote {file}. Rows: {complete(_back_up(location, file)):,}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Overwrite what the database holds.")
@click.pass_obj
def restore(invocation: Invocation, file: Path, replace: bool) -> None:
    """Load a backup into the database, of either kind. The bot may be running."""
    rows = complete(_restore(_location(invocation, file), file, replace))
    click.echo(f"Restored {file}. Rows: {rows:,}.")


def _location(invocation: Invocation, file: Path) -> Path | str:
    location = invocation.database()
    if isinstance(location, Path) and file.resolve() in (
        Path(f"{location.resolve()}{end}") for end in ("", "-wal", "-shm")
    ):
        raise click.ClickException(f"{file} is the bot's own database. Name another file.")
    return location


async def _back_up(location: Path | str, file: Path) -> int:
    from storage.backup import back_up
    from storage.database import Database

    async with Database.opened(location) as database:
        return await back_up(database, file)


async def _restore(location: Path | str, file: Path, replace: bool) -> int:
    from storage import backup
    from storage.database import Database

    async with Database.opened(location) as database:
        rows = await backup.restore(database, file, replace=replace)
        await database.scrub()
    return rows
