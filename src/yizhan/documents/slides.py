"""PowerPoint presentations, with their speaker's notes."""

from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element

from yizhan.documents.drawings import Drawings, is_hidden
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package
from yizhan.documents.prose import add_margins
from yizhan.documents.reading_order import Box, in_reading_order
from yizhan.documents.xml_tree import attribute, integer, outermost

_SHAPES = ("sp", "pic", "grpSp", "graphicFrame")
_TITLES = ("title", "ctrTitle")


def read(data: bytes, outline: Outline) -> None:
    package = Package(data)
    root = package.xml(package.main)
    deck = _Deck(package, outline, root)
    for number, entry in enumerate(root.findall("sldIdLst/sldId"), 1):
        outline.close_headings(1)
        deck.add_slide(package.target(package.main, entry.get("r:id")), f"slide {number}")
    outline.close_headings(1)
    add_margins(outline, deck.footers, "footer")


class _Deck:
    def __init__(self, package: Package, outline: Outline, root: Element) -> None:
        self._package, self._outline = package, outline
        self._size = [integer(attribute(root, "sldSz", name)) for name in ("cx", "cy")]
        self._template = cache(package.optional_xml)
        self.footers: list[str] = []

    def add_slide(self, part: str, where: str) -> None:
        package, outline = self._package, self._outline
        slide = package.optional_xml(part)
        if not slide.tag or slide.get("show") in ("0", "false"):
            outline.leave_out(LeftOut.HIDDEN_SLIDES if slide.tag else LeftOut.DAMAGED_PARTS, where)
            return
        drawings = Drawings(package, part, outline, where)
        shapes = list(self._in_order(slide, part, where))
        title = next((shape for shape in shapes if _role(shape) in _TITLES and not is_hidden(shape)), None)
        if title is not None:
            outline.heading(1, drawings.text(title), where)
        for shape in shapes:
            if _role(shape) == "ftr" and not is_hidden(shape):
                self.footers.append(drawings.text(shape))
            elif shape is not title and _role(shape) not in ("sldNum", "dt"):
                drawings.add(shape)
        notes = package.related(part, "notesSlide")
        for shape in package.optional_xml(notes).iter("sp"):
            if _role(shape) == "body":
                Drawings(package, notes, outline, f"{where}, notes").add(shape)
        outline.leave_out(LeftOut.COMMENTS, where, len(package.optional_xml(package.related(part, "comments"))))

    def _in_order(self, group: Element, part: str, where: str) -> Iterator[Element]:
        boxes = []
        for shape in outermost(group, *_SHAPES):
            box = self._box(shape, part)
            if shape.tag == "pic":
                yield shape
            elif shape.tag == "sp" and not any(text.text for text in shape.iter("t")):
                continue
            elif group.tag != "grpSp" and self._is_off_slide(box):
                self._outline.leave_out(LeftOut.HIDDEN_TEXT, where)
            else:
                boxes.append(box)
        for shape in in_reading_order(boxes):
            yield from self._in_order(shape, part, where) if shape.tag == "grpSp" and not is_hidden(shape) else [shape]

    def _is_off_slide(self, box: Box[Element]) -> bool:
        width, height = self._size
        beyond = box.left >= width or box.top >= height or box.left + box.width < 0 or box.top + box.height < 0
        return beyond and width > 0 < height

    def _box(self, shape: Element, part: str) -> Box[Element]:
        frame = next((frame for each in self._lineage(shape, part) for frame in _frames(each)), None)
        left, top, width, height = (
            integer(attribute(frame, path, name))
            for path, name in (("off", "x"), ("off", "y"), ("ext", "cx"), ("ext", "cy"))
        )
        return Box(left, top, width, height, shape)

    def _lineage(self, shape: Element, part: str) -> Iterator[Element]:
        """A placeholder that was never moved stands where its layout or the master has it."""
        yield shape
        if (role := _role(shape)) is None:
            return
        layout = self._package.related(part, "slideLayout")
        index = attribute(shape, "*/nvPr/ph", "idx")
        yield from (each for each in self._template(layout).iter("sp") if attribute(each, "*/nvPr/ph", "idx") == index)
        master = self._template(self._package.related(layout, "slideMaster"))
        yield from (each for each in master.iter("sp") if _role(each) == ("title" if role in _TITLES else "body"))


def _frames(shape: Element) -> list[Element]:
    return shape.findall("xfrm") or shape.findall("spPr/xfrm") or shape.findall("grpSpPr/xfrm")


def _role(shape: Element) -> str | None:
    return attribute(shape, "nvSpPr/nvPr/ph", "type")
