"""PDFs: text and ruled tables from the file itself, scanned pages by OCR."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from functools import reduce
from io import BytesIO
from statistics import median
from typing import Any

import pdfplumber
import pypdfium2

from yizhan.core.errors import missing_extra
from yizhan.documents import ocr
from yizhan.documents.containers import damaged, encrypted
from yizhan.documents.layout import add_pages
from yizhan.documents.lines import is_unspaced, rejoin
from yizhan.documents.outline import Outline
from yizhan.documents.page import Line, Page, Span, Table, spans_of
from yizhan.documents.tables import Grid, cell, place

Character = dict[str, Any]

_PASSWORD_ERRORS = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
_GLYPH_FORMS = re.compile("[\u2f00-\u2fd5\ufb00-\ufb06]")
"""Ligatures, and the radicals that some fonts give for the characters that look the same."""
_SCAN_PIXELS = 2000


def read(data: bytes, outline: Outline) -> None:
    try:
        pictures = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise encrypted() if error.err_code in _PASSWORD_ERRORS else damaged("it does not open as a PDF") from None
    pages, unread = [], 0
    with closing(pictures), pdfplumber.open(BytesIO(data)) as pdf:
        for index, page in enumerate(pdf.pages):
            where = f"p. {index + 1}"
            is_scan = _is_scan(page)
            if is_scan and ocr.is_installed():
                scale = _SCAN_PIXELS / max(pictures[index].get_size())
                pages.append(ocr.recognise(pictures[index].render(scale=scale).to_pil(), where))
            else:
                pages.append(Page(where, float(page.width), float(page.height), _items(page)))
                unread += is_scan
            # A cover or a full-page figure should not keep the rest out.
            if unread > len(pdf.pages) / 3:
                raise missing_extra("The PDF is a scan, and reading it", "ocr")
            page.close()
    add_pages(pages, outline)


def _is_scan(page: Any) -> bool:
    """A scan may still carry a little real text, such as a stamp. A font without a character map is as unreadable."""
    unmapped = sum(character["text"].startswith("(cid:") for character in page.chars)
    if unmapped > len(page.chars) / 3:
        return True
    pictured = sum(image["width"] * image["height"] for image in page.images) / (page.width * page.height)
    return bool(pictured > 0.5 and len(page.chars) < 50) if page.chars else bool(page.images or len(page.curves) > 50)


def _items(page: Any) -> list[Line | Table]:
    # Slanted text is a watermark, and would be mixed into every line that it crosses.
    characters = [c for c in page.chars if abs(c["matrix"][1]) < 0.1 * abs(c["matrix"][0])] or page.chars
    tables = []
    for found in page.find_tables():
        if len(found.rows) > 1 and len(found.columns) > 1:
            inside = [c for c in characters if _is_inside(c, found.bbox)]
            characters = [c for c in characters if not _is_inside(c, found.bbox)]
            tables.append(Table(_grid(found.cells, inside), found.bbox[1]))
    items: list[Line | Table] = list(_lines(characters))
    for table in tables:
        above = [number for number, item in enumerate(items) if item.top <= table.top]
        items.insert(max(above, key=lambda number: items[number].top, default=-1) + 1, table)
    return items


def _is_inside(character: Character, box: tuple[float, ...]) -> bool:
    x, y = (character["x0"] + character["x1"]) / 2, (character["top"] + character["bottom"]) / 2
    return bool(box[0] <= x < box[2] and box[1] <= y < box[3])


def _grid(boxes: list[tuple[float, ...]], characters: list[Character]) -> Grid:
    """A merged cell is a box that reaches over the edges at which other boxes start."""
    lefts, tops = sorted({box[0] for box in boxes}), sorted({box[1] for box in boxes})
    grid: Grid = []
    for box in boxes:
        text = "\n".join(line.text for line in _lines([c for c in characters if _is_inside(c, box)]))
        rows = range(tops.index(box[1]), sum(top < box[3] - 1 for top in tops))
        unwrapped = cell(reduce(rejoin, text.splitlines(), ""))
        place(grid, unwrapped, rows, range(lefts.index(box[0]), sum(left < box[2] - 1 for left in lefts)))
    return grid


def _lines(characters: list[Character]) -> Iterator[Line]:
    """In the order they were drawn, which follows the columns where position alone would not."""
    run: list[Character] = []
    for character in characters:
        if run and _is_overprint(character, run[-1]):
            continue
        if run and _leaves_line(character, run[-1]):
            yield from _line(run)
            run = []
        run.append(character)
    yield from _line(run)


def _is_overprint(character: Character, last: Character) -> bool:
    """Fonts with no bold face are made bold by drawing each character again."""
    shift = abs(character["x0"] - last["x0"]) + abs(character["top"] - last["top"])
    return bool(character["text"] == last["text"] and shift < 0.1 * last["size"])


def _leaves_line(character: Character, last: Character) -> bool:
    size = max(character["size"], last["size"])
    return bool(abs(character["bottom"] - last["bottom"]) > 0.6 * size or character["x0"] < last["x0"] - size)


def _touches(word: Span, text: str, left: float, size: float) -> bool:
    """Many PDFs hold no spaces, only gaps. Justified Chinese has gaps too, which mean nothing."""
    return left - word.right < (0.6 if is_unspaced(text[0]) or is_unspaced(word.text[-1]) else 0.15) * size


def _line(run: list[Character]) -> Iterator[Line]:
    inked = [character for character in run if character["text"].strip()]
    if not inked:
        return
    size = median(character["size"] for character in inked)
    words: list[Span] = []
    spaced = True
    for character in run:
        text = _GLYPH_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), character["text"])
        text = "" if text.startswith("(cid:") else text.strip().replace("\0", "")
        if text and not spaced and _touches(words[-1], text, character["x0"], size):
            words[-1] = Span(words[-1].text + text, words[-1].left, character["x1"])
        elif text:
            words.append(Span(text, character["x0"], character["x1"]))
        spaced = not text
    if words:
        bold = all("bold" in str(character["fontname"]).lower() for character in inked)
        yield Line(spans_of(words, gap=1.15 * size), inked[0]["top"], size, bold)
