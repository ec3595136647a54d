"""Arrays that took long to work out, kept on disk for the next start.

A file is named by a digest of all that went into it, so it is never out of date. It holds no pickle. One
that is missing, damaged or cannot be written costs only the time of working it out again.
"""

import hashlib
import io
import json
import logging
import os
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

log = logging.getLogger(__name__)

Arrays = Mapping[str, NDArray[Any]]

_FITS_BYTES = 200_000_000


@dataclass(frozen=True)
class Kept:
    """A folder of such files."""

    folder: Path
    most_bytes: int = 0
    """Beyond this the oldest go. The newest always stays."""

    def load(self, key: str) -> Arrays | None:
        path = self.folder / f"{key}.npz"
        try:
            with zipfile.ZipFile(path) as archive:
                # The archive has a checksum for each array, but none for its list of them.
                return {name: _read(archive, name) for name in unpacked(_read(archive, "names"))}
        except Exception as error:  # A damaged archive raises any of a dozen classes.
            log.debug("Not using %s: %r", path, error)
            return None

    def save(self, key: str, arrays: Arrays) -> None:
        path = self.folder / f"{key}.npz"
        # First, since what is replaced may hold erased words, and must go even if the disk is full.
        self._leave(self.most_bytes - sum(each.nbytes for each in arrays.values()))
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Several processes may save at once, and none must see half a file.
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
                try:
                    np.savez(draft, names=packed(list(arrays)), **arrays)  # type: ignore[arg-type]
                    draft.close()
                    Path(draft.name).replace(path)
                finally:
                    Path(draft.name).unlink(missing_ok=True)
        except OSError as error:
            log.debug("Could not keep %s: %r", path, error)

    def clear(self) -> None:
        self._leave(0)

    def _leave(self, room: int) -> None:
        """Only the newest files, up to that many bytes. One that cannot be removed holds up no other."""
        found = {}
        with suppress(OSError):
            for each in self.folder.iterdir():
                with suppress(OSError):  # Another process may have removed it.
                    found[each] = each.stat()
        for each in sorted(found, key=lambda each: -found[each].st_mtime):
            room -= found[each].st_size
            if room <= 0:
                with suppress(OSError):
                    each.unlink()


def _read(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    # The checksum is tested at the end, which numpy would not reach if a damaged shape said less.
    array: NDArray[Any] = np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
    return array


def cache_folder() -> Path:
    """What all of this user's bots share."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "walkon"  # noqa: PTH111


def fits() -> Kept:
    """For fitted weights and the like, which hold nothing of a document or a member."""
    return Kept(cache_folder() / "fits", _FITS_BYTES)


def key_of(parts: Iterable[str | Path | NDArray[Any]]) -> str:
    """A path stands for its file's contents: name the code that does the work, too."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            kind, data = f"{part.dtype}{part.shape}", part.tobytes()
        elif isinstance(part, Path):
            kind, data = "file", part.read_bytes()
        else:
            kind, data = "text", part.encode(errors="surrogatepass")
        digest.update(f"{kind} {len(data)} ".encode())
        digest.update(data)
    return digest.hexdigest()[:32]


def packed(value: object) -> NDArray[np.uint8]:
    """Anything that JSON can hold, as an array."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpacked(array: NDArray[np.uint8]) -> Any:
    return json.loads(array.tobytes())
