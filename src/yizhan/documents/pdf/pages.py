"""Reads one page of a PDF into spans and ruled tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw

from yizhan.documents.omissions import LeftOut
from yizhan.documents.page import Page, Span
from yizhan.documents.page_tables import ruled_table
from yizhan.documents.pdf.annotations import read_annotations
from yizhan.documents.pdf.characters import Characters, is_ideographic, read_characters
from yizhan.documents.pdf.drawing import read_drawing
from yizhan.documents.pdf.fields import add_values
from yizhan.documents.pdf.geometry import View, centres_within
from yizhan.documents.pdf.grids import Lattice, find_lattices, joined_rules
from yizhan.documents.pdf.native import Floats, Integers, Mask, address, outputs
from yizhan.documents.pdf.right_to_left import reads_leftwards
from yizhan.documents.pdf.spans import Placed, join_characters, struck_by
from yizhan.documents.pdf.visibility import Visibility, pictured_share

_STAMP = 50
"""A scan may carry this many characters of real text, such as a stamp."""
_ICON_SHARE = 0.02


class PageReader:
    def __init__(self, page: pypdfium2.PdfPage, number: int, form: Any, *, has_layers: bool) -> None:
        self.left_out: Counter[LeftOut] = Counter()
        self.number = number
        # The text's own direction says which way is up. The page's rotation only upsets PDFium's order of lines.
        self._rotation = page.get_rotation()
        page.set_rotation(0)
        self._box = np.array(page.get_bbox())
        if not (self._box[2:] > self._box[:2]).all():
            raise pypdfium2.PdfiumError("The page has no area.")
        self._text = page.get_textpage()
        self._drawing = read_drawing(page, has_layers=has_layers)
        self._annotations = read_annotations(page, form)
        self._characters = read_characters(self._text, self._drawing)
        if (leaders := _is_leader(self._characters.codes)).any():
            self._characters = self._characters[~leaders]
        if len(self._characters):
            covers = _boxes(self._annotations.covers)
            hidden = Visibility(page, self._text, self._drawing, self._box, covers).hidden(self._characters)
            self._leave_out(LeftOut.HIDDEN_TEXT, hidden | self._within(self._annotations.redacted))
            self._leave_out(LeftOut.STRUCK_TEXT, self._within(self._annotations.struck))
        page.set_rotation(self._rotation)
        self.left_out[LeftOut.HIDDEN_TEXT] += self._annotations.hidden
        self.left_out[LeftOut.COMMENTS] += self._annotations.comments
        self.left_out[LeftOut.OBJECTS] += self._annotations.attachments
        self._garbled = _is_garbled(self._characters)
        if self._garbled:
            self._characters = self._characters[~self._characters.unmapped]
        self.characters = len(self._characters)
        self.needs_ocr = self._is_scan()

    def _is_scan(self) -> bool:
        if self._garbled:
            return True
        if len(self._characters) or self._annotations.values:
            return len(self._characters) < _STAMP and pictured_share(self._drawing.pictures, self._box) > 0.5
        # Text may have been turned into outlines.
        return bool(len(self._drawing.pictures) or (self._drawing.kinds == raw.FPDF_PAGEOBJ_PATH).sum() > 50)

    @property
    def pictures(self) -> int:
        """Without icons, and without the pictures that lie behind text."""
        if not len(pictures := self._drawing.pictures):
            return 0
        large = np.prod(pictures[:, 2:] - pictures[:, :2], axis=1) > _ICON_SHARE * np.prod(
            self._box[2:] - self._box[:2]
        )
        behind = (centres_within(self._characters.boxes, box[None]).sum() >= _STAMP for box in pictures[large])
        return int(large.sum() - sum(behind))

    def read(self) -> Iterator[Page]:
        """A page for each direction of text, the commonest first."""
        self._characters = _with_even_sizes(_with_vertical_writing(self._characters))
        if (slanted := self._characters.angles % 90 != 0).any() and not slanted.all():
            self._leave_out(LeftOut.WATERMARKS, slanted & self._is_watermark())
        counts = np.bincount(self._characters.angles, minlength=360)
        angles = sorted(np.flatnonzero(counts).tolist(), key=lambda angle: -counts[angle]) or [self._rotation]
        unread = np.ones(len(self._characters), bool)
        for angle in angles:
            page = self._view(angle, unread, is_main=angle == angles[0])
            if page.spans or page.tables or not page.aside:
                yield page

    def _within(self, areas: list[Any]) -> Mask:
        return centres_within(self._characters.boxes, _boxes(areas))

    def _leave_out(self, what: LeftOut, chosen: Mask) -> None:
        if chosen.any():
            self.left_out[what] += _count_runs(chosen)
            self._characters = self._characters[~chosen]

    def _is_watermark(self) -> Mask:
        characters = self._characters
        handles = self._drawing.handles[characters.owners].tolist()
        colours = outputs("FPDFPageObj_GetFillColor", handles, np.uint32, 4)
        usual = np.median(characters.sizes[characters.angles % 90 == 0])
        pale: Mask = (colours[:, :3].min(1) > 110) | (colours[:, 3] < 200) | (characters.sizes > 1.5 * usual)
        return pale

    def _view(self, angle: int, unread: Mask, *, is_main: bool) -> Page:
        view, characters = View.of(self._box, angle), self._characters
        page = Page(f"p. {self.number}", view.width, view.height, [], number=self.number, aside=not is_main)
        own = unread & (characters.angles == angle)
        lattices: list[Lattice] = []
        cells = np.full(len(characters), -1)
        if len(self._drawing.rules) and angle % 90 == 0:
            level, upright = joined_rules(view.boxes(self._drawing.rules))
            page.rules = level.tolist()
            lattices = _claim_cells(find_lattices(level, upright), view.boxes(characters.boxes), own, unread, cells)
        if is_main:
            page.panels = view.boxes(self._drawing.panels).tolist()
        in_cell: dict[int, list[Span]] = defaultdict(list)
        # A table's text is all read with it, even a column header that is set sideways.
        chosen = own | (cells >= 0)
        for direction in np.unique(characters.angles[chosen]).tolist():
            for cell, span in self._spans(chosen & (characters.angles == direction), direction, cells):
                if direction != angle:
                    span.left, _, span.right, span.y = view.boxes(characters.boxes[cells == cell])[0].tolist()
                in_cell[cell].append(span)
        unread &= ~chosen
        if is_main and self._annotations.values:
            texts, boxes = zip(*self._annotations.values, strict=True)
            add_values(texts, view.boxes(_boxes(boxes)), in_cell, lattices)
        page.spans = in_cell.pop(-1, [])
        for lattice in lattices:
            if table := ruled_table(lattice.cells.tolist(), lattice.xs.tolist(), in_cell):
                page.tables.append(table)
            else:
                page.spans += [span for cell in np.unique(lattice.cells).tolist() for span in in_cell.pop(cell, [])]
        return page.mirrored() if reads_leftwards("".join(s.text for s in _every_span(page, in_cell))) else page

    def _spans(self, chosen: Mask, angle: int, cells: Integers) -> Iterator[tuple[int, Span]]:
        order = np.flatnonzero(chosen)
        if angle:
            # PDFium sorts each line as if the text were upright.
            order = order[np.argsort(self._characters.owners[order], kind="stable")]
        view = View.of(self._box, angle)
        placed = _place(self._characters if not angle and chosen.all() else self._characters[order], view)
        rules = view.boxes(self._drawing.rules)
        rules = rules[rules[:, 3] - rules[:, 1] < 0.01]
        dropped = _is_overprint(placed)
        if len(rules) and (struck := struck_by(rules, placed)).any():
            self.left_out[LeftOut.STRUCK_TEXT] += _count_runs(struck)
            dropped |= struck
        if dropped.any():
            placed, order = placed[~dropped], order[~dropped]
        if len(order):
            yield from join_characters(placed, cells[order], rules, address(self._text.raw))


def _every_span(page: Page, in_cell: dict[int, list[Span]]) -> Iterator[Span]:
    yield from page.spans
    for spans in in_cell.values():
        yield from spans


def _boxes(boxes: Any) -> Floats:
    return np.nan_to_num(np.array(boxes, np.float64).reshape(-1, 4), posinf=0, neginf=0) if boxes else np.zeros((0, 4))


def _count_runs(chosen: Mask) -> int:
    return int(chosen[0] + (chosen[1:] & ~chosen[:-1]).sum())


def _is_garbled(characters: Characters) -> bool:
    """Without a map, PDFium gives a character's number in its font. In old files that is its ASCII code."""
    codes = characters.codes[characters.unmapped]
    return 3 * len(codes) > len(characters) and bool(np.isin(codes, list(b"aeiou")).mean() < 0.2)


