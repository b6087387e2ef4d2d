"""Puts a page's text in reading order, and tells its columns and cards from its tables."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import groupby, pairwise, takewhile
from operator import attrgetter

from yizhan.documents.centred_cells import with_cells_levelled
from yizhan.documents.lines import is_unspaced, starts_item
from yizhan.documents.page import Page, Row, Span, Table, distance, joined, rows_of
from yizhan.documents.page_tables import aligned_table, is_amount, table_parts

Item = Span | Table
Gutter = tuple[float, float]
"""The left and right of a gap that runs down through several rows."""

_NARROWEST_GUTTER = 0.6
_MOST_SPLITS, _MOST_FLOWS, _MOST_PANELS = 12, 100, 60
_CLAUSE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.?|[a-z][.)]|[ivx]{1,4}[.)]|\[\d+\]|[^\w\s$€£¥✓✔✗✘]")
_LABEL_ENDS = (":", "：")


def arrange(page: Page) -> list[Item]:
    """Whole lines and tables."""
    page.spans = with_cells_levelled(page.spans)
    cards = _cards(page)
    in_cards = [span for card in cards for span in card]
    _put_in_order(in_cards)
    taken = set(in_cards)
    items: list[Item] = [*page.tables]
    for spans in (*cards, [span for span in page.spans if span not in taken]):
        rows = [row if len(row) == 1 else _closed_up(row) for row in rows_of(spans)]
        items += _with_tables(rows, page, _MOST_SPLITS)
    items.sort(key=attrgetter("order"))
    return _top_down(list(_as_lines(items, page)))


def _put_in_order(spans: list[Span]) -> None:
    for span, order in zip(spans, sorted(span.order for span in spans), strict=True):
        span.order = order


def _cards(page: Page) -> list[list[Span]]:
    """The text in each of the boxes that stand side by side with a gap between them, as on a slide."""
    if not 1 < len(page.panels) <= _MOST_PANELS:
        return []
    spans = sorted(page.spans, key=attrgetter("order"))
    held = {tuple(box): [span for span in spans if _holds(box, span)] for box in page.panels}
    boxes = [box for box, own in held.items() if len(rows_of(own)) > 1]
    cards = [box for box in boxes if any(_stand_apart(box, other) for other in boxes)]
    inside = {span for box in cards for span in held[box]}
    # Shaded columns with their rows' labels outside them are a table.
    heights = {round(span.y) for span in inside}
    if len({round(span.y) for span in spans if span not in inside} & heights) > max(1, len(heights) / 2):
        return []
    found = []
    for box in sorted(cards, key=lambda box: (min(card[1] for card in cards if _share_rows(box, card)), box[0])):
        found.append([span for span in held[box] if span in inside])
        inside.difference_update(held[box])
    return found


def _holds(box: Sequence[float], span: Span) -> bool:
    return box[0] - 2 < span.left and span.right < box[2] + 2 and box[1] < span.y < box[3]


def _share_rows(box: Sequence[float], other: Sequence[float]) -> bool:
    return min(box[3], other[3]) - max(box[1], other[1]) > min(box[3] - box[1], other[3] - other[1]) / 2


def _stand_apart(box: Sequence[float], other: Sequence[float]) -> bool:
    return _share_rows(box, other) and max(box[0] - other[2], other[0] - box[2]) > 3


def _closed_up(row: Row) -> Row:
    """Joins spans that touch, as a value drawn later touches its label, and a list's marks to their text."""
    closed = row[:1]
    for span in row[1:]:
        last = closed[-1]
        gap = (span.left - last.right) / min(span.size, last.size)
        if gap < _NARROWEST_GUTTER or (gap < 4 and _marks(last, span, is_only_text=len(row) == 2)):
            last.text = last.text.rstrip("_ ") or last.text
            closed[-1] = joined([last, span])
        else:
            closed.append(span)
    return closed


def _marks(mark: Span, text: Span, *, is_only_text: bool) -> bool:
    if len(mark.text) > 9 or is_amount(text.text):
        return False
    if (
        " " not in mark.text
        and starts_item(mark.text + " ")
        and (len(mark.text) < 5 or mark.text[0] == "第")
        and mark.text not in "-–"
    ):
        return True
    return is_only_text and bool(_CLAUSE_NUMBER.fullmatch(mark.text))


