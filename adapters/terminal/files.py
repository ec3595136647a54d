"""Files on this machine: those that the member attaches, and those that the bot sends."""

import mimetypes
import os
import re
from itertools import count
from pathlib import Path

from bots.chat.inbound import Attachment
from bots.chat.outbound import File


def find_file(typed: str) -> Path | None:
    """A path as it was typed, or as a terminal quotes or escapes a file that is dropped on it."""
    for spelling in (typed, typed.strip("'\""), re.sub(r"\\(.)", r"\1", typed)):
        path = os.path.expanduser(spelling)  # noqa: PTH111 (Path's raises for an unknown user)
        if os.path.isfile(path):  # noqa: PTH113 (and for a name that is too long)
            return Path(path).resolve()
    return None


def describe(path: Path) -> Attachment:
    media_type = mimetypes.guess_type(path.name)[0] or ""
    return Attachment(name=path.name, url=path.as_uri(), size=path.stat().st_size, media_type=media_type)


def read_start(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def save(file: File, folder: Path) -> Path:
    """Under a plain name that is still free."""
    name = Path(re.sub(r"[^\w.-]+", "-", re.split(r"[/\\]", file.name)[-1]).strip(".-") or "file")
    stem, suffix = name.stem[:50], name.suffix[:10]
    numbers = count(2)
    path = folder / f"{stem}{suffix}"
    while True:
        try:
            with path.open("xb") as output:
                output.write(file.content)
            return path
        except FileExistsError:
            path = folder / f"{stem}-{next(numbers)}{suffix}"
