"""Opens a picture, whether it is a document or a member's screenshot."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from bots.knowledge.reading import formats
from bots.knowledge.reading.blocks import Block, Outline
from bots.knowledge.reading.errors import Unreadable
from bots.knowledge.reading.masking import masked
from bots.knowledge.reading.ocr import MOST_PIXELS, Seen, recognise
from bots.knowledge.reading.pdf.read import outline_of
from bots.knowledge.reading.pdf.scans import Scans
from bots.knowledge.reading.screenshot import Screenshot

# Pillow knows many more, and hands some to other programs.
_KINDS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_MOST_FRAMES = 500
_MODEL_PIXELS, _MODEL_SIDE = 1_000_000, 2000
# With fewer, it is a logo or an icon.
_FEWEST_CHARACTERS = 20


def read_picture(data: bytes, on_page: Callable[[], None]) -> Outline:
    scans = Scans(on_page)
    for number, picture in enumerate(_pages(data), 1):
        scans.read(number, picture)
    if sum(len(line.text) for page in scans.pages.values() for line in page.lines) < _FEWEST_CHARACTERS:
        return Outline(elements=(), gap=scans.gap)
    pages, heights = zip(*map(scans.laid_out, scans.pages), strict=True)
    outline = masked(outline_of(list(pages), list(heights), {}))
    elements = outline.elements
    if len(pages) == 1:
        elements = [replace(each, page=None) if isinstance(each, Block) else each for each in elements]
    return replace(outline, elements=elements, gap=scans.gap)


def read_screenshot(data: bytes, *, for_model: bool) -> Screenshot:
    picture, found = next(_pages(data)), Screenshot()
    if formats.is_installed("ocr"):
        recognised = recognise(picture)
        found = Screenshot(text=_in_reading_order(recognised.lines), partly=recognised.partly)
    if not for_model:
        return found
    scale = min(
        1, math.sqrt(_MODEL_PIXELS / (picture.width * picture.height)), _MODEL_SIDE / max(picture.size)
    )
    width, height = (max(int(side * scale), 1) for side in picture.size)
    scaled, jpeg = picture.resize((width, height), Image.Resampling.LANCZOS), io.BytesIO()
    # The pixels go alone, without the camera's notes of where and when.
    scaled.info.clear()
    scaled.save(jpeg, "JPEG", quality=90, subsampling=0)
    return replace(found, jpeg=jpeg.getvalue(), width=width, height=height)


def _pages(data: bytes) -> Iterator[Image.Image]:
    """Each page of a TIFF. Of a recording the last frame, where the error has appeared."""
    too_large = f"it has more than {formats.MOST_PIXELS // 10**6} million pixels; scale it down"
    try:
        picture = Image.open(io.BytesIO(data), formats=_KINDS)
    except Image.DecompressionBombError:
        raise Unreadable(too_large) from None
    except UnidentifiedImageError:
        raise Unreadable("it is damaged, or no picture; save it as PNG or JPEG") from None
    with picture:
        # A JPEG can be decoded at a fraction of its size.
        shrink = max(math.sqrt(picture.width * picture.height / MOST_PIXELS), 1)
        picture.draft("RGB", (math.ceil(picture.width / shrink), math.ceil(picture.height / shrink)))
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        if picture.format == "TIFF" and count > formats.MOST_SCANNED_PAGES:
            raise Unreadable(
                f"it has more than {formats.MOST_SCANNED_PAGES} pages; split it into several files"
            )
        for frame in range(count) if picture.format == "TIFF" else [min(count, _MOST_FRAMES) - 1]:
            if picture.format == "TIFF":
                picture.seek(frame)
            if picture.width * picture.height > formats.MOST_PIXELS:
                raise Unreadable(too_large)
            picture.seek(frame)
            yield _flattened(ImageOps.exif_transpose(picture))


def _flattened(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda value: value / 256)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    picture = picture.convert("RGBA")
    opaque = picture.getchannel("A")
    # Light writing on nothing needs a dark ground.
    is_light = opaque.getbbox() and ImageStat.Stat(picture.convert("L"), opaque).mean[0] > 128
    ground = Image.new("RGB", picture.size, "black" if is_light else "white")
    ground.paste(picture, mask=opaque)
    return ground


def _in_reading_order(pieces: Sequence[Seen]) -> str:
    """Window by window: read straight across, a dialog's lines would be mixed with whatever is beside it."""
    lines: list[Seen] = []
    for piece in sorted(pieces, key=lambda each: each.left):
        at = next((at for at, line in enumerate(lines) if _continues(line, piece)), None)
        if at is None:
            lines.append(piece)
        else:
            lines[at] = replace(lines[at], text=f"{lines[at].text} {piece.text}", right=piece.right)
    blocks: list[list[Seen]] = []
    for line in sorted(lines, key=lambda each: each.middle):
        if block := next((block for block in reversed(blocks) if _is_below(block[-1], line)), None):
            block.append(line)
        else:
            blocks.append([line])
    texts = ("\n".join(line.text for line in block) for block in blocks)
    # Icons are read as single letters.
    return "\n\n".join(text for text in texts if len(text) > 1)


def _continues(line: Seen, piece: Seen) -> bool:
    """A label stays with its value however far off that is, since it is what gives a password away."""
    is_level = abs(line.middle - piece.middle) < min(line.height, piece.height) / 2
    return is_level and (line.text.endswith((":", "=")) or piece.left - line.right < 1.5 * line.height)


def _is_below(above: Seen, line: Seen) -> bool:
    is_near = line.middle - above.middle < 1.6 * max(above.height, line.height)
    return is_near and line.left < above.right and above.left < line.right
