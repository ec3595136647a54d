"""The lines of text in a picture, by rapidocr. It takes most of a gigabyte, so only the worker runs it."""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageOps

# The detector needs about 250 bytes for each pixel.
MOST_PIXELS = 3_000_000
# Small print is read better when it is enlarged.
_FEWEST_PIXELS, _MOST_ENLARGED = 800_000, 2
_LONGEST_SIDE = 8000
_BORDER = 16
_LEAST_SCORE, _UPRIGHT_SCORE = 0.7, 0.9
# A word in capitals with a zero in it, and not a hexadecimal number.
_MISREAD_O = re.compile(r"(?<![A-Za-z\d])(?=[A-Z0]*[G-Z])[A-Z]+(?:0[A-Z]+)+(?![A-Za-z\d])")


@dataclass(frozen=True, kw_only=True)
class Seen:
    """A line of text, and its place in pixels once the picture is upright."""

    text: str
    left: float
    right: float
    middle: float
    height: float


@dataclass(frozen=True, kw_only=True)
class Recognised:
    """What was made out in one picture."""

    lines: list[Seen]
    height: float
    partly: bool
    """Some lines are too faint, or in an alphabet that the model lacks."""
    score: float
    is_sideways: bool = False


def recognise(picture: Image.Image) -> Recognised:
    area = picture.width * picture.height
    wanted = min(max(area, min(_FEWEST_PIXELS, area * _MOST_ENLARGED**2)), MOST_PIXELS)
    scale = min(math.sqrt(wanted / area), _LONGEST_SIDE / max(picture.size))
    size = (max(round(picture.width * scale), 1), max(round(picture.height * scale), 1))
    picture = picture.resize(size, Image.Resampling.LANCZOS)
    picture = ImageOps.expand(picture, _BORDER, picture.getpixel((0, 0)))  # type: ignore[arg-type]
    found = _read(picture)
    if found.is_sideways:
        # It has tried each line turned against the clock.
        picture = picture.rotate(90 if found.score >= _UPRIGHT_SCORE else 270, expand=True)
        found = _read(picture)
    if found.score < _UPRIGHT_SCORE:
        # rapidocr's own test for this goes line by line, and garbles some in every picture that is turned.
        turned = _read(picture.transpose(Image.Transpose.ROTATE_180))
        return turned if _letters(turned) > _letters(found) else found
    return found


def _letters(found: Recognised) -> int:
    return sum(len(line.text) for line in found.lines)


def _read(picture: Image.Image) -> Recognised:
    # Pixels, never a string, which rapidocr would fetch. Its steps keep the lines that it could not read.
    detected, _, read, _ = _engine().run_ocr_steps(np.asarray(picture)[:, :, ::-1].copy(), {})
    if detected.boxes is None or not read.txts:
        return Recognised(lines=[], height=picture.height, partly=False, score=1)
    boxes = np.asarray(detected.boxes, float)
    across, down = (np.linalg.norm(boxes[:, corner] - boxes[:, 0], axis=1) for corner in (1, 3))
    wide, tall = np.ptp(boxes, axis=1).sum(axis=0)
    if tall > wide:
        across, down = np.maximum(across, down), np.minimum(across, down)
    boxes = _levelled(boxes)
    lines, lost, sure = [], 0.0, 0.0
    for box, width, height, text, score in zip(boxes, across, down, read.txts, read.scores, strict=True):
        # Letters that it does not know come out as spaces, with a high score.
        is_whole = len(text.replace(" ", "")) >= 0.5 * width / height
        sure += width * score * is_whole
        if score >= _LEAST_SCORE and is_whole:
            left, right, middle = box[:, 0].min(), box[:, 0].max(), box[:, 1].mean()
            lines.append(Seen(text=_mended(text), left=left, right=right, middle=middle, height=height))
        elif width > 4 * height:
            lost += width
    return Recognised(
        lines=lines,
        height=picture.height,
        partly=bool(lost > 0.05 * across.sum()),
        score=sure / across.sum(),
        is_sideways=tall > wide,
    )


def _mended(text: str) -> str:
    """In a terminal's font, API_TOKEN is read as API_T0KEN, and its value would then not be masked."""
    return _MISREAD_O.sub(lambda word: word[0].replace("0", "O"), " ".join(text.split()))


def _levelled(boxes: Any) -> Any:
    """A photo is never quite straight, and the far end of one line would pass for part of the next."""
    dx, dy = (boxes[:, 1] - boxes[:, 0]).sum(axis=0)
    return boxes @ (np.array([[dx, -dy], [dy, dx]]) / math.hypot(dx, dy))


@functools.cache
def _engine() -> Any:
    import cv2
    from rapidocr import RapidOCR

    # Each thread would count against the worker's memory limit.
    cv2.setNumThreads(0)
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            # These two would enlarge a narrow picture without bound.
            "Global.use_vertical_padding": False,
            "Det.limit_side_len": 2 * _BORDER,
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )
