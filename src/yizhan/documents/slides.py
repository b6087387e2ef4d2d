"""PowerPoint presentations, with their speaker's notes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from yizhan.documents.outline import Outline
from yizhan.documents.tables import Grid, add_table, cell, place

_FURNITURE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)


def read(data: bytes, outline: Outline) -> None:
    for number, slide in enumerate(Presentation(BytesIO(data)).slides, 1):
        _add_slide(slide, f"slide {number}", outline)


def _add_slide(slide: Any, where: str, outline: Outline) -> None:
    outline.close_headings(1)
    title = slide.shapes.title
    if title is not None and title.has_text_frame:
        outline.heading(1, title.text_frame.text, where)
    for shape in _in_reading_order(slide.shapes):
        if shape == title or (shape.is_placeholder and shape.placeholder_format.type in _FURNITURE):
            continue
        if shape.has_text_frame:
            outline.paragraph(shape.text_frame.text.replace("\v", "\n"), where)
        elif getattr(shape, "has_table", False):
            add_table(outline, _grid(shape.table), lambda row: f"{where}, row {row}")
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        outline.paragraph(notes.text.replace("\v", "\n"), f"{where}, notes")


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        yield from _in_reading_order(shape.shapes) if isinstance(shape, GroupShape) else [shape]


def _grid(table: Any) -> Grid:
    grid: Grid = []
    for top, row in enumerate(table.rows):
        for left, box in enumerate(row.cells):
            if not box.is_spanned:
                place(grid, cell(box.text), range(top, top + box.span_height), range(left, left + box.span_width))
    return grid
