"""Finds the files that a cast's `knowledge` names, and the terms on which each persona has them."""

import functools
import os
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO

from bots.knowledge.limits import Limits
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import format_of, is_convertible, is_hidden, is_zip, unsupported_cause
from bots.knowledge.sources.document import STILL_IN_USE, Skipped
from bots.knowledge.sources.excluding import Exclusions, covers, path_inside
from bots.knowledge.sources.links import Site, is_mkdocs
from bots.knowledge.sources.source import Terms, UnusedPattern
from bots.knowledge.sources.zips import NO_DOCUMENTS, Member, Zip
from personas.schema import KnowledgeSource, Persona

_MISSING = "there is no such file or folder; paths start at the bot folder"


@dataclass(frozen=True, kw_only=True, slots=True)
class File:
    """A file that a source names."""

    path: str
    """With no link in it. It goes through a zip as through a folder."""
    size: int
    modified: int
    changed: int
    inode: int
    archive: str = ""
    """The path of the zip that it is in. The times and the inode are then the zip's."""
    member: str = ""


@dataclass(frozen=True, slots=True)
class _Entry:
    """Something in a source: a document, a fault with its cause, or (with neither) some other file."""

    path: str
    name: str
    file: File | None = None
    cause: str = ""
    may_be_folder: bool = False
    is_kept: bool = False
    """A document that was read before, and cannot be reached now."""


@dataclass(kw_only=True)
class Scan:
    """What a walk through the sources found."""

    files: dict[str, File] = field(default_factory=dict)
    kept: set[str] = field(default_factory=set)
    """Documents that were read before, in a folder that cannot be opened now."""
    terms: dict[str, dict[str, Terms]] = field(default_factory=dict)
    """By persona, then by document."""
    skipped: dict[str, Skipped] = field(default_factory=dict)
    unsupported: set[str] = field(default_factory=set)
    unused_patterns: list[UnusedPattern] = field(default_factory=list)
    limits: dict[str, dict[str, Limits]] = field(default_factory=dict)
    """By the path of any file in a source, then by persona."""
    zipped: dict[str, File] = field(default_factory=dict)
    """The documents in zips, by path."""

    def may_include(self, page: str, path: str) -> bool:
        """Only if all who may read the page may read the other file too, through each persona."""
        others = self.limits.get(path, {})
        return all(
            persona in others
            and set(others[persona].roles) <= set(own.roles)
            and set(others[persona].channels) <= set(own.channels)
            for persona, own in self.limits[page].items()
        )


def source_path(folder: Path, source: KnowledgeSource) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(_written(source))))  # noqa: PTH111


def scan(folder: Path, cast: Mapping[str, Persona], known: Collection[str] = ()) -> Scan:
    """`known`: the documents that have been read before."""
    named = {_written(source) for persona in cast.values() for source in persona.knowledge if source.path}
    scanner = _Scanner(Path(os.path.realpath(folder)), known, named)
    for persona_id, persona in cast.items():
        scanner.add(persona_id, persona)
    return scanner.found


def open_file(path: str) -> IO[bytes]:
    """A link or a pipe may have taken the file's place since the scan."""
    extra = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | extra))


def _written(source: KnowledgeSource) -> str:
    return PurePath(source.path.replace("\\", "/")).as_posix()


def _terms(path: str, sources: list[tuple[str, KnowledgeSource]], mkdocs: Collection[str]) -> Terms:
    covering, site = [(root, source) for root, source in sources if covers(root, path)], None
    for root, source in covering:
        if source.url:
            site = Site(url=source.url, path=_printable(path_inside(root, path)), mkdocs=root in mkdocs)
    return Terms.under((source for _, source in covering), site)


def _printable(name: str) -> str:
    """A file's name need not be valid UTF-8, but the database's text must."""
    return os.fsencode(name).decode(errors="backslashreplace")


