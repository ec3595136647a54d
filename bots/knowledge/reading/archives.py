"""What can be told of an Office file before it is unpacked."""

import io
import zipfile

from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.formats import LARGEST_UNPACKED, MEGABYTE


def checked_archive(data: bytes) -> io.BytesIO:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never yields more than the size that an entry states. Pictures are not unpacked.
        size = sum(entry.file_size for entry in archive.infolist() if "/media/" not in entry.filename)
    if size > LARGEST_UNPACKED:
        raise Unreadable(
            f"it unpacks to more than {LARGEST_UNPACKED // MEGABYTE} MB; split it into several files"
        )
    return io.BytesIO(data)
