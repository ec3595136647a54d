"""A conversation and its specialists' tree, as Markdown files."""

import re
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from bots.text.cleaning import printable
from storage.consultations import SpecialistLine
from storage.history import StoredLine

ROOT_FILE = "conversation.md"
_NAME_BYTES = 80
_UNNAMED = re.compile(r"\.[0-9a-f]+$")


def render(key: str, lines: Sequence[StoredLine], tree: Sequence[SpecialistLine]) -> dict[PurePosixPath, str]:
    """A specialist's own specialists are in a folder named like its file."""
    files = {PurePosixPath(ROOT_FILE): _page(key, lines)}
    by_path: dict[str, list[SpecialistLine]] = {}
    for line in tree:
        by_path.setdefault(line.path, []).append(line)
    places: dict[str, PurePosixPath] = {}
    for path, said in by_path.items():
        title = " › ".join(_UNNAMED.sub("", step) for step in path.split("/"))
        files[_place(path, places).with_suffix(".md")] = _page(f"{title} (inherit: {said[0].inherit})", said)
    return files


def write(files: dict[PurePosixPath, str], target: Path, key: str) -> Path:
    """Into a new folder under `target`, so that nothing is overwritten."""
    target.mkdir(parents=True, exist_ok=True)
    folder, number = target / safe_name(key), 1
    while True:
        try:
            folder.mkdir(mode=0o700)
            break
        except FileExistsError:
            number += 1
            folder = target / f"{safe_name(key)}-{number}"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def safe_name(name: str) -> str:
    plain = re.sub(r"\W+", "-", name).encode()[:_NAME_BYTES].decode(errors="ignore")
    return plain.strip("-") or "unnamed"


def when(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M UTC")


def _place(path: str, places: dict[str, PurePosixPath]) -> PurePosixPath:
    """The number keeps the order, and tells apart names that a file system would take for one."""
    if path not in places:
        above, _, step = path.rpartition("/")
        parent = _place(above, places) if "/" in above else PurePosixPath()
        number = 1 + sum(place.parent == parent for place in places.values())
        places[path] = parent / f"{number:02}-{safe_name(_UNNAMED.sub('', step))}"
    return places[path]


def _page(title: str, lines: Sequence[StoredLine | SpecialistLine]) -> str:
    blocks = [f"# {title}"]
    for line in lines:
        marks = [when(line.at)]
        if line.role in ("inherited", "tool", "error"):
            marks.append(line.role)
        if line.private:
            marks.append("private")
        # As a quotation, no text can pass for another speaker's heading.
        quoted = textwrap.indent(line.text, "> ", lambda _line: True)
        blocks += [f"## {' '.join(line.name.split())} ({', '.join(marks)})", quoted]
    return printable("\n\n".join(blocks)) + "\n"