class _Scanner:
    def __init__(self, folder: Path, known: Collection[str], named: Collection[str]) -> None:
        self.found = Scan()
        self._known, self._named = known, named
        self._folder = folder
        self._own = {str(folder / name) for name in ("walkon.yaml", "walkon.yml")}
        self._personas = str(folder / "personas")
        self._names: dict[str, str] = {}
        self._listed: dict[Path, list[_Entry]] = {}

    def add(self, persona_id: str, persona: Persona) -> None:
        # From the widest to the narrowest, whose address and priority then win.
        sources = sorted(
            ((str(source_path(self._folder, source)), source) for source in persona.knowledge if source.path),
            key=lambda pair: len(pair[0]),
        )
        terms = self.found.terms[persona_id] = {}
        listed = [(root, self._list(Path(root), _written(source))) for root, source in sources]
        folders = {
            root
            for root, entries in listed
            if any(each.may_be_folder or path_inside(root, each.path) for each in entries)
        }
        exclusions = Exclusions(sources, folders)
        mkdocs = {root for root, source in sources if source.url and is_mkdocs(Path(root), source.url)}
        for _, entries in listed:
            for entry in entries:
                if exclusions.excludes(entry.path, is_folder=entry.may_be_folder):
                    continue
                its_terms = _terms(entry.path, sources, mkdocs)
                if entry.file or not entry.cause:
                    self.found.limits.setdefault(entry.path, {})[persona_id] = its_terms.limits
                if entry.file:
                    name = self._names.setdefault(entry.path, entry.name)
                    self.found.files[name] = entry.file
                    terms[name] = its_terms
                    if entry.file.archive:
                        self.found.zipped[entry.path] = entry.file
                elif entry.is_kept:
                    self.found.kept.add(entry.name)
                    terms[entry.name] = its_terms
                elif entry.cause:
                    self.found.skipped[entry.name] = Skipped(entry.name, entry.cause)
                elif not (is_zip(entry.name) and any(covers(entry.path, each) for each, _ in sources)):
                    self.found.unsupported.add(entry.name)
        self.found.unused_patterns += (
            UnusedPattern(persona=persona_id, source=source.path, pattern=pattern)
            for source, pattern in exclusions.unused()
        )

    def _list(self, root: Path, written: str) -> list[_Entry]:
        inside = root.relative_to(self._folder).parts if root.is_relative_to(self._folder) else (root.name,)
        if any(map(is_hidden, inside)):
            return [_Entry(str(root), written, cause="hidden files and folders are never read")]
        if root not in self._listed:
            zips = [each for each in root.parents if is_zip(each.name) and os.path.isfile(each)]  # noqa: PTH113
            self._listed[root] = (
                self._part_of(zips[0], root, written) if zips else list(self._visit(str(root), written, root))
            )
        return self._listed[root]

    def _part_of(self, archive: Path, root: Path, written: str) -> list[_Entry]:
        """A source may name a folder or a file in a zip, to give it limits of its own."""
        return [
            replace(entry, name=f"{written}/{path_inside(str(root), entry.path)}".rstrip("/"))
            for entry in self._visit(str(archive), archive.name, archive)
            if covers(str(root), entry.path) or entry.path == str(archive)
        ] or [_Entry(str(root), written, cause=_MISSING)]

    def _visit(self, path: str, name: str, root: Path) -> Iterator[_Entry]:
        try:
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                prefix = "" if name == "." else name.rstrip("/") + "/"
                for child in sorted(os.listdir(path)):  # noqa: PTH208
                    if not is_hidden(child):
                        yield from self._visit(f"{path}{os.sep}{child}", prefix + _printable(child), root)
            elif stat.S_ISLNK(status.st_mode):
                if cause := _link_fault(path, root):
                    yield _Entry(path, name, cause=cause, may_be_folder=os.path.isdir(path))  # noqa: PTH112
            elif stat.S_ISREG(status.st_mode) and not self._is_configuration(path):
                file = File(
                    path=path,
                    size=status.st_size,
                    modified=status.st_mtime_ns,
                    changed=status.st_ctime_ns,
                    inode=status.st_ino,
                )
                # One that merely lies in a folder is often a backup, of old or of limited documents.
                if is_zip(name) and path == str(root):
                    yield from _zip_entries(file, name)
                else:
                    yield _file_entry(file, name, named=path == str(root))
        except FileNotFoundError:
            if path == str(root):
                yield _Entry(path, name, cause=_MISSING)
        except OSError as error:
            kept = self._known_below(path, name)
            cause = f"it cannot be opened ({error.strerror})" + STILL_IN_USE * bool(kept)
            yield _Entry(path, name, cause=cause, may_be_folder=True)
            yield from kept

    def _known_below(self, path: str, name: str) -> list[_Entry]:
        """A network share may fail for a moment, and its documents are not gone."""
        # A narrower source may be a zip or a link, which the wider one does not lead into.
        narrower = [each for each in self._named if each != name and PurePath(each).is_relative_to(name)]
        return [
            _Entry(str(PurePath(path, PurePath(each).relative_to(name))), each, is_kept=True)
            for each in self._known
            if PurePath(each).is_relative_to(name) and not any(map(PurePath(each).is_relative_to, narrower))
        ]

    def _is_configuration(self, path: str) -> bool:
        parent, _, name = path.rpartition(os.sep)
        return path in self._own or (parent == self._personas and name.lower().endswith((".yaml", ".yml")))


def _file_entry(file: File, name: str, *, named: bool = False) -> _Entry:
    if format_of(name):
        return _Entry(file.path, name, file)
    return _Entry(file.path, name, cause=unsupported_cause(name) if named or is_convertible(name) else "")


def _zip_entries(archive: File, name: str) -> list[_Entry]:
    try:
        members = _members(archive)
    except Unreadable as error:
        return [_Entry(archive.path, name, cause=error.cause, may_be_folder=True)]
    entries = []
    for member in members:
        path, inner = os.sep.join([archive.path, *member.name.split("/")]), f"{name}/{member.name}"  # noqa: PTH118
        file = replace(archive, path=path, size=member.size, archive=archive.path, member=member.name)
        entries.append(_Entry(path, inner, cause=member.cause) if member.cause else _file_entry(file, inner))
    if any(entry.file or entry.cause for entry in entries):
        return entries
    return [_Entry(archive.path, name, cause=NO_DOCUMENTS)]


@functools.lru_cache(maxsize=64)
def _members(archive: File) -> tuple[Member, ...]:
    """Every edit to the bot folder brings a scan, and to list a zip inside a zip is to unpack it."""
    with closing(Zip(open_file(archive.path))) as opened:
        return tuple(member for _, member in sorted(opened.members.items()))


def _link_fault(path: str, root: Path) -> str:
    """No link is followed: what is in the folder is found under its own name, with its own limits."""
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(root):
        return "it is a link that leads out of the folder; name its target in `knowledge` instead"
    return "it is a link to a hidden file" if any(map(is_hidden, target.relative_to(root).parts)) else ""
