"""PDFs: text, tables and forms from the file itself, and scanned pages by OCR."""

import re
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from yizhan.core.errors import Problem, missing_extra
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
        raise encrypted() if error.err_code in _PASSWORD_ERRORS else damaged("it does not open as a PDF") from None
    with closing(document):
        pages = _pages(document, outline, has_layers=bool(_LAYERS.search(data)))
        outline.leave_out(LeftOut.OBJECTS, count=document.count_attachments())
    add_pages(pages, outline)


def _pages(document: pypdfium2.PdfDocument, outline: Outline, *, has_layers: bool) -> list[Page]:
    count = len(document)
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        what = "The PDF is an XFA form, whose pages only Adobe's programs can show."
        raise Problem(what, next_step="Open it there and print it to a new PDF.")
    document.init_forms()
    pages: list[Page] = []
    scans = broken = 0
    for number in range(1, count + 1):
        where = f"p. {number}"
        try:
            with closing(document[number - 1]) as page:
                reader = PageReader(page, number, document.formenv, has_layers=has_layers)
                if reader.needs_ocr and ocr.is_installed():
                    picture = page.render(scale=_SCAN_PIXELS / max(page.get_size())).to_pil()
                    pages.append(ocr.recognise(picture, where, number))
                    outline.leave_out(LeftOut.UNREADABLE_PAGES, where, not pages[-1].spans)
                elif reader.needs_ocr:
                    scans += 1
                    pages += reader.read()
                    outline.leave_out(LeftOut.SCANNED_PAGES, where)
                else:
                    pages += reader.read()
                    outline.leave_out(LeftOut.PICTURES, where, reader.pictures)
            for what, times in reader.left_out.items():
                outline.leave_out(what, where, times)
        except pypdfium2.PdfiumError:
            broken += 1
            outline.leave_out(LeftOut.UNREADABLE_PAGES, where)
        # A cover or a full-page figure should not keep the rest out.
        if scans > count / 3:
            raise missing_extra("The PDF is a scan, and reading it", "ocr")
    if broken == count:
        raise damaged("none of its pages opens")
    return pages
