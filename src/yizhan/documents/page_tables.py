"""Makes tables of a page's spans, from the cells of a ruled grid or from how the spans line up."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from statistics import median

from yizhan.documents.lines import rejoin_all
from yizhan.documents.page import Box, Row, Span, Table, distance, rows_of
from yizhan.documents.tables import EMPTY, Cell, Grid, cell

_AMOUNT = re.compile(r"[-+−(]?(?:[A-Z]{0,3}[¥￥$€£])?\s?\d[\d,.:'\s]*\)?\s?(?:%|元|天|€)?")


def is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text))


def has_bold_header(grid: Grid) -> bool:
    first, last = ([value for value in row if value.text] for row in (grid[0], grid[-1]))
    has_amounts = any(is_amount(value.text) and len(value.text) != 4 for value in first[1:])
    return all(value.stressed for value in first) and not all(value.stressed for value in last) and not has_amounts


def ruled_table(cells: list[list[int]], xs: list[float], spans_in: Mapping[int, list[Span]]) -> Table | None:
    """`cells` numbers the positions between the rules at `xs`. Nothing is returned if the rules do not show a table."""
    contents = {number: spans_in[number] for row in cells for number in row if spans_in.get(number)}
    lines = {number: rows_of(spans) for number, spans in contents.items()}
    if len(contents) < 2 or (len(cells) == 1 and max(map(len, lines.values())) > 3):
        return None
    if _lacks_rules(cells, lines):
        return None
    values = {number: _cell(spans) for number, spans in contents.items()}
    grid = [[values.get(number, EMPTY) for number in row] for row in cells]
    return _table(grid, xs[0], xs[-1], [span for spans in contents.values() for span in spans])


def _lacks_rules(cells: list[list[int]], lines: Mapping[int, list[Row]]) -> bool:
    """Some tables rule only their columns, or only their header. A cell then holds the values of many."""
    every = [row for rows in lines.values() for row in rows]
    if 2 * sum(len(row) > 1 and any(is_amount(span.text) for span in row[1:]) for row in every) > len(every):
        return True
    tall = 0
    for row in cells:
        columns = [lines[number] for number in dict.fromkeys(row) if len(lines.get(number, ())) > 1]
        amounts = [len(rows) for rows in columns if sum(is_amount(line[0].text) for line in rows) > 0.6 * len(rows)]
        if amounts and len(columns) > 1 and len(lines.get(row[0], ())) >= 0.5 * max(amounts):
            tall += max(amounts) - 1
        elif len(cells) <= 3 and len(columns) > 1 and _is_list(lines.get(row[0], []), columns[-1]):
            return True
    return 2 * tall >= len(cells)


def _is_list(names: list[Row], beside: list[Row]) -> bool:
    """Lines that each begin anew, level with lines in another column."""
    heights = {round(row[0].y) for row in beside}
    return len(names) > 2 and all(not row[0].text[0].islower() and round(row[0].y) in heights for row in names)


def _cell(spans: list[Span]) -> Cell:
    if len(spans) == 1:
        return Cell(spans[0].text, spans[0].bold)
    text = rejoin_all(" ".join(span.text for span in row) for row in rows_of(spans))
    return cell(text, stressed=all(span.bold for span in spans))


def _table(grid: Grid, left: float, right: float, spans: list[Span]) -> Table:
    grid = [row for row in grid if any(value.text for value in row)]
    top, order = min(span.y for span in spans), min(span.order for span in spans)
    return Table(grid, left, right, top, spans[-1].size, order)


def aligned_table(rows: list[Row], rules: list[Box]) -> Table | None:
    """Nothing is returned if the rows, which have gaps in common, do not make a table."""
    wide = [row for row in rows if len(row) > 1]
    if not _is_table(rows, wide, rules):
        return None
    columns = _with_headers_joined(_columns(wide), wide)
    _widen_group_headers(rows, columns)
    grid = [_cells(record, columns) for record in _records(rows, columns, rules)]
    spans = [span for row in rows for span in row]
    return _table(grid, columns[0][0], columns[-1][1], spans) if len(grid) > 1 else None


def _is_table(rows: list[Row], wide: list[Row], rules: list[Box]) -> bool:
    """Tags in the margin and the numbers of equations line up too, so rows that are far apart need more to show."""
    if len(wide) < 2:
        return False
    has_amounts = any(is_amount(span.text) for span in wide[1][1:])
    is_ruled = any(
        wide[0][0].y < y < wide[1][0].y and left < wide[0][0].right < wide[0][1].left < right
        for left, y, right, _ in rules
    )
    has_header = is_ruled or (all(span.bold for span in wide[0]) and not wide[1][-1].bold)
    if len(wide) == 2:
        return len(wide[0]) == len(wide[1]) and (has_header or (has_amounts and len(wide[0]) > 2))
    hangs = sum(len(row) == 1 and row[0].left < wide[0][0].right for row in rows)
    return has_header or has_amounts or len(wide[0]) > 2 or hangs < 0.4 * len(wide)


def _widen_group_headers(rows: list[Row], columns: list[tuple[float, float]]) -> None:
    """A header that is centred over several columns is made to cover them."""
    first, below = rows[0], max(rows[1:4], key=len)
    groups = [span for span in first if _covered(span, columns)[0] > 0]
    if not groups or 2 * len(groups) > len(below) or any(is_amount(s.text) and len(s.text) != 4 for s in first):
        return
    nearest = [min(groups, key=lambda s: abs(s.left + s.right - left - right)) for left, right in columns[1:]]
    for span in groups:
        own = [column for column, header in zip(columns[1:], nearest, strict=True) if header is span]
        if own and abs(own[0][0] + own[-1][1] - span.left - span.right) < 3 * span.size:
            span.left, span.right = own[0][0], own[-1][1]


def table_parts(rows: list[Row]) -> Iterator[list[Row]]:
    """A table ends at a line of prose or a heading, and at a gap that is followed by another header."""
    pitch = median([distance(row, below) for row, below in pairwise(rows)] or [0])
    part: list[Row] = []
    for number, row in enumerate(rows):
        if len(row) == 1 and not (part and _belongs(row[0], part, rows[number + 1 : number + 4], pitch)):
            yield from (part, [row])
            part = []
            continue
        if part and _starts_again(part[-1], row, pitch):
            yield part
            part = []
        part.append(row)
    yield part


def _starts_again(above: Row, row: Row, pitch: float) -> bool:
    gap = distance(above, row)
    if gap < 1.4 * pitch or len(row) < 2 or any(is_amount(span.text) for span in row[1:]):
        return False
    is_header = all(span.bold for span in row) and not all(span.bold for span in above)
    return is_header or gap > 3 * pitch or any(is_amount(span.text) for span in above[1:])


def _belongs(span: Span, part: list[Row], following: list[Row], pitch: float) -> bool:
    """Whether a span that is alone on its row is the rest of a cell, or a label for the rows under it."""
    wide = next((row for row in reversed(part) if len(row) > 1), part[0])
    gap = distance(part[-1], [span])
    if span.size > 1.1 * wide[0].size or gap > max(1.7 * pitch, 1.5 * span.size):
        return False
    if span.left > wide[0].right:
        return span.left < wide[-1].right and (gap < 1.7 * span.size or bool(following))
    if len(wide) > 1 and span.right > wide[1].left:
        return False
    resumes = next((row for row in following if len(row) > 1), [])
    return (
        span.order < wide[-1].order
        or any(is_amount(other.text) for other in resumes[1:])
        or (gap < 1.5 * span.size and (bool(resumes) or span.text[0].islower()))
    )


def _columns(rows: list[Row]) -> list[tuple[float, float]]:
    """The fullest row gives the columns, and the others widen them or add those that it leaves empty."""
    fullest, *others = sorted(rows, key=len)[::-1]
    columns = [(span.left, span.right) for span in fullest]
    for row in others:
        places = [_covered(span, columns) for span in row]
        added = []
        for span, covered in zip(row, places, strict=True):
            left, right = columns[covered[0]]
            apart = max(left - span.right, span.left - right)
            if apart > 0 and (places.count(covered) > 1 or apart > 4 * span.size):
                added.append((span.left, span.right))
            elif len(covered) == 1:
                columns[covered[0]] = min(left, span.left), max(right, span.right)
        columns = sorted(columns + added)
    return columns


def _with_headers_joined(columns: list[tuple[float, float]], rows: list[Row]) -> list[tuple[float, float]]:
    """A spreadsheet sets a header to the left of its column, and the figures under it to the right."""
    used = [{number for span in row for number in _covered(span, columns)} for row in rows]
    joined = columns[:1]
    for number, column in enumerate(columns[1:], 1):
        is_headless = number > 1 and number not in used[0] and number - 1 in used[0]
        if is_headless and 10 * sum({number - 1, number} <= each for each in used) < len(used):
            joined[-1] = joined[-1][0], column[1]
        else:
            joined.append(column)
    return joined


def _covered(span: Span, columns: list[tuple[float, float]]) -> list[int]:
    overlapped = [number for number, (left, right) in enumerate(columns) if span.left < right and left < span.right]
    if overlapped:
        return overlapped
    distances = [max(left - span.right, span.left - right) for left, right in columns]
    return [distances.index(min(distances))]


def _records(rows: list[Row], columns: list[tuple[float, float]], rules: list[Box]) -> list[list[Span]]:
    """The spans of each of the table's rows, which takes several lines where its cells wrap."""
    middle = (columns[0][0] + columns[-1][1]) / 2
    heights = [y for left, y, right, _ in rules if left < columns[0][1] and middle < right]
    ruled = [any(above[0].y < y < row[0].y for y in heights) for above, row in pairwise(rows)]
    # Cells that are drawn one after another show their rows exactly, unless the table was drawn by column.
    latest, earliest = [max(span.order for span in row) for row in rows], [min(s.order for s in row) for row in rows]
    for number in range(1, len(rows)):
        latest[number] = max(latest[number], latest[number - 1])
        earliest[-number - 1] = min(earliest[-number - 1], earliest[-number])
    tangled = [before > after for before, after in zip(latest, earliest[1:], strict=False)]
    if all(tangled[1:]) and sum(len(row) > 1 and is_amount(row[-1].text) for row in rows) > 1:
        tangled = [False] * len(tangled)
    tangled = _without_redrawn(rows, columns, tangled)
    widest = max(row[0].y - above[0].y for above, row in pairwise(rows))
    records = [list(rows[0])]
    for (above, row), is_ruled, is_tangled in zip(pairwise(rows), ruled, tangled, strict=True):
        gap = row[0].y - above[0].y
        stands_out = gap < 0.85 * widest or sum(ruled) > 2
        if not is_ruled and (is_tangled or (gap < 1.6 * row[0].size and _wraps(above, row, columns, stands_out))):
            records[-1] += row
        else:
            records.append(list(row))
    return records


