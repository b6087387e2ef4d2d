"""Browsers centre a table's cells in the height of their row, so the lines of one row are not level."""

from dataclasses import replace
from operator import attrgetter

from yizhan.documents.lines import rejoin_all
from yizhan.documents.page import Span
from yizhan.documents.page_tables import is_amount

Stack = list[Span]
"""Lines that were drawn one under another."""


def with_cells_levelled(spans: list[Span]) -> list[Span]:
    """Each cell of such a row becomes one span, at the row's middle."""
    rows: list[list[Stack]] = []
    for stack in _stacks(spans):
        if rows and _is_beside(rows[-1][-1], stack):
            rows[-1].append(stack)
        else:
            rows.append([stack])
    levelled: list[Span] = []
    for row in rows:
        if _is_centred(row):
            tallest = max(row, key=len)
            levelled += [_as_one(stack, tallest) for stack in row]
        else:
            levelled += [span for stack in row for span in stack]
    return levelled


def _stacks(spans: list[Span]) -> list[Stack]:
    stacks: list[Stack] = []
    for span in sorted(spans, key=attrgetter("order")):
        if stacks and _is_under(stacks[-1][-1], span):
            stacks[-1].append(span)
        else:
            stacks.append([span])
    return stacks


def _is_under(above: Span, span: Span) -> bool:
    left, right = span.left - above.left, span.right - above.right
    is_aligned = min(abs(left), abs(right), abs(left + right)) < 0.3 * span.size
    return is_aligned and above.bold == span.bold and 0.5 * span.size < span.y - above.y < 2.1 * span.size


def _middle(stack: Stack) -> float:
    return (stack[0].y + stack[-1].y) / 2


def _is_beside(before: Stack, stack: Stack) -> bool:
    is_level = abs(_middle(before) - _middle(stack)) < 0.25 * stack[0].size
    return is_level and max(span.right for span in before) < min(span.left for span in stack)


def _is_centred(row: list[Stack]) -> bool:
    """Two columns of prose may share a middle by chance, and figures under one another are rows of their own."""
    heights = set(map(len, row))
    has_figures = any(sum(is_amount(span.text) for span in stack) > 1 for stack in row)
    return len(heights) > 1 and (len(row) > 2 or 1 in heights) and not has_figures


def _as_one(stack: Stack, tallest: Stack) -> Span:
    return replace(
        stack[0],
        text=rejoin_all(span.text for span in stack),
        left=min(span.left for span in stack),
        right=max(span.right for span in stack),
        y=_middle(tallest),
        reach=_middle(tallest) - tallest[0].y,
    )
