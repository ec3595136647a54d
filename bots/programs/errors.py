"""Why a program's request is turned down. Each text names the cause, and may be shown to that program."""


class Refused(Exception):
    """The base of them all."""


class BadRequest(Refused):
    """It is wrong in itself, and would be again."""

    def __init__(self, message: str, about: str | None = None) -> None:
        super().__init__(message)
        self.about = about


class BadKey(Refused):
    """The key is missing, unknown or removed."""


class NotServed(Refused):
    """The bot no longer serves the key's workspace."""


class Paused(Refused):
    """An admin has paused the bot in the key's workspace."""


class NoSuchPersona(Refused):
    """It does not exist, or is not for this caller. The two are not told apart."""


class NoSuchDocument(Refused):
    """It does not exist, or is not for this caller. The two are not told apart."""


class OverLimit(Refused):
    """The key has made too many requests."""

    def __init__(self, per_minute: int) -> None:
        self.seconds = -(-60 // per_minute)
        super().__init__(
            f"This key is over its limit of {per_minute} a minute. Try again in {self.seconds} s."
        )


class TurnFailed(Refused):
    """The turn broke off. Its tools may have acted, so it must not be tried again blindly."""
