"""What lies over a page: the values of its form, typed notes, strike-outs and shapes."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

from yizhan.documents.runs import tick_box

Box = tuple[float, float, float, float]

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_COVERING = (raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_INK)
_COVERING_WITH_TEXT = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_PASSWORD_FIELD = 1 << 13
TICKED, UNTICKED = tick_box(True), tick_box(False)


@dataclass
class Annotations:
    values: list[tuple[str, Box]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    redacted: list[Box] = field(default_factory=list)
    covers: list[Box] = field(default_factory=list)
    comments: int = 0
    attachments: int = 0
    hidden: int = 0


def read_annotations(page: pypdfium2.PdfPage, form: Any) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            if (kind := raw.FPDFAnnot_GetSubtype(annotation)) not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                _add(found, annotation, kind, form)
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, kind: int, form: Any) -> None:
    note = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    value = _value(annotation, form) if kind == raw.FPDF_ANNOT_WIDGET else note * (kind == raw.FPDF_ANNOT_FREETEXT)
    if raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN:
        found.hidden += value not in ("", UNTICKED)
        return
    if value:
        found.values.append((value, _box(annotation)))
    elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
        found.attachments += 1
    elif note:
        found.comments += 1
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        found.struck += _marked(annotation)
    elif kind == raw.FPDF_ANNOT_REDACT:
        found.redacted += _marked(annotation)
    elif kind in (*_COVERING, *_COVERING_WITH_TEXT, raw.FPDF_ANNOT_HIGHLIGHT):
        found.covers.append(_box(annotation))


def _value(widget: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
        return TICKED if (state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)) else UNTICKED
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        # The field's value may be a code for the option that is shown.
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    elif kind < 0:
        # Merging files often keeps the fields and loses the form that lists them.
        is_text = _string(raw.FPDFAnnot_GetStringValue, widget, b"FT") in ("Tx", "Ch")
        return _string(raw.FPDFAnnot_GetStringValue, widget, b"V") if is_text else ""
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FIELD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = (ctypes.c_ushort * (getter(*arguments, None, 0) // 2 + 1))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").replace("\0", "").split())


def _box(annotation: Any) -> Box:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return _around((box.left, box.right), (box.bottom, box.top))


def _marked(annotation: Any) -> list[Box]:
    """A box for each line of the text that is marked."""
    boxes, quad = [], raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        boxes.append(_around((quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)))
    return boxes or [_box(annotation)]


def _around(xs: tuple[float, ...], ys: tuple[float, ...]) -> Box:
    return min(xs), min(ys), max(xs), max(ys)
