"""What is wrong in an admin's file, where, and how to fix it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Fault:
    """A mistake in a file, and where it is."""

    file: str
    line: int | None
    """From 1. None: the file as a whole."""
    problem: str
    fix: str
    warning: bool = False

    def __str__(self) -> str:
        where = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{where}: {'warning: ' if self.warning else ''}{self.problem} {self.fix}"


class InvalidFiles(Exception):
    """Every fault that was found, warnings included, since a misspelt key often explains a missing one."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


def only_warnings(faults: Iterable[Fault]) -> tuple[Fault, ...]:
    """The faults in reading order. Raises InvalidFiles if any is more than a warning."""
    ordered = sorted(dict.fromkeys(faults), key=lambda fault: (fault.file, fault.line or 0))
    if not all(fault.warning for fault in ordered):
        raise InvalidFiles(ordered)
    return tuple(ordered)


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {name.casefold(): name for name in known}
    found = get_close_matches(word.casefold()[:100], by_folded, n=1, cutoff=cutoff)
    return by_folded[found[0]] if found else None


def suggest(word: str, known: Iterable[str], otherwise: str = "Remove it.") -> str:
    """The fix for a name that does not exist."""
    names = sorted(known)
    if near := closest(word, names):
        return f"Did you mean `{near}`?"
    return f"Use one of: {', '.join(names)}." if 0 < len(names) <= 12 else otherwise
