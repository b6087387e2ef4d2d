"""Text in pictures."""

from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

from PIL import Image, ImageSequence

from yizhan.core.errors import Problem, missing_extra
from yizhan.documents.layout import add_pages
from yizhan.documents.outline import Outline
from yizhan.documents.page import Line, Page, Span, spans_of
from yizhan.documents.pictures import flatten, open_picture

_WIDEST = 2000
_STRIP, _OVERLAP = 2000, 200
_TEXT_SIZE = 11
"""Box heights are too noisy to tell type sizes apart, so a page is scaled until its text has this one."""


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def read(data: bytes, outline: Outline) -> None:
    with open_picture(data) as picture:
        if picture.format == "TIFF":
            frames = enumerate(ImageSequence.Iterator(picture), 1)
            pages = [recognise(flatten(frame), f"p. {number}") for number, frame in frames]
        else:
            pages = [recognise(flatten(picture), "image")]
    if not any(page.items for page in pages):
        raise Problem("No text was found in the picture.", next_step="If it has some, use a sharper copy.")
    add_pages(pages, outline)


def recognise(picture: Image.Image, where: str) -> Page:
    picture.thumbnail((_WIDEST, picture.height))
    boxes = _boxes(picture)
    height = median(bottom - top for _, top, bottom in boxes) if boxes else 1
    scale = _TEXT_SIZE / (0.75 * height)
    rows: list[tuple[float, list[Span]]] = []
    for span, top, bottom in sorted(boxes, key=lambda box: box[1] + box[2]):
        middle = (top + bottom) / 2
        if not rows or middle - rows[-1][0] > height / 2:
            rows.append((middle, []))
        rows[-1][1].append(Span(span.text, span.left * scale, span.right * scale))
    lines = [
        Line(spans_of(sorted(spans, key=lambda span: span.left), gap=0.6 * _TEXT_SIZE), middle * scale, _TEXT_SIZE)
        for middle, spans in rows
    ]
    return Page(where, picture.width * scale, picture.height * scale, list(lines))


def _boxes(picture: Image.Image) -> list[tuple[Span, float, float]]:
    """A long screenshot is read in overlapping strips: shrunk to fit whole, its text would be too small."""
    boxes = []
    starts = range(0, max(picture.height - _OVERLAP, 1), _STRIP - _OVERLAP)
    for start in starts:
        result = _engine()(picture.crop((0, start, picture.width, min(start + _STRIP, picture.height))))
        upper = 0 if start == 0 else _OVERLAP / 2
        lower = _STRIP if start == starts[-1] else _STRIP - _OVERLAP / 2
        for number, text in enumerate(getattr(result, "txts", None) or ()):
            (left, top), (right, bottom) = result.boxes[number].min(0).tolist(), result.boxes[number].max(0).tolist()
            if text.strip() and upper <= (top + bottom) / 2 < lower:
                boxes.append((Span(text.strip(), left, right), start + top, start + bottom))
    return boxes


@cache
def _engine() -> Any:
    if not is_installed():
        raise missing_extra("Reading text in a picture", "ocr")
    try:
        from rapidocr import RapidOCR
    except ImportError as error:
        remedy = "On a server with no desktop, run `pip install --force-reinstall opencv-python-headless`."
        raise Problem(f"OCR could not start ({error}).", next_step=remedy) from None
    # Two threads leave a server's other cores for its chats. Its default enlarges small pictures, to no gain.
    return RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": 2, "Det.limit_side_len": 64})
