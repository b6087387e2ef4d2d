"""Text in pictures."""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from yizhan.core.errors import Problem, missing_extra
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.documents.layout import add_pages
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.page import Page, Span, rows_of
from yizhan.documents.pictures import flatten, open_picture

_WIDEST = 2000
_STRIP, _OVERLAP = 2000, 200
_TEXT_SIZE = 11
"""Box heights are too noisy to tell type sizes apart, so a page is scaled until its text has this one."""
_SAMPLE = 12
"""This many of the longest lines decide which way up a page is."""


@frozen
class _Found:
    text: str
    corners: NDArray[np.float64]
    """Clockwise from the top left."""
    picture: NDArray[np.uint8]


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def read(data: bytes, outline: Outline) -> None:
    with open_picture(data) as picture:
        if picture.format == "TIFF":
            pages, count = [], getattr(picture, "n_frames", 1)
            for number, frame in enumerate(ImageSequence.Iterator(picture), 1):
                pages.append(recognise(flatten(frame), f"p. {number}", number))
                outline.leave_out(LeftOut.UNREADABLE_PAGES, f"p. {number}", int(not pages[-1].spans))
                outline.on_page(number, count)
        else:
            pages = [recognise(flatten(picture), "image")]
    if not any(page.spans for page in pages):
        raise Problem("No text was found in the picture.", next_step="If it has some, use a sharper copy.")
    add_pages(pages, outline)


def recognise(picture: Image.Image, where: str, number: int = 1) -> Page:
    picture, boxes = _upright(picture)
    height = median(box.size for box in boxes) if boxes else 1
    scale = _TEXT_SIZE / (0.75 * height)
    spans = [span for row in rows_of(boxes) for span in row]
    for order, span in enumerate(spans):
        span.left, span.right, span.y = span.left * scale, span.right * scale, span.y * scale
        span.size, span.order = _TEXT_SIZE, order
    return Page(where, picture.width * scale, picture.height * scale, spans, number)


def _upright(picture: Image.Image) -> tuple[Image.Image, list[Span]]:
    """The picture turned so that its text is upright, and that text."""
    picture = _narrowed(picture)
    found = list(_boxes(picture))
    if not found or not (turn := _turn(found)):
        return picture, _level(found)
    picture = _narrowed(picture.rotate(turn, expand=True))
    return picture, _level(list(_boxes(picture)))


def _narrowed(picture: Image.Image) -> Image.Image:
    picture.thumbnail((_WIDEST, picture.height))
    return picture


def _turn(found: list[_Found]) -> int:
    """Degrees anticlockwise. The engine reads each line whichever way up it is, but not the lines in their order."""
    longest = sorted(found, key=lambda line: len(line.text))[-_SAMPLE:]
    sizes = [np.ptp(line.corners, axis=0) for line in longest]
    sideways = 2 * sum(height > 1.5 * width for width, height in sizes) > len(sizes)
    # The engine has already turned tall lines a quarter anticlockwise.
    verdicts = _engine().text_cls([line.picture for line in longest]).cls_res
    upside_down = sum(score if label == "180" else -score for label, score in verdicts) > 0
    return 90 * sideways + 180 * upside_down


def _level(found: list[_Found]) -> list[Span]:
    """A page that lay askew on the scanner would otherwise mix the cells of neighbouring rows."""
    edges = [line.corners[1] - line.corners[0] for line in found if len(line.text) > 8]
    slope = median([float(down / across) for across, down in edges if across > abs(down)] or [0])
    spans = []
    for line in found:
        xs, ys = line.corners[:, 0] + slope * line.corners[:, 1], line.corners[:, 1] - slope * line.corners[:, 0]
        height = float(np.ptp(ys))
        spans.append(Span(line.text, float(xs.min()), float(xs.max()), float(ys.mean()), max(height, 1)))
    return spans


def _boxes(picture: Image.Image) -> Iterator[_Found]:
    """A long screenshot is read in overlapping strips: shrunk to fit whole, its text would be too small."""
    engine = _engine()
    from rapidocr.utils.process_img import get_rotate_crop_image

    starts = range(0, max(picture.height - _OVERLAP, 1), _STRIP - _OVERLAP)
    for start in starts:
        result = engine(picture.crop((0, start, picture.width, min(start + _STRIP, picture.height))))
        upper = 0 if start == 0 else _OVERLAP / 2
        lower = _STRIP if start == starts[-1] else _STRIP - _OVERLAP / 2
        for number, text in enumerate(getattr(result, "txts", None) or ()):
            corners = result.boxes[number].astype(np.float32)
            if text.strip() and upper <= corners[:, 1].mean() < lower:
                yield _Found(text.strip(), corners + np.array([0, start]), get_rotate_crop_image(result.img, corners))


@cache
def _engine() -> Any:
    if not is_installed():
        raise missing_extra(Phrase("Reading text in a picture"), "ocr")
    try:
        from rapidocr import RapidOCR
    except ImportError as error:
        remedy = Phrase("On a server with no desktop, run `pip install --force-reinstall opencv-python-headless`.")
        raise Problem(Phrase("OCR could not start ({reason:phrase}).", reason=error), next_step=remedy) from None
    # Two threads leave a server's other cores for its chats. Its default enlarges small pictures, to no gain.
    return RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 2, "Det.limit_side_len": 64})
