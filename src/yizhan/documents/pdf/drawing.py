"""What a page draws: its objects in order, and the rules, boxes and pictures among them."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2
from pypdfium2 import raw

from yizhan.core.frozen import frozen
from yizhan.documents.pdf.geometry import IDENTITY, combined, transformed
from yizhan.documents.pdf.native import Floats, Integers, Mask, address, function, outputs, results

_THICKEST_RULE = 3.5
_MOST_SEGMENTS = 20_000
"""A page with more is a map or a diagram, and its remaining paths are not searched for rules."""


@frozen
class Drawing:
    """Each array but `rules` has a row for each object, in the order drawn."""

    handles: Integers
    kinds: Integers
    boxes: Floats
    veiled: Mask
    """It is in a group that is faint or clipped, or that may be in a layer."""
    filled: Mask
    rules: Floats
    """Level and upright lines, as boxes with no thickness."""

    @property
    def pictures(self) -> Floats:
        found: Floats = self.boxes[self.kinds == raw.FPDF_PAGEOBJ_IMAGE]
        return found

    @property
    def panels(self) -> Floats:
        """Shapes that are large enough to hold a few lines of text."""
        large = (self.boxes[:, 2:] - self.boxes[:, :2] > 30).all(1)
        found: Floats = self.boxes[large & (self.kinds == raw.FPDF_PAGEOBJ_PATH)]
        return found


class _Run(NamedTuple):
    handles: Integers
    kinds: Integers
    matrix: Floats
    veiled: bool


def read_drawing(page: pypdfium2.PdfPage, *, has_layers: bool) -> Drawing:
    handles = results("FPDFPage_GetObject", range(raw.FPDFPage_CountObjects(page)), of=address(page.raw))
    runs = list(_runs(handles, IDENTITY, False, has_layers))
    boxes, filled, rules = [], [], [np.zeros((0, 4))]
    paths = _PathReader()
    for run, kinds, matrix, _ in runs:
        bounds = outputs("FPDFPageObj_GetBounds", run.tolist(), np.float32, 4)
        boxes.append(bounds if matrix is IDENTITY else transformed(bounds, matrix))
        filled.append((kinds == raw.FPDF_PAGEOBJ_IMAGE) | (kinds == raw.FPDF_PAGEOBJ_SHADING))
        if (is_path := kinds == raw.FPDF_PAGEOBJ_PATH).any():
            modes = outputs("FPDFPath_GetDrawMode", run[is_path].tolist(), np.int32, 2) > 0
            # A thick stroke covers text as well as a fill does.
            thick = outputs("FPDFPageObj_GetStrokeWidth", run[is_path].tolist(), np.float32, 1)[:, 0] > _THICKEST_RULE
            filled[-1][is_path] = modes[:, 0] | (modes[:, 1] & thick)
            rules.append(paths.rules(run[is_path], boxes[-1][is_path], modes, matrix))
    return Drawing(
        np.concatenate([run.handles for run in runs]),
        np.concatenate([run.kinds for run in runs]),
        np.concatenate(boxes),
        np.concatenate([np.full(len(run.handles), run.veiled) for run in runs]),
        np.concatenate(filled),
        np.concatenate(rules),
    )


def _runs(handles: Integers, matrix: Floats, veiled: bool, has_layers: bool) -> Iterator[_Run]:
    """A form object is a group of others, which take its place."""
    kinds = results("FPDFPageObj_GetType", handles.tolist())
    start = 0
    for index in np.flatnonzero(kinds == raw.FPDF_PAGEOBJ_FORM).tolist():
        if index > start:
            yield _Run(handles[start:index], kinds[start:index], matrix, veiled)
        form, start = int(handles[index]), index + 1
        members = results("FPDFFormObj_GetObject", range(function("FPDFFormObj_CountObjects")(form)), of=form)
        own = outputs("FPDFPageObj_GetMatrix", [form], np.float32, 6)[0]
        is_faint = outputs("FPDFPageObj_GetFillColor", [form], np.uint32, 4)[0, 3] < 128
        hides = has_layers or is_faint or is_clipped([form])[0] or is_in_layer([form])[0]
        yield from _runs(members, combined(own, matrix), veiled or bool(hides), has_layers)
    yield _Run(handles[start:], kinds[start:], matrix, veiled)


def is_clipped(handles: list[int]) -> Mask:
    """PDFium discards a clipping rectangle that holds the whole object, so few objects are."""
    return results("FPDFClipPath_CountPaths", results("FPDFPageObj_GetClipPath", handles).tolist()) > 0


def is_in_layer(handles: list[int]) -> Mask:
    counts = results("FPDFPageObj_CountMarks", handles)
    found = np.zeros(len(handles), bool)
    for depth in range(counts.max(initial=0)):
        marked = np.flatnonzero(counts > depth)
        marks = [function("FPDFPageObj_GetMark")(handles[index], depth) for index in marked.tolist()]
        layers = [mark for mark in set(marks) if _mark_name(mark) == "OC"]
        found[marked] |= np.isin(marks, layers)
    return found


def _mark_name(mark: int) -> str:
    buffer, length = ctypes.create_string_buffer(16), ctypes.c_ulong()
    function("FPDFPageObjMark_GetName")(mark, buffer, len(buffer), ctypes.addressof(length))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


class _PathReader:
    def __init__(self) -> None:
        self._budget = _MOST_SEGMENTS

    def rules(self, handles: Integers, boxes: Floats, modes: Mask, matrix: Floats) -> Floats:
        """`modes` says whether each path is filled, and whether it is stroked."""
        is_thin = (boxes[:, 2:] - boxes[:, :2]).min(1) <= _THICKEST_RULE
        counts = results("FPDFPath_CountSegments", handles.tolist())
        whole = is_thin & (counts <= 5) & modes.any(1)
        found = [boxes[whole]]
        for index in np.flatnonzero(~whole & (modes[:, 1] | (modes[:, 0] & (counts > 5)))).tolist():
            if counts[index] <= self._budget:
                self._budget -= counts[index]
                if parts := _parts(int(handles[index]), int(counts[index]), stroked=modes[index, 1]):
                    own = outputs("FPDFPageObj_GetMatrix", [int(handles[index])], np.float32, 6)[0]
                    found.append(transformed(np.array(parts), combined(own, matrix)))
        every = np.concatenate(found)
        sizes = every[:, 2:] - every[:, :2]
        every = every[(sizes.min(1) <= _THICKEST_RULE) & (sizes.max(1) > np.maximum(2, 2 * sizes.min(1)))]
        is_level = every[:, 2] - every[:, 0] > every[:, 3] - every[:, 1]
        return np.where(
            is_level[:, None] == [False, True, False, True], np.tile((every[:, :2] + every[:, 2:]) / 2, 2), every
        )


def _parts(path: int, count: int, *, stroked: bool) -> list[tuple[float, ...]]:
    """The box of each straight side of a stroked path, or of each straight-sided figure of a filled one."""
    x, y = ctypes.c_float(), ctypes.c_float()
    figures: list[list[tuple[float, float, bool]]] = [[]]
    for segment in map(function("FPDFPath_GetPathSegment"), [path] * count, range(count)):
        function("FPDFPathSegment_GetPoint")(segment, ctypes.addressof(x), ctypes.addressof(y))
        kind = function("FPDFPathSegment_GetType")(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO:
            figures.append([])
        figures[-1].append((x.value, y.value, kind != raw.FPDF_SEGMENT_BEZIERTO))
    if stroked:
        return [(*start[:2], *end[:2]) for figure in figures for start, end in pairwise(figure) if end[2]]
    corners = (zip(*figure, strict=True) for figure in figures if 3 < len(figure) < 7)
    return [(min(xs), min(ys), max(xs), max(ys)) for xs, ys, straight in corners if all(straight)]