def _with_tables(rows: list[Row], page: Page, splits: int) -> Iterator[Item]:
    for band, gutters in _bands(rows):
        if not gutters:
            yield from band[0]
        elif splits and (parts := _around_columns(band)):
            for part in parts:
                yield from _with_tables(part, page, splits - 1)
        elif splits and (sides := _sides(band, gutters, page)):
            for side in sides:
                yield from _with_tables(rows_of(side), page, splits - 1)
        elif splits and len(parts := list(filter(None, table_parts(band)))) > 1:
            for part in parts:
                yield from _with_tables(part, page, splits - 1)
        else:
            for label, value in (pair for row in band for pair in pairwise(row)):
                if label.text.endswith(_LABEL_ENDS) and len(band) < 3:
                    value.order = label.order
            table = aligned_table(band, page.rules)
            yield from [table] if table else (span for row in band for span in row)


def _bands(rows: list[Row]) -> Iterator[tuple[list[Row], list[Gutter]]]:
    """Runs of rows with the gutters that they all leave clear. A row that has none comes alone."""
    band: list[Row] = []
    gutters: list[Gutter] = []
    for row in rows:
        near = bool(band) and distance(band[-1], row) < 5 * row[0].size
        if near and (narrowed := _narrowed(gutters, row)):
            band.append(row)
            gutters = narrowed
            continue
        own = [(before.right, after.left) for before, after in pairwise(row)]
        # A table's first rows may have fitted the gutter of something above it.
        first = list(takewhile(partial(_has_columns, own), reversed(band)))[::-1] if near and len(own) > 1 else []
        if band := band[: len(band) - len(first)]:
            yield band, gutters
        band, gutters = [*first, row], reduce(_narrowed, first, own)
    if band:
        yield band, gutters


def _has_columns(gutters: list[Gutter], row: Row) -> bool:
    return len(row) - 1 == len(gutters) == len(_narrowed(gutters, row))


def _narrowed(gutters: list[Gutter], row: Row) -> list[Gutter]:
    for span in row:
        gutters = [
            (start, end)
            for left, right in gutters
            for start, end in ((left, min(right, span.left)), (max(left, span.right), right))
            if end - start >= _NARROWEST_GUTTER * span.size
        ]
    return gutters


def _around_columns(band: list[Row]) -> list[list[Row]]:
    """Two columns of prose, apart from a table above or below that happens to share their gutter."""
    if max(map(len, band)) < 3:
        return []
    left, right = min(row[0].left for row in band), max(row[-1].right for row in band)
    start = 0
    for is_narrow, run in groupby(band, key=lambda row: len(row) < 3):
        rows = list(run)
        end, pairs = start + len(rows), [(row[0], row[1]) for row in rows if len(row) == 2]
        slack = 3 * rows[0][0].size
        full = [(a, b) for a, b in pairs if max(a.left - left, b.left - a.right, right - b.right) < slack]
        if is_narrow and len(full) > 1 and all(_is_prose(full, n, [pair[n] for pair in full]) for n in (0, 1)):
            return [band[:start], rows, band[end:]]
        start = end
    return []


def _sides(band: list[Row], gutters: list[Gutter], page: Page) -> tuple[list[Span], list[Span]] | None:
    """The spans on each side of the first gutter that parts two things to be read one after the other."""
    spans = sorted((span for row in band for span in row), key=attrgetter("order"))
    for gutter in gutters:
        x = sum(gutter) / 2
        pairs = [(a, b) for row in band for a, b in pairwise(row) if a.left < x < b.left]
        if not pairs or 2 * sum(a.text.endswith(_LABEL_ENDS) for a, _ in pairs) > len(pairs):
            continue
        left, right = [span for span in spans if span.left < x], [span for span in spans if span.left > x]
        crossings = sum((a.left < x) != (b.left < x) for a, b in pairwise(spans))
        if crossings <= 1 + len(band) // 10:
            if not _are_values(pairs, band, x):
                return left, right
        elif (
            _parts_rules(gutter, gutters, band, page)
            or (_parts_tables(gutter, gutters, pairs) and any(is_amount(span.text) for span in right))
            or (crossings > 1.5 * len(pairs) - 1 and _is_prose(pairs, 0, left) and _is_prose(pairs, 1, right))
        ):
            # It was drawn, or scanned, straight across.
            _put_in_order(left + right)
            return left, right
    return None


