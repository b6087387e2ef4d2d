"""Finds the text that a reader of the page cannot see.

Text is hidden in many ways: by its colour, a shape over it, a clipping path, a layer that is switched off. Cheap tests
pick the text that might be, and the page is then rendered with and without that text to see whether it shows.
"""

import ctypes

import numpy as np
import pypdfium2
from pypdfium2 import raw

from yizhan.core.frozen import frozen
from yizhan.documents.pdf.characters import Characters
from yizhan.documents.pdf.drawing import Drawing, is_clipped, is_in_layer
from yizhan.documents.pdf.geometry import batches, centres_within, overlaps, transformed
from yizhan.documents.pdf.native import Floats, Integers, Mask, address, function, outputs

_SMALLEST_SIZE = 1.2
_FAINT = 16
"""A difference in colour, out of 255, that the eye misses."""
_CLOSE = 48
_SCALE, _MOST_PIXELS = 2.0, 4_000_000
_MOST_RENDERS = 4


@frozen
class Visibility:
    page: pypdfium2.PdfPage
    text: pypdfium2.PdfTextPage
    drawing: Drawing
    page_box: Floats
    covers: Floats
    """Annotations that may be opaque."""

    def hidden(self, characters: Characters) -> Mask:
        owners, owner_of = np.unique(characters.owners, return_inverse=True)
        handles = self.drawing.handles[owners].tolist()

        def throughout(chosen: Mask) -> Mask:
            """Text that is only cut short by an edge is kept whole: half of a number would be a wrong one."""
            whole: Mask = (np.bincount(owner_of, ~chosen) == 0)[owner_of]
            return whole

        lost = throughout(~centres_within(characters.boxes, self.page_box[None]))
        lost |= characters.sizes < min(_SMALLEST_SIZE, 0.3 * characters.sizes.mean())
        colours = outputs("FPDFPageObj_GetFillColor", handles, np.uint32, 4)
        unpainted = characters.unpainted | (colours[:, 3] == 0)[owner_of]
        doubtful = unpainted | self._may_be_hidden(owners, colours)[owner_of]
        suspect = (doubtful | is_clipped(handles)[owner_of]) & ~lost
        if suspect.any():
            suspect &= ~self._text_layer(characters, unpainted)
        if suspect.any():
            unseen = np.zeros_like(lost)
            unseen[suspect] = self._unseen(
                characters[suspect], colours[owner_of[suspect], :3], unpainted[suspect], owners
            )
            lost |= np.where(doubtful, unseen, throughout(unseen))
        return lost

    def _may_be_hidden(self, owners: Integers, colours: Floats) -> Mask:
        drawing, handles = self.drawing, self.drawing.handles[owners].tolist()
        suspect: Mask = (colours[:, :3].min(1) > 255 - _CLOSE) | (colours[:, 3] < _CLOSE)
        suspect |= drawing.veiled[owners] | is_in_layer(handles)
        boxes = drawing.boxes[owners]
        suspect |= overlaps(boxes, self.covers).any(1)
        fills = np.flatnonzero(drawing.filled & (drawing.boxes[:, 2:] - drawing.boxes[:, :2] > 3).all(1))
        if len(fills):
            behind = outputs("FPDFPageObj_GetFillColor", drawing.handles[fills].tolist(), np.uint32, 4)[:, :3]
            is_path = drawing.kinds[fills] == raw.FPDF_PAGEOBJ_PATH
            for batch in batches(len(owners), len(fills)):
                texts, shapes = np.nonzero(overlaps(boxes[batch], drawing.boxes[fills]))
                texts += batch.start
                alike = is_path[shapes] & (np.abs(colours[texts, :3] - behind[shapes]).max(1) < _CLOSE)
                suspect[texts[alike | (fills[shapes] > owners[texts])]] = True
        return suspect

    def _text_layer(self, characters: Characters, unpainted: Mask) -> Mask:
        """A searchable scan has its words in invisible type over the picture, or in ordinary type under it."""
        layer = np.zeros(len(characters), bool)
        pictures = np.flatnonzero(self.drawing.kinds == raw.FPDF_PAGEOBJ_IMAGE)
        if pictured_share(self.drawing.pictures, self.page_box) > 0.5:
            boxes = self.drawing.boxes[pictures]
            largest = pictures[np.prod(boxes[:, 2:] - boxes[:, :2], axis=1).argmax()]
            layer = centres_within(characters.boxes, boxes) & (unpainted | (characters.owners < largest))
        return layer if layer.mean() > 0.7 else np.zeros_like(layer)

    def _unseen(self, characters: Characters, colours: Floats, unpainted: Mask, read: Integers) -> Mask:
        """`read` has the owners of all the page's characters."""
        boxes = outputs("FPDFText_GetCharBox", characters.indexes.tolist(), np.float64, 4, of=address(self.text.raw))
        camera = _Camera(self.page, self.page_box, boxes[:, [0, 2, 1, 3]])
        owners, owner_of = np.unique(characters.owners, return_inverse=True)
        every = self.drawing.handles[self.drawing.kinds == raw.FPDF_PAGEOBJ_TEXT]
        _show(every, False)
        background = camera.render()
        # PDFium gives text that is drawn twice only once, and it may be the other copy that shows.
        _show(np.setdiff1d(every, self.drawing.handles[read]), True)
        unseen = np.ones(len(characters), bool)
        depths = _depths(camera.pixels(self.drawing.boxes[owners]), background.shape[:2])
        for depth in np.unique(depths[owner_of][~characters.unpainted]):
            _show(self.drawing.handles[owners[depths == depth]], True)
            changed = _difference(camera.render(), background) > _FAINT
            _show(self.drawing.handles[owners[depths == depth]], False)
            unseen &= (depths[owner_of] != depth) | (camera.shares(changed) < 0.04)
        _show(every, True)
        if unpainted.any():
            # Invisible type over a picture or outline of the same words is how they are made searchable.
            inked = camera.shares(_difference(background, np.roll(background, 1, axis=1)) > _CLOSE) > 0.04
            unseen &= ~(unpainted & (np.bincount(owner_of, inked) > 0.6 * np.bincount(owner_of))[owner_of])
        for index in np.flatnonzero(unseen & ~unpainted).tolist():
            # Without the font on this machine nothing is drawn, so only the colours can tell.
            if not _has_glyph(int(self.drawing.handles[characters.owners[index]]), int(characters.codes[index])):
                left, top, right, bottom = camera.windows[index]
                behind = background[(top + bottom) // 2, (left + right) // 2]
                unseen[index] = np.abs(behind - colours[index]).max() <= _FAINT
        return unseen


def pictured_share(pictures: Floats, page_box: Floats) -> float:
    sizes = np.minimum(pictures[:, 2:], page_box[2:]) - np.maximum(pictures[:, :2], page_box[:2])
    return float(np.prod(sizes.clip(0), axis=1).sum() / np.prod(page_box[2:] - page_box[:2]))


class _Camera:
    """Renders the part of the page that holds some boxes, and looks at the middle of each."""

    def __init__(self, page: pypdfium2.PdfPage, page_box: Floats, boxes: Floats) -> None:
        self._page = page
        low, high = np.clip([boxes[:, :2].min(0), boxes[:, 2:].max(0)], page_box[:2], page_box[2:])
        extent = high - low + 4
        scale = min(_SCALE, float(_MOST_PIXELS / np.prod(extent)) ** 0.5, 20_000 / float(extent.max()))
        self._size = np.ceil(extent * scale).astype(int)
        offset = np.round(np.array([page_box[0] - low[0] + 2, high[1] + 2 - page_box[3]]) * scale)
        self._placing = raw.FS_MATRIX(scale, 0, 0, scale, *offset)
        self._matrix = np.array([scale, 0, 0, -scale, offset[0] - page_box[0] * scale, offset[1] + page_box[3] * scale])
        # A letter whose tail peeps out from under a box is still covered.
        self.windows = self.pixels(boxes)

    def pixels(self, boxes: Floats) -> Integers:
        placed = transformed(boxes, self._matrix)
        middle, reach = (
            (placed[:, :2] + placed[:, 2:]) / 2,
            np.maximum((placed[:, 2:] - placed[:, :2]) * [0.45, 0.3], 1),
        )
        low = np.clip(np.floor(middle - reach), 0, self._size - 1)
        return np.hstack([low, np.clip(np.ceil(middle + reach), low + 1, self._size)]).astype(np.int64)

    def render(self) -> Integers:
        width, height = self._size.tolist()
        bitmap = pypdfium2.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGRx)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        clip = raw.FS_RECTF(0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self._page, self._placing, clip, raw.FPDF_ANNOT)
        picture: Integers = bitmap.to_numpy()[:, :, 2::-1].astype(np.int16)
        bitmap.close()
        return picture

    def shares(self, marked: Mask) -> Floats:
        """How much of each box is marked."""
        shares: Floats = np.array(
            [np.count_nonzero(marked[top:bottom, left:right]) for left, top, right, bottom in self.windows.tolist()]
        ) / np.prod(self.windows[:, 2:] - self.windows[:, :2], axis=1)
        return shares


def _difference(first: Integers, second: Integers) -> Integers:
    channels = np.abs(first - second)
    largest: Integers = np.maximum(np.maximum(channels[..., 0], channels[..., 1]), channels[..., 2])
    return largest


def _show(handles: Integers, shown: bool) -> None:
    list(map(function("FPDFPageObj_SetIsActive"), handles.tolist(), [shown] * len(handles)))


def _depths(windows: Integers, shape: tuple[int, ...]) -> Integers:
    """Objects that lie on one another are rendered apart, or a correction would make the text under it seem to show."""
    taken = np.zeros(shape, np.uint8)
    depths = []
    for left, top, right, bottom in windows.tolist():
        window = taken[top:bottom, left:right]
        used = int(np.bitwise_or.reduce(window, axis=None))
        depths.append(next((depth for depth in range(_MOST_RENDERS) if not used >> depth & 1), 0))
        window |= 1 << depths[-1]
    return np.array(depths)


def _has_glyph(text_object: int, code: int) -> bool:
    font = function("FPDFTextObj_GetFont")(text_object)
    return bool(
        function("FPDFFont_GetIsEmbedded")(font) or function("FPDFFont_GetGlyphPath")(font, code, ctypes.c_float(10))
    )
