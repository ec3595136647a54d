"""Keeps the migrations and their fixtures in step with the tables. See docs/architecture.md.

python -m scripts.schema migration "Add reminders"
python -m scripts.schema fixture
"""

import asyncio
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import click
from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from storage import schema
from storage.database import Database
from tests.storage.samples import fill

ROOT = Path(__file__).parents[1]
TEMPLATE = '''"""{summary}."""

import sqlalchemy as sa
from alembic import op

revision = "{revision}"
down_revision = "{previous}"


def upgrade() -> None:
{body}
'''


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("summary")
def migration(summary: str) -> None:
    """Draft the migration from the newest one to the tables as they are now."""
    engine = create_engine("sqlite://")
    with engine.begin() as connection:
        schema.upgrade(connection)
        context = MigrationContext.configure(connection)
        previous = context.get_current_revision() or "0"
        steps = produce_migrations(context, schema.all_tables()).upgrade_ops
        if steps is None or steps.is_empty():
            raise click.ClickException("The migrations already match the tables.")
        code = render_python_code(steps, migration_context=context, render_as_batch=True)
    revision = f"{int(previous) + 1:04d}"
    name = "_".join("".join(each if each.isalnum() else " " for each in summary.lower()).split())
    path = ROOT / "storage" / "migrations" / "versions" / f"{revision}_{name}.py"
    body = "\n".join(line for line in code.splitlines() if "###" not in line)
    path.write_text(
        TEMPLATE.format(summary=summary, revision=revision, previous=previous, body=body), "utf-8"
    )
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)
    click.echo(path)


@main.command()
def fixture() -> None:
    """Dump a database of the newest schema, with a row in every table."""
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_make_filled(file := Path(folder) / "walkon.db"))
        with closing(sqlite3.connect(file)) as connection:
            [revision] = connection.execute("SELECT version_num FROM alembic_version").fetchone()
            lines = [line.rstrip() for statement in connection.iterdump() for line in statement.splitlines()]
    path = ROOT / "tests" / "storage" / "versions" / f"{revision}.sql"
    path.write_text("\n".join(["-- Made by `python -m scripts.schema fixture`.", *lines, ""]), "utf-8")
    click.echo(path)


async def _make_filled(file: Path) -> None:
    async with Database.opened(file) as database, database.write() as connection:
        await fill(connection)


if __name__ == "__main__":
    main()
