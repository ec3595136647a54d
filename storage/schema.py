"""The whole schema, and bringing a database up to it."""

import importlib
import pkgutil
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, text

from storage.errors import StorageError
from storage.tables import metadata

_MIGRATION_LOCK = 0x57414C4B


def all_tables() -> MetaData:
    """Each table is defined beside its queries, so every module has to be imported."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"storage.{module.name}")
    return metadata


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "storage:migrations")
    return config


def is_current(connection: Connection, called: str) -> bool:
    """Only reads, so that a database from a newer version is refused untouched."""
    scripts = ScriptDirectory.from_config(alembic_config(connection))
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in {script.revision for script in scripts.walk_revisions()}:
        raise StorageError(
            f"{called} was written by a newer Walkon (schema {found}) and was left as it is. "
            "Upgrade Walkon, or restore a backup made by this version."
        )
    return found == scripts.get_current_head()


def upgrade(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        # Several workers may start at the same moment.
        connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _MIGRATION_LOCK})
    command.upgrade(alembic_config(connection), "head")