def _with_even_sizes(characters: Characters) -> Characters:
    """A text layer sizes each word to fit its picture, which would be taken for headings and note marks."""
    if not characters.unpainted.any():
        return characters
    usual = np.median(characters.sizes[characters.unpainted])
    noisy = characters.unpainted & (characters.sizes < 1.6 * usual)
    return replace(characters, sizes=np.where(noisy, usual, characters.sizes))


def _with_vertical_writing(characters: Characters) -> Characters:
    """Chinese and Japanese set in columns read like a page that is turned, though each character is upright."""
    wide = is_ideographic(characters.codes) & (characters.angles == 0)
    if wide.sum() < 10:
        return characters
    centres = (characters.boxes[:, :2] + characters.boxes[:, 2:]) / 2
    across, down = (-np.diff(centres, axis=0) / characters.sizes[1:, None]).T
    stacked = wide[1:] & (np.abs(across) < 0.6) & (down > 0.3) & (down < 1.8)
    if stacked.sum() < 0.6 * len(characters):
        return characters
    turned = np.isin(characters.owners, [characters.owners[1:][stacked], characters.owners[:-1][stacked]])
    origins = np.where(turned[:, None], centres - 0.35 * characters.sizes[:, None], characters.origins)
    return replace(characters, angles=np.where(turned, 270, characters.angles), origins=origins)


