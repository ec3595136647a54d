"""Storage faults, in words that an admin can act on."""


class StorageError(Exception):
    """The database could not do what was asked. The text names the cause, and never a stored value."""


def explain(cause: BaseException) -> StorageError:
    said = str(cause).strip().partition("\n")[0]
    if "disk is full" in said or "No space left" in said:
        return StorageError("The database's disk is full. Free some space; nothing stored is lost.")
    if "locked" in said:
        return StorageError("The database is locked by another program. Close that program.")
    if "not a database" in said or "malformed" in said:
        return StorageError(f"The database file is damaged ({said}). Restore a backup with `walkon restore`.")
    return StorageError(f"The database failed: {said}")
