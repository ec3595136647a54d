"""Why a file gave no passages."""


class Unreadable(Exception):
    """The cause is a clause for an admin, to follow the file's name."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


class ParserStopped(Unreadable):
    """The machine may be to blame rather than the file, so the next start tries again."""