def _without_redrawn(rows: list[Row], columns: list[tuple[float, float]], tangled: list[bool]) -> list[bool]:
    """Some programs draw certain cells in a later pass. Unlike the lines of one row, those come back to a column."""
    kept: list[bool] = []
    for is_tangled, run in groupby(tangled):
        size = len(list(run))
        lines = rows[len(kept) : len(kept) + size + 1] if is_tangled else []
        drawn = sorted((span.order, _covered(span, columns)[0]) for row in lines for span in row)
        visits = [column for column, _ in groupby(column for _, column in drawn)]
        whole_rows = sum(len(row) > 1 and _covered(row[0], columns)[0] == 0 for row in lines)
        kept += [is_tangled and (len(visits) == len(set(visits)) or whole_rows < 2)] * size
    return kept


def _wraps(above: Row, row: Row, columns: list[tuple[float, float]], stands_out: bool) -> bool:
    if len(above) == 1 and row[0].text[0].islower() and _covered(above[0], columns) == [0] and len(row) > 1:
        return above[0].text[0].isupper()
    spans_columns = len(row) > 1 and any(len(_covered(span, columns)) > 1 for span in above)
    if spans_columns or any(is_amount(span.text) for span in row) or len(row) == len(columns):
        return False
    if _covered(row[0], columns)[0] > 0:
        return stands_out or len(row) == 1 or row[0].text[0].islower()
    return row[0].text[0].islower() and (stands_out or not above[0].text[0].islower())


def _cells(record: list[Span], columns: list[tuple[float, float]]) -> list[Cell]:
    """A span that reaches over several columns is a merged cell, unless they have text of their own."""
    places = [(span, _covered(span, columns)) for span in record]
    own: dict[int, list[Span]] = {}
    for span, covered in places:
        own.setdefault(covered[0], []).append(span)
    values = [_cell(own[number]) if number in own else EMPTY for number in range(len(columns))]
    for _, covered in places:
        for number in covered[1:]:
            if number not in own:
                values[number] = values[covered[0]]
    return values
