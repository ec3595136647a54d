"""Who may see a turn's reply. This is the one owner of that, and it can only be narrowed."""

from bots.knowledge.limits import Limits, Reader
from bots.util import codec
from storage.tables import Json

_NO_LIMITS = Limits()


class Audience:
    """Starts as everyone in the conversation, and shrinks with each text that the reply may rest on."""

    def __init__(self, asker: Reader) -> None:
        self._asker = asker
        self._limits = _NO_LIMITS
        self._asker_only = False

    @property
    def asker(self) -> Reader:
        return self._asker

    @property
    def limits(self) -> Limits:
        """The roles and channels to which those texts are limited."""
        return self._limits

    @property
    def stored_limits(self) -> Json | None:
        return codec.dump(self._limits) if self._limits else None

    @property
    def asker_only(self) -> bool:
        """Others in the conversation may lack a role, so a limit by role leaves only the asker."""
        return self._asker_only or bool(self._limits.roles)

    def narrow(self, limits: Limits = _NO_LIMITS, *, to_asker: bool = False) -> None:
        self._limits |= limits
        self._asker_only |= to_asker

    def take_on(self, stored_limits: Json | None, *, private: bool) -> bool:
        """Narrows to a stored text's audience. False, with no change, if the asker is not in it here."""
        limits = codec.load(Limits, stored_limits or {})
        if allowed := limits.allows(self._asker):
            self.narrow(limits, to_asker=private)
        return allowed
