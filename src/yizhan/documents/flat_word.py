"""Word documents saved as one XML file, which business systems export as .doc, in the usual zipped form."""

from io import BytesIO
from xml.etree.ElementTree import Element, SubElement, tostring
from zipfile import ZipFile

from yizhan.documents.decoding import decode_text
from yizhan.documents.xml_tree import parse_xml

_RELATIONSHIP = '<Relationships><Relationship Type="{}" Target="{}"/></Relationships>'


def zipped(data: bytes) -> bytes:
    root = parse_xml(decode_text(data).lstrip())
    if root.tag == "package":
        parts = {part.get("name", ""): _xml(xml) for part in root for xml in part.findall("xmlData/*")}
    else:
        parts = {
            "_rels/.rels": _RELATIONSHIP.format("officeDocument", "word/document.xml"),
            "word/_rels/document.xml.rels": _RELATIONSHIP.format("styles", "styles.xml"),
        }
        if (body := root.find("body")) is not None:
            parts["word/document.xml"] = _xml(_modernised(body))
        if (styles := root.find("styles")) is not None:
            parts["word/styles.xml"] = _xml(styles)
    with ZipFile(output := BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name.lstrip("/"), xml)
    return output.getvalue()


def _xml(element: Element) -> str:
    element.set("xmlns:r", "officeDocument/relationships")
    return tostring(element, encoding="unicode")


def _modernised(body: Element) -> Element:
    """Word 2003 kept notes in the text, and stored each automatic number as it was shown."""
    for element in list(body.iter()):
        element.tag = {"vmerge": "vMerge", "hmerge": "hMerge"}.get(element.tag, element.tag)
        if element.tag == "p" and (label := element.find("pPr/listPr/t")) is not None:
            element.insert(0, _text(f"{label.get('val', '')} "))
        elif element.tag in ("footnote", "endnote"):
            element[:] = [_text(" ("), *element, _text(")")]
        elif element.tag == "annotation" and element.get("type") in ("Word.Deletion", "Word.Comment"):
            element.clear()
    return body


def _text(text: str) -> Element:
    run = Element("r")
    SubElement(run, "t").text = text
    return run
