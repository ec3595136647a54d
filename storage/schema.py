"""The whole schema, and bringing a database up to it."""

import importlib
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, MetaData, inspect, text

from storage.errors import StorageError
from storage.tables import metadata

# Alembic takes a fifth of a second to import, and is needed only when a migration is due.
if TYPE_CHECKING:
    from alembic.config import Config

_VERSIONS = Path(__file__).parent / "migrations" / "versions"
_MIGRATION_LOCK = 0x57414C4B


def all_tables() -> MetaData:
    """Each table is defined beside its queries, so every module has to be imported."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"storage.{module.name}")
    # Giving these with the index would import PostgreSQL's dialect at every start, on SQLite too.
    for index in (index for table in metadata.tables.values() for index in table.indexes):
        index.dialect_kwargs.update(index.info)
    return metadata


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "storage:migrations")
    return config


def revisions() -> list[str]:
    """Oldest first. A migration's file is named after its revision."""
    return sorted(file.name.partition("_")[0] for file in _VERSIONS.glob("[0-9]*.py"))


def is_current(connection: Connection, called: str) -> bool:
    """Only reads, so that a database from a newer version is refused untouched."""
    known, found = revisions(), None
    if inspect(connection).has_table("alembic_version"):
        found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and found not in known:
        raise StorageError(
            f"{called} was written by a newer Walkon (schema {found}) and was left as it is. "
            "Upgrade Walkon, or restore a backup made by this version."
        )
    return found == known[-1]


def upgrade(connection: Connection) -> None:
    from alembic import command

    if connection.dialect.name == "postgresql":
        # Several workers may start at the same moment.
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
    command.upgrade(alembic_config(connection), "head")