def _are_values(pairs: list[tuple[Span, Span]], band: list[Row], x: float) -> bool:
    """A column of figures belongs to the rows beside it even if it was drawn apart, unless it begins a twin table."""
    twins = sum(len(row) == 2 * sum(span.left < x for span in row) > 2 for row in band)
    return sum(is_amount(value.text) for _, value in pairs) > max(1, 0.6 * len(pairs)) and 2 * twins < len(pairs)


def _parts_rules(gutter: Gutter, gutters: list[Gutter], band: list[Row], page: Page) -> bool:
    """Each side has rules of its own, under two columns or more."""
    rules = [(left, right) for left, y, right, _ in page.rules if band[0][0].y < y < band[-1][0].y]
    long = [(left, right) for left, right in rules if any(left < start and end < right for start, end in gutters)]
    if any(left < gutter[0] and gutter[1] < right for left, right in long):
        return False
    return any(right < gutter[1] for _, right in long) and any(left > gutter[0] for left, _ in long)


def _parts_tables(gutter: Gutter, gutters: list[Gutter], pairs: list[tuple[Span, Span]]) -> bool:
    """The widest gap by far, with figures before it, names after it and more columns on both sides."""
    others = [right - left for left, right in gutters if (left, right) != gutter]
    if gutter in (gutters[0], gutters[-1]) or gutter[1] - gutter[0] < 1.5 * max(others):
        return False
    return sum(is_amount(before.text) and not is_amount(after.text) for before, after in pairs) > 0.6 * len(pairs)


def _is_prose(pairs: list[tuple[Span, Span]], side: int, spans: list[Span]) -> bool:
    """Whether the column beside a gutter has sentences that run on from line to line."""
    left, right = min(pair[side].left for pair in pairs), max(pair[side].right for pair in pairs)
    lines = sorted((span for span in spans if span.left < right and left < span.right), key=attrgetter("y"))
    running = 0
    for line, below in pairwise(lines):
        if is_unspaced(line.text[-1]) or not line.text[-1].isascii():
            running += len(line.text) > 7 and line.right > right - 1.5 * line.size and line.text[-1] not in "。！？"
        else:
            running += line.text.count(" ") > 1 and below.text[0].islower()
    return running >= max(1, 0.3 * (len(lines) - 1))


def _as_lines(items: list[Item], page: Page) -> Iterator[Item]:
    row: Row = []
    for item in items:
        if row and (isinstance(item, Table) or _leaves_line(item, row[-1], page)):
            yield joined(sorted(row, key=attrgetter("left")))
            row = []
        if isinstance(item, Table):
            yield item
        else:
            row.append(item)
    if row:
        yield joined(sorted(row, key=attrgetter("left")))


def _leaves_line(span: Span, last: Span, page: Page) -> bool:
    return abs(span.y - last.y) > 0.5 * max(span.size, last.size) or (span.left < last.left and not page.is_mirrored)


def _top_down(items: list[Item]) -> list[Item]:
    """The order of drawing holds from column to column. Within a column, as for a title drawn last, height decides."""
    flows: list[list[Item]] = []
    for item in items:
        if not flows or item.y < flows[-1][-1].y - 1:
            flows.append([])
        flows[-1].append(item)
    if len(flows) > _MOST_FLOWS:
        return items
    placed = flows[:1]
    for flow in flows[1:]:
        if all(flow[-1].y < other[0].y - other[0].size for other in placed):
            placed.insert(0, flow)
        elif _is_same_column(flow, placed[-1]):
            placed[-1] = sorted(placed[-1] + flow, key=attrgetter("y"))
        else:
            placed.append(flow)
    return [item for flow in placed for item in flow]


def _is_same_column(flow: list[Item], others: list[Item]) -> bool:
    """Nothing in one stands beside anything in the other, and the first line falls in among the others."""
    heights = [other.y for other in others]
    for item in flow:
        near = others[bisect(heights, item.y - 1.2 * item.size) : bisect(heights, item.y + 1.2 * item.size)]
        if any(item.left > other.right or other.left > item.right for other in near):
            return False
    place = bisect(heights, flow[0].y)
    around = others[max(0, place - 1) : place + 3]
    return any(flow[0].left < other.right and other.left < flow[0].right for other in around)
