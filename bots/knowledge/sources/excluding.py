"""Which files a persona's `exclude` patterns leave out."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from personas.schema import KnowledgeSource

if TYPE_CHECKING:
    from pathspec import Pattern

# Stands for any file in a folder, to ask whether a pattern takes the whole folder.
_ANY_FILE = "/\x01"
_SETTINGS = re.compile(r"(^|/)(walkon|personas/[^/]+)\.ya?ml$", re.I)


@dataclass(eq=False)
class _Rule:
    root: str
    source: KnowledgeSource
    written: str
    pattern: "Pattern | None"
    used: bool = False

    def matches(self, path: str, *, is_folder: bool) -> bool:
        if self.pattern is None or not covers(self.root, path):
            return False
        inside = path_inside(self.root, path)
        name = inside + _ANY_FILE if is_folder else inside or path.rpartition(os.sep)[2]
        return self.pattern.match_file(_folded(name.lstrip("/"))) is not None


class Exclusions:
    """One persona's patterns, read as in a .gitignore in each source's folder."""

    def __init__(self, sources: Sequence[tuple[str, KnowledgeSource]], folders: Collection[str] = ()) -> None:
        """Takes each source with its real path, widest first, and those of the paths that are folders."""
        self._rules = [
            _Rule(root, source, written, _compiled(written))
            for root, source in sources
            for written in source.exclude
        ]
        # A narrower source lifts the patterns that would leave out all of it, and no others.
        self._lifted = {
            root: {
                rule
                for rule in self._rules
                if rule.root != root and rule.matches(root, is_folder=root in folders)
            }
            for root, _ in reversed(sources)
        }

    def excludes(self, path: str, *, is_folder: bool = False) -> bool:
        excluded = False
        for rule in self._rules:
            if rule.pattern and rule.matches(path, is_folder=is_folder):
                rule.used = True
                narrowest = next(root for root in self._lifted if covers(root, path))
                if rule not in self._lifted[narrowest]:
                    excluded = bool(rule.pattern.include)
        return excluded

    def unused(self) -> list[tuple[KnowledgeSource, str]]:
        """The patterns that have matched no path so far."""
        return [(rule.source, rule.written) for rule in self._rules if not rule.used]


def is_settings(name: str) -> bool:
    """Whether a file of a zip or a repository is a bot folder's own, which may hold keys and prompts."""
    return bool(_SETTINGS.search(name))


def covers(root: str, path: str) -> bool:
    """Whether the path is the root or lies in it. File systems differ on case and on accents."""
    return _folded(path + os.sep).startswith(_folded(root).rstrip(os.sep) + os.sep)


def path_inside(root: str, path: str) -> str:
    """With forward slashes, for a path that the root covers."""
    return "/".join(path.replace(os.sep, "/").split("/")[root.rstrip(os.sep).count(os.sep) + 1 :])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _compiled(written: str) -> "Pattern | None":
    """None for a malformed pattern, which is then reported as matching nothing."""
    from pathspec import PathSpec

    line = re.sub(r"^(!?)\./", r"\1/", _folded(written.strip()).replace("\\", "/"))
    # People who write folder/* mean its subfolders too.
    line = re.sub(r"/\*$", "/**", re.sub("^#", r"\\#", line))
    try:
        patterns = PathSpec.from_lines("gitignore", [line]).patterns
    except (ValueError, re.error):
        return None
    return next((pattern for pattern in patterns if pattern.include is not None), None)
