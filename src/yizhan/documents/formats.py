"""Hands a file to the reader of its format."""

from importlib import import_module

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase, sentences
from yizhan.documents.containers import check_container
from yizhan.documents.detection import CONVERTED, check_supported, format_of
from yizhan.documents.flat_word import zipped
from yizhan.documents.limits import ReadLimits
from yizhan.documents.names import suffix_of
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.package import Package
from yizhan.documents.passage import Passage


def checked_format(name: str, data: bytes, limits: ReadLimits) -> str:
    check_supported(suffix_of(name))
    if not data:
        raise Problem("The file is empty.", next_step="Check that it was saved in full, or remove it.")
    check_container(data, limits)
    return format_of(suffix_of(name), data)


def passages_of(name: str, data: bytes, limits: ReadLimits, outline: Outline | None = None) -> tuple[Passage, ...]:
    """Give an `outline` to learn what was left out."""
    outline = outline or Outline(limits)
    _read(name, data, outline)
    if passages := outline.passages():
        return passages
    left_out = (
        Phrase("Left out: {what:phrase}: {extent}.", what=Phrase(each.what), extent=each.extent)
        for each in outline.omissions()
    )
    raise Problem(
        sentences(Phrase("The file has no text in it."), *left_out),
        next_step="If its words are in pictures, save it as PDF.",
    )


def read_embedded(package: Package, part: str, outline: Outline) -> None:
    """A whole file that a document shows as part of itself."""
    try:
        _read(part, package.read(part), outline)
    except Problem:
        outline.leave_out(LeftOut.OBJECTS)


def _read(name: str, data: bytes, outline: Outline) -> None:
    found = checked_format(name, data, outline.limits)
    if found in CONVERTED:
        from yizhan.documents.libreoffice import converted

        suffix = CONVERTED[found]
        _read(f"converted{suffix}", converted(data, suffix, outline.limits), outline)
    elif found == "flat word":
        _read("package.docx", zipped(data), outline)
    elif found == "archive":
        raise Problem("It is a zip.", next_step="Unpack it first.")
    else:
        # Each format's libraries are imported only once such a file turns up.
        import_module(f"yizhan.documents.{found}").read(data, outline)
