"""PDFs: text, tables and forms from the file itself, and scanned pages by OCR."""

import re
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from yizhan.core.errors import Problem, missing_extra
from yizhan.core.language import Phrase
from yizhan.documents import ocr
from yizhan.documents.containers import damaged, encrypted
from yizhan.documents.layout import add_pages
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.page import Page
from yizhan.documents.pdf.pages import PageReader

_PASSWORD_ERRORS = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_LAYERS = re.compile(rb"/OC[\s<]")
"""How a form object names its layer, which PDFium does not tell. That part of a file is never compressed."""
_SCAN_PIXELS = 2000


def read(data: bytes, outline: Outline) -> None:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise (
            encrypted() if error.err_code in _PASSWORD_ERRORS else damaged(Phrase("it does not open as a PDF"))
        ) from None
    with closing(document):
        pages = _pages(document, outline, has_layers=bool(_LAYERS.search(data)))
        outline.leave_out(LeftOut.OBJECTS, count=document.count_attachments())
    add_pages(pages, outline)


def _pages(document: pypdfium2.PdfDocument, outline: Outline, *, has_layers: bool) -> list[Page]:
    count = len(document)
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        what = Phrase("The PDF is an XFA form, whose pages only Adobe's programs can show.")
        raise Problem(what, next_step="Open it there and print it to a new PDF.")
    document.init_forms()
    pages: list[Page] = []
    scans = broken = characters = 0
    for number in range(1, count + 1):
        try:
            with closing(document[number - 1]) as page:
                reader = PageReader(page, number, document.formenv, has_layers=has_layers)
                pages += _read_page(page, reader, outline)
        except pypdfium2.PdfiumError:
            broken += 1
            outline.leave_out(LeftOut.UNREADABLE_PAGES, f"p. {number}")
            continue
        scans += reader.needs_ocr and not ocr.is_installed()
        # A cover or a full-page figure should not keep the rest out.
        if scans > count / 3:
            raise missing_extra(Phrase("The PDF is a scan, and reading it"), "ocr")
        characters += reader.characters
        outline.expect(characters)
        outline.on_page(number, count)
    if broken == count:
        raise damaged(Phrase("none of its pages opens"))
    return pages


def _read_page(page: pypdfium2.PdfPage, reader: PageReader, outline: Outline) -> list[Page]:
    where = f"p. {reader.number}"
    if reader.needs_ocr and ocr.is_installed():
        picture = page.render(scale=_SCAN_PIXELS / max(page.get_size())).to_pil()
        scanned = ocr.recognise(picture, where, reader.number)
        outline.leave_out(LeftOut.UNREADABLE_PAGES, where, int(not scanned.spans))
        pages = [scanned] if scanned.spans else list(reader.read())
    else:
        pages = list(reader.read())
        if reader.needs_ocr:
            outline.leave_out(LeftOut.SCANNED_PAGES, where)
        else:
            outline.leave_out(LeftOut.PICTURES, where, reader.pictures)
    for what, count in reader.left_out.items():
        outline.leave_out(what, where, count)
    return pages
