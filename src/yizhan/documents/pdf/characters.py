"""A page's characters as arrays, without the white space between them."""

import ctypes
import re
from dataclasses import fields
from typing import Self

import numpy as np
import pypdfium2
from pypdfium2 import raw

from yizhan.core.frozen import frozen
from yizhan.documents.pdf.drawing import Drawing
from yizhan.documents.pdf.native import Floats, Integers, Mask, address, function, name_of, outputs, results
from yizhan.documents.symbols import from_symbol_font

_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi$|cmbx|sfbx")
_SYMBOL_FONT = re.compile(r"(?:^|\+)(Wingdings|Webdings|Marlett|OpenSymbol|Symbol)[ -]?([23])?(?:MT|[-,].*)?$")
_BLANK = np.zeros(0x10001, bool)
_BLANK[[*range(0x21), 0x7F, 0xA0, *range(0x2000, 0x2010), *range(0x2028, 0x2030), 0x3000, 0xFEFF, 0xFFFF]] = True
_IS_SPACE = np.isin(np.arange(0x10001), (0x20, 0x09, 0xA0, 0x3000))
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_LINE_END_HYPHENS = (0x02, 0xFFFE)
"""What PDFium puts in place of a hyphen that ends a line."""


@frozen
class Characters:
    codes: Integers
    indexes: Integers
    """In PDFium's text of the page."""
    owners: Integers
    """The row of the drawing that holds the character's text object."""
    boxes: Floats
    origins: Floats
    """A point on the baseline."""
    sizes: Floats
    angles: Integers
    """Degrees anticlockwise."""
    bold: Mask
    spaced: Mask
    """A space comes before it, which is the file's own or PDFium's guess."""
    unpainted: Mask
    """It is in invisible type, as the text layer of a scan is."""
    unmapped: Mask
    """Its font does not say which character it is."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, chosen: Mask | Integers) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


def is_ideographic(codes: Integers) -> Mask:
    return ((codes >= 0x2E80) & (codes <= 0x9FFF)) | ((codes >= 0xFF00) & (codes <= 0xFFEF))


def read_characters(text: pypdfium2.PdfTextPage, drawing: Drawing) -> Characters:
    handle = address(text.raw)
    every = _codes(text)
    indexes = np.flatnonzero(~_BLANK[np.minimum(every, 0x10000)])
    objects = results("FPDFText_GetTextObject", indexes.tolist(), of=handle)
    indexes, objects = indexes[objects != 0], objects[objects != 0]
    # All but a character's box is a property of its text object, and is asked for once.
    handles, first, object_of = np.unique(objects, return_index=True, return_inverse=True)
    firsts = indexes[first].tolist()
    matrices = outputs("FPDFText_GetMatrix", firsts, np.float32, 6, of=handle)
    sizes = outputs("FPDFTextObj_GetFontSize", handles.tolist(), np.float32, 1)[:, 0]
    a, b, c, d = matrices.T[:4] * np.where(sizes < 0, -1, 1)
    sizes = np.abs(sizes * (a * d - b * c)) / np.maximum(np.hypot(a, b), 1e-9)
    boxes = outputs("FPDFText_GetLooseCharBox", indexes.tolist(), np.float32, 4, of=handle)[:, [0, 3, 2, 1]]
    fonts, font_of = np.unique(results("FPDFTextObj_GetFont", handles.tolist()), return_inverse=True)
    names = [name_of("FPDFFont_GetBaseFontName", font) for font in fonts.tolist()]
    codes, font_of_character = every[indexes], font_of[object_of]
    unmapped = (results("FPDFText_HasUnicodeMapError", firsts, of=handle) == 1)[object_of]
    unmapped[unmapped] = results("FPDFText_HasUnicodeMapError", indexes[unmapped].tolist(), of=handle) == 1
    for number, name in enumerate(names):
        own = font_of_character == number
        if family := _SYMBOL_FONT.search(name):
            # PDFium has already mapped the Symbol font's characters, except those in the private use area.
            own &= (codes >= 0xF000) | unmapped | (not family[1].endswith("Symbol"))
            font = f"{family[1]} {family[2] or ''}".strip()
            codes[own] = [ord(from_symbol_font(chr(code), font)) for code in codes[own].tolist()]
            unmapped[own] = False
        elif not name:
            sizes[font_of == number] = _size_by_widths(boxes[own], sizes[font_of == number])
    unpainted = np.isin(results("FPDFTextObj_GetTextRenderMode", handles.tolist()), _UNPAINTED)[object_of]
    # The words of a text layer wander from their line, which PDFium takes for line breaks.
    before = np.minimum(every[indexes - 1], 0x10000)
    by_handle = np.argsort(drawing.handles)
    return Characters(
        codes,
        indexes,
        by_handle[np.searchsorted(drawing.handles, handles, sorter=by_handle)][object_of],
        boxes,
        matrices[object_of, 4:],
        np.maximum(sizes, 0.01)[object_of],
        _angles(np.degrees(np.arctan2(b, a)))[object_of],
        np.array([bool(_BOLD.search(name)) for name in names], bool)[font_of_character],
        _IS_SPACE[before] | (unpainted & (before == ord("\n"))),
        unpainted,
        unmapped,
    )


def _codes(text: pypdfium2.PdfTextPage) -> Integers:
    count = max(0, raw.FPDFText_CountChars(text))
    units = np.zeros(2 * count + 1, np.uint16)
    written = function("FPDFText_GetText")(address(text.raw), 0, count, ctypes.c_void_p(units.ctypes.data))
    if written == count + 1:
        codes = units[:count].astype(np.int64)
    else:
        # The text leaves out control characters, so its positions are not those of the boxes.
        codes = results("FPDFText_GetUnicode", range(count), of=address(text.raw))
    codes[np.isin(codes, _LINE_END_HYPHENS)] = ord("-")
    codes[codes > 0x10FFFF] = 0
    return codes


def _size_by_widths(boxes: Floats, sizes: Floats) -> Floats:
    """A Type 3 font has no name, and may have a scale of its own that its stated size leaves out."""
    extent = float(np.median((boxes[:, 2:] - boxes[:, :2]).max(1)))
    return sizes if 0.3 < extent / max(float(np.median(sizes)), 1e-9) < 2.5 else np.full_like(sizes, 1.4 * extent)


def _angles(degrees: Floats) -> Integers:
    """The text layer of a scan is a little askew, and still belongs with the nearest quarter turn."""
    quarter = np.round(degrees / 90) * 90
    return np.where(np.abs(degrees - quarter) < 6, quarter, np.round(degrees / 5) * 5).astype(np.int64) % 360
