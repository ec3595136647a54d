"""Storage faults, in words that an admin can act on."""

from sqlalchemy import exc


class StorageError(Exception):
    """The database could not do what was asked. The text names the cause, and never a stored value."""


class Outage(StorageError):
    """Nothing is wrong with the request: the same one may work later."""


class Damaged(StorageError):
    """SQLite's file is not as SQLite wrote it."""

    def __init__(self, flaw: str) -> None:
        super().__init__(
            f"The database file is damaged ({flaw}). Stop the bot, move walkon.db and the -wal and -shm "
            "files beside it out of .walkon, and `walkon restore` a backup."
        )


def explain(error: exc.DBAPIError | exc.TimeoutError) -> StorageError:
    if isinstance(error, exc.TimeoutError):
        return Outage("The database is too slow to keep up: no connection came free.")
    # Later lines, and any line about bad data, quote values.
    said = str(error.orig).strip().partition("\n")[0]
    if isinstance(error, exc.DataError):
        said = type(error.orig).__name__
    if any(sign in said for sign in ("disk is full", "No space left", "disk I/O error")):
        return Outage("The database's disk is full or failing. Free some space; nothing stored is lost.")
    if "is locked" in said:
        return Outage("The database is locked by another program. Close that program.")
    if "not a database" in said or "malformed" in said:
        return Damaged(said)
    if "readonly database" in said or "unable to open database" in said:
        return Outage(f"The database cannot be written ({said}). Check who owns .walkon and what is in it.")
    if said.startswith(("connection", "failed to resolve")):
        return Outage(f"PostgreSQL cannot be reached ({said}). Check the server, and `database`.")
    passing = error.connection_invalidated or isinstance(error, exc.OperationalError | exc.InterfaceError)
    return (Outage if passing else StorageError)(f"The database failed: {said}")
