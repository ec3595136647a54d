"""An Office file: a ZIP archive of XML parts that point to each other."""

import io
import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree  # type: ignore[import-untyped]

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import LARGEST_UNPACKED, MEGABYTE, is_picture

_OPEN_XML = "http://schemas.openxmlformats.org"
SPACES = {
    "a": f"{_OPEN_XML}/drawingml/2006/main",
    "c": f"{_OPEN_XML}/drawingml/2006/chart",
    "dgm": f"{_OPEN_XML}/drawingml/2006/diagram",
    "m": f"{_OPEN_XML}/officeDocument/2006/math",
    "mc": f"{_OPEN_XML}/markup-compatibility/2006",
    "p": f"{_OPEN_XML}/presentationml/2006/main",
    "r": f"{_OPEN_XML}/officeDocument/2006/relationships",
    "s": f"{_OPEN_XML}/spreadsheetml/2006/main",
    "w": f"{_OPEN_XML}/wordprocessingml/2006/main",
    "xdr": f"{_OPEN_XML}/drawingml/2006/spreadsheetDrawing",
    "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
    "o": "urn:schemas-microsoft-com:office:office",
    "v": "urn:schemas-microsoft-com:vml",
    "x": "urn:schemas-microsoft-com:office:excel",
}


def find(element: Any, path: str, **values: str) -> Any:
    return element.xpath(path, namespaces=SPACES, **values)


def string(element: Any, path: str, **values: str) -> str:
    return str(find(element, f"string({path})", **values))


class Package:
    """The parts of an Office file, and notes of what could not be read in them."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        # zipfile never yields more than the size that an entry states. Pictures are not unpacked.
        entries = [
            entry
            for entry in self._archive.infolist()
            if "/media/" not in entry.filename and not is_picture(entry.filename)
        ]
        if sum(entry.file_size for entry in entries) > LARGEST_UNPACKED:
            raise Unreadable(
                f"it unpacks to more than {LARGEST_UNPACKED // MEGABYTE} MB; split it into several files"
            )
        self.names = {entry.filename for entry in entries}
        self.unread: set[str] = set()
        """Such as "an embedded file"."""
        self._links: dict[str, dict[str, tuple[str, str]]] = {}

    @property
    def gap(self) -> str:
        lost = " and ".join(sorted(self.unread))
        return f"it holds {lost} that cannot be read; put what that says into the text" if lost else ""

    def read(self, name: str) -> bytes:
        return self._archive.read(name) if name in self.names else b""

    def xml(self, name: str, *, lenient: bool = False) -> Any:
        parser = etree.XMLParser(resolve_entities=False, recover=lenient, remove_comments=True)
        root = etree.fromstring(self.read(name) or b"<missing/>", parser)
        return etree.Element("missing") if root is None else root

    def target(self, part: str, link: str) -> str:
        """The name of the part that another points to by this id, or an empty string."""
        return self._relationships(part).get(link, ("", ""))[1]

    def targets(self, part: str, kind: str) -> list[str]:
        return [name for its_kind, name in self._relationships(part).values() if its_kind == kind]

    def _relationships(self, part: str) -> dict[str, tuple[str, str]]:
        if part not in self._links:
            folder, name = posixpath.split(part)
            self._links[part] = {
                each.get("Id"): (
                    each.get("Type", "").rpartition("/")[2],
                    posixpath.normpath(posixpath.join(folder, unquote(each.get("Target", "")))).lstrip("/"),
                )
                for each in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
            }
        return self._links[part]
