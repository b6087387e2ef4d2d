"""Electronic books: web pages in a zip, with a list of their order."""

import re
from functools import partial

from yizhan.core.errors import Problem
from yizhan.documents.decoding import decode_text
from yizhan.documents.html import add_html
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package, resolve
from yizhan.documents.xml_tree import attribute

_EMPTY_ELEMENT = re.compile(r"<(title|script|style|textarea)\b[^<>]*/>")


def read(data: bytes, outline: Outline) -> None:
    package = Package(data)
    index = attribute(package.xml("META-INF/container.xml"), ".//rootfile", "full-path") or ""
    book = package.xml(index)
    parts = {item.get("id"): resolve(index, item.get("href", "")) for item in book.iter("item")}
    locked = {each.get("URI") for each in package.optional_xml("META-INF/encryption.xml").iter("CipherReference")}
    for number, part in enumerate(dict.fromkeys(parts.get(each.get("idref"), "") for each in book.iter("itemref")), 1):
        if part in locked:
            raise Problem("The book is copy-protected.", next_step="Use a copy without DRM.")
        if part not in package:
            outline.leave_out(LeftOut.DAMAGED_PARTS, f"section {number}")
            continue
        # XHTML may close these in their opening tag, which would swallow the rest of an HTML page.
        page = _EMPTY_ELEMENT.sub("", decode_text(package.read(part)))
        add_html(page, outline, fallback=f"section {number}", linked=partial(_style_sheet, package, part))


def _style_sheet(package: Package, page: str, address: str) -> str:
    return package.read(part).decode(errors="replace") if (part := resolve(page, address)) in package else ""