def _claim_cells(lattices: list[Lattice], boxes: Floats, own: Mask, unread: Mask, cells: Integers) -> list[Lattice]:
    """The lattices whose text mostly runs this way, with their cells numbered apart. Fills in `cells`."""
    x, y = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    claimed, first = [], 0
    for found in lattices:
        lattice = replace(found, cells=found.cells + first)
        at = lattice.cells_at(x, y)
        inside = unread & (at >= 0) & (cells < 0)
        if 2 * (inside & own).sum() > inside.sum() and len(np.unique(at[inside])) > 1:
            cells[inside] = at[inside]
            claimed.append(lattice)
            first += lattice.cells.size
    return claimed


def _place(characters: Characters, view: View) -> Placed:
    a, b, c, d, e, f = view.matrix
    boxes = characters.boxes
    centres = (a * (boxes[:, 0] + boxes[:, 2]) + c * (boxes[:, 1] + boxes[:, 3])) / 2 + e
    reach = (abs(a) * (boxes[:, 2] - boxes[:, 0]) + abs(c) * (boxes[:, 3] - boxes[:, 1])) / 2
    baseline = b * characters.origins[:, 0] + d * characters.origins[:, 1] + f
    return Placed(characters, centres - reach, centres + reach, baseline)


def _is_leader(codes: Integers) -> Mask:
    """The row of dots that leads the eye from a name to its figure."""
    dots = (codes == ord(".")) | (codes == ord("·")) | (codes == ord("…"))
    runs = np.cumsum(~dots)
    leaders: Mask = dots & (np.bincount(runs, dots)[runs] > 4)
    return leaders


def _is_overprint(placed: Placed) -> Mask:
    """Fonts with no bold face are made bold by drawing each character again."""
    characters = placed.characters
    shift = np.abs(np.diff(placed.left)) + np.abs(np.diff(placed.baseline))
    again = (np.diff(characters.codes) == 0) & (np.diff(characters.owners) != 0) & (shift < 0.1 * characters.sizes[1:])
    return np.append(False, again)
