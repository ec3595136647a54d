"""A zip of documents, seen as the folder that it would unpack to. No name in it ever reaches the disk."""

import io
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from bots.knowledge.reading import formats
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.sources.excluding import is_settings

MOST_FILES = 50_000
MOST_UNPACKED = 2048 * formats.MEGABYTE
DEEPEST = 3
# Each is held open, in memory or as a temporary file.
MOST_INNER_ZIPS = 100
NO_DOCUMENTS = "it has no documents in a format that Walkon reads"

_LONGEST_LISTING = 32 * formats.MEGABYTE
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# Notion wraps an export in these, under a new id each time.
_WRAPPER = re.compile(r"([\da-f-]{36}_)?Export(Block)?-[\da-f-]{36}(-Part-\d+)?(\.zip)?")
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


@dataclass(frozen=True, slots=True)
class Member:
    """A file in a zip, or in a zip inside it."""

    name: str
    size: int
    cause: str = ""
    """Why it cannot be unpacked."""


class _Guarded(io.BufferedReader):
    """zipfile takes in a zip's whole list of files with one read, before they can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _LONGEST_LISTING:
            raise _OverLimit(f"it has more than {MOST_FILES:,} files")
        return super().read(size)


class _OverLimit(Unreadable):
    def __init__(self, excess: str) -> None:
        super().__init__(f"{excess}; split it into several zips")


class Zip:
    """An open zip. It blocks, raises Unreadable, and closes the stream that it is given."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.members: dict[str, Member] = {}
        self._entries: dict[str, tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}
        self._files = self._bytes = self._zips = 0
        with ExitStack() as opened:
            self._opened = opened
            self._list(stream, "", 1)
            self._opened = opened.pop_all()
        # Notion writes a table twice: as one view shows it, and whole.
        for name in [name for name in self.members if re.search(r" [\da-f]{32}_all\.csv$", name)]:
            self.members.pop(name.removesuffix("_all.csv") + ".csv", None)

    def read(self, name: str) -> bytes:
        member = self.members.get(name)
        if member is None or member.cause:
            raise Unreadable(member.cause if member else "it is no longer in its zip")
        formats.check(name, member.size)
        content = io.BytesIO()
        _unpack(*self._entries[name], content)
        return content.getvalue()

    def close(self) -> None:
        self._opened.close()

    def _list(self, stream: Any, folder: str, depth: int) -> None:
        with _as_unreadable():
            archive = zipfile.ZipFile(self._opened.enter_context(_Guarded(stream)))
        self._files += len(archive.infolist())
        if self._files > MOST_FILES:
            raise _OverLimit(f"it has more than {MOST_FILES:,} files")
        for entry in archive.infolist():
            written = _name_of(entry)
            parts = [part for part in written.split("/") if part not in ("", ".")]
            if written.endswith("/") or not parts or any(map(formats.is_hidden, parts)):
                continue
            if ".." in parts or written.startswith("/"):
                name = folder + "/".join("_" if part == ".." else part for part in parts)
                self.members.setdefault(name, Member(name, 0, "its path leads out of the zip"))
            elif not is_settings(written):
                kept = [part for part in parts[:-1] if not _WRAPPER.fullmatch(part)]
                self._add(archive, entry, folder + "/".join([*kept, parts[-1]]), depth)

    def _add(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str, depth: int) -> None:
        is_zip, cause = formats.is_zip(name), _fault_of(entry)
        if is_zip and depth == DEEPEST:
            cause = f"zips are opened only {DEEPEST} deep"
        elif is_zip and self._zips == MOST_INNER_ZIPS:
            cause = f"only {MOST_INNER_ZIPS} zips in a zip are opened"
        if not cause and (is_zip or formats.format_of(name)):
            self._bytes += entry.file_size
            if self._bytes > MOST_UNPACKED:
                raise _OverLimit(f"it unpacks to more than {MOST_UNPACKED // formats.MEGABYTE:,} MB")
        if is_zip and not cause:
            self._zips += 1
            last = name.rpartition("/")[2]
            try:
                # Reading in place would unpack it from its start for each file in it.
                copy = self._opened.enter_context(tempfile.SpooledTemporaryFile(formats.MEGABYTE // 16))  # noqa: SIM115
                _unpack(archive, entry, copy)
                self._list(
                    copy, name.removesuffix(last) if _WRAPPER.fullmatch(last) else f"{name}/", depth + 1
                )
                return
            except _OverLimit:
                raise
            except Unreadable as error:
                cause = error.cause
        self.members[name] = Member(name, entry.file_size, cause)
        self._entries[name] = (archive, entry)


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise Unreadable("the zip is damaged or incomplete; download or make it again") from error
    except OSError as error:
        raise Unreadable(f"the zip cannot be unpacked ({error.strerror})") from error


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, target: IO[bytes]) -> None:
    # Piece by piece, zipfile stops at the size that the entry states, however much more it holds.
    with _as_unreadable(), archive.open(entry) as source:
        shutil.copyfileobj(source, target)


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return re.sub(r"[\x00-\x1f\x7f]", "_", name.replace("\\", "/"))


def _fault_of(entry: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "it is a link, and links are not followed"
    if entry.flag_bits & _ENCRYPTED:
        return "it is encrypted; make the zip again with no password"
    # zipfile cannot bound what the other methods unpack to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is compressed in an unusual way; make the zip again with Deflate"
    return ""
