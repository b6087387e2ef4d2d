"""Joins characters into spans of text: spaces, raised and lowered figures, fractions and right-to-left scripts."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from yizhan.core.frozen import frozen
from yizhan.documents.lines import is_unspaced
from yizhan.documents.page import Span
from yizhan.documents.pdf.characters import Characters, is_ideographic
from yizhan.documents.pdf.native import Floats, Integers, Mask, results
from yizhan.documents.pdf.right_to_left import in_reading_order, is_right_to_left
from yizhan.documents.runs import shifted

_WORD_GAP, _IDEOGRAPH_GAP, _COLUMN_GAP, _IDEOGRAPH_COLUMN_GAP = 0.15, 0.6, 0.8, 1.15
"""In sizes of the type. Justified Chinese has gaps between its characters, which mean nothing."""
_NARROW_GAP = 0.22
_GLYPH_FORMS = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]")
"""Ligatures, Arabic letters' joined shapes, and the radicals that some fonts give for characters that look the same."""
_WORD = re.compile(r"[^\W\d]{4}|[\u2e80-\u9fff]{2}")
_ALEFS = (0x622, 0x623, 0x625, 0x627)
_SURROGATES = re.compile("[\ud800-\udfff]+")


@frozen
class Placed:
    """Characters in a view that shows them upright."""

    characters: Characters
    left: Floats
    right: Floats
    baseline: Floats

    def __getitem__(self, chosen: Mask | Integers) -> "Placed":
        return Placed(self.characters[chosen], self.left[chosen], self.right[chosen], self.baseline[chosen])


def struck_by(rules: Floats, placed: Placed) -> Mask:
    """The characters that level rules run through. A rule that goes on past the text is part of a table or chart."""
    struck = np.zeros(len(placed.left), bool)
    sizes = placed.characters.sizes
    middles = placed.baseline - 0.32 * sizes
    by_height = np.argsort(middles)
    reach = 0.2 * sizes.max()
    bounds = np.searchsorted(middles[by_height], rules[:, 1:2] + np.array([-reach, reach]))
    for (left, y, right, _), (start, end) in zip(rules.tolist(), bounds.tolist(), strict=True):
        if start == end:
            continue
        near = by_height[start:end]
        centres = (placed.left[near] + placed.right[near]) / 2
        hit = near[(np.abs(middles[near] - y) < 0.19 * sizes[near]) & (left < centres) & (centres < right)]
        if len(hit):
            overhang = max(placed.left[hit].min() - left, right - placed.right[hit].max())
            struck[hit] |= overhang < 1.1 * sizes[hit].max()
    return struck


def join_characters(placed: Placed, cells: Integers, rules: Floats, text_page: int) -> Iterator[tuple[int, Span]]:
    """Each span with the table cell that it is in."""
    has_right_to_left = is_right_to_left(placed.characters.codes).any()
    if has_right_to_left:
        placed, order = _left_to_right(placed)
        cells = cells[order]
    pieces = _with_fractions(list(_pieces(placed, _without_cut_words(placed, cells), text_page)), rules)
    seen = set()
    for cell, run in _runs(pieces):
        span = run[0] if len(run) == 1 else _joined(run)
        if not span.text.isascii():
            span.text = _plain(in_reading_order(span.text) if has_right_to_left else span.text)
        # Text is drawn twice to give it a shadow or an outline.
        if (key := (span.text, round(span.left / span.size), round(2 * span.y / span.size))) not in seen:
            seen.add(key)
            yield cell, span


def _without_cut_words(placed: Placed, cells: Integers) -> Integers:
    """A word that overflows its cell stays in the one where it starts."""
    if cells.max() < 0:
        return cells
    characters = placed.characters
    touching = np.abs(placed.left[1:] - placed.right[:-1]) < 0.05 * characters.sizes[1:]
    goes_on = np.append(False, touching & ~characters.spaced[1:] & (np.diff(characters.owners) == 0))
    return cells[np.maximum.accumulate(np.where(goes_on, 0, np.arange(len(cells))))]


def _plain(text: str) -> str:
    text = _SURROGATES.sub(lambda pair: pair[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace"), text)
    return _GLYPH_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)


def _left_to_right(placed: Placed) -> tuple[Placed, Integers]:
    """Files draw right-to-left text in any order, so only its position is trusted."""
    characters = placed.characters
    lines = np.cumsum(np.abs(np.diff(placed.baseline, prepend=0)) > 0.6 * characters.sizes)
    mixed = np.isin(lines, lines[is_right_to_left(characters.codes)])
    # The letters of a ligature share one box, and an alef is always the last of them.
    ties = mixed & ~np.isin(characters.codes, _ALEFS)
    order = np.lexsort((ties, np.where(mixed, placed.left + placed.right, 0), lines))
    # A space between two letters stays between them. PDFium may misplace one beside a bracket or a number.
    steps = np.diff(order, prepend=order[0])
    later = np.where(steps == -1, order + 1, order)
    moved = placed[order]
    letters = is_right_to_left(moved.characters.codes)
    spaced = characters.spaced[later] & (np.abs(steps) == 1) & (~mixed[order] | (letters & np.roll(letters, 1)))
    return replace(moved, characters=replace(moved.characters, spaced=spaced, indexes=characters.indexes[later])), order


def _pieces(placed: Placed, cells: Integers, text_page: int) -> Iterator[tuple[int, Span]]:
    """Runs of one size on one baseline. A piece's text begins with a space if one comes before it."""
    characters, sizes = placed.characters, placed.characters.sizes
    codes = characters.codes
    gaps = np.append(0, placed.left[1:] - placed.right[:-1]) / sizes
    wide = is_ideographic(codes)
    breaks = np.append(
        True,
        (np.abs(np.diff(placed.baseline)) > 0.1 * sizes[1:])
        | (np.abs(np.diff(sizes)) > 0.05 * sizes[1:])
        | (np.diff(placed.left) < -sizes[1:])
        | (gaps[1:] > np.where(wide[1:] | wide[:-1], _IDEOGRAPH_COLUMN_GAP, _COLUMN_GAP))
        | (cells[1:] != cells[:-1]),
    )
    starts = np.flatnonzero(breaks)
    spaces = _spaces(characters, gaps, starts, text_page)
    positions = np.arange(len(codes)) + np.cumsum(spaces)
    units = np.full(positions[-1] + 1, ord(" "), "<u4")
    units[positions] = codes
    text = units.tobytes().decode("utf-32-le", "surrogatepass")
    texts = [text[start:end] for start, end in pairwise([*(positions - spaces)[starts].tolist(), len(text)])]
    spans = map(
        Span,
        texts,
        placed.left[starts].tolist(),
        np.maximum.reduceat(placed.right, starts).tolist(),
        placed.baseline[starts].tolist(),
        sizes[starts].tolist(),
        np.logical_and.reduceat(characters.bold, starts).tolist(),
        starts.tolist(),
    )
    return zip(cells[starts].tolist(), spans, strict=True)


def _spaces(characters: Characters, gaps: Floats, starts: Integers, text_page: int) -> Mask:
    """Whether a space comes before each character. Many files hold no spaces, only gaps."""

    def typed(where: Integers) -> Mask:
        chosen = characters.spaced[where]
        before = (characters.indexes[where[chosen]] - 1).tolist()
        chosen[chosen] = results("FPDFText_IsGenerated", before, of=text_page) == 0
        return chosen

    wide = is_ideographic(characters.codes)
    beside_wide = wide | np.roll(wide, 1)
    spaces: Mask = characters.spaced | (gaps > _WORD_GAP)
    # Where the file has spaces of its own, a narrow gap without one is only the spacing of letters.
    sample = np.flatnonzero(spaces & (np.abs(gaps) < _IDEOGRAPH_GAP))[:: max(1, len(gaps) // 100)]
    narrow = _NARROW_GAP if typed(sample).sum() > 0.6 * len(sample) else -np.inf
    limits = np.where(beside_wide, _IDEOGRAPH_GAP, narrow)
    if (joining := is_right_to_left(characters.codes)).any() and (characters.spaced & joining).any():
        limits[joining] = _NARROW_GAP
    if len(doubtful := np.flatnonzero(spaces & (gaps < limits))):
        spaces[doubtful] = typed(doubtful)
    if characters.unpainted.any():
        # A text layer stretches its letters to fit the picture, so only its own spaces count, if it has them.
        layer = np.flatnonzero(characters.unpainted)
        if 15 * (own := typed(layer)).sum() > len(layer):
            spaces[layer] = own | (gaps[layer] > _IDEOGRAPH_GAP)
            return spaces
    # Words that are far too long are tightly set, and words of one letter are a heading with its letters spread.
    lengths = np.diff(starts, append=len(gaps))
    words = np.add.reduceat(spaces, starts, dtype=np.int64) + 1 - spaces[starts]
    letters = (characters.codes > ord("@")) & (characters.codes < 0x530)
    odd = (np.add.reduceat(letters, starts, dtype=np.int64) > 0.7 * lengths) & (
        (lengths > 11 * words) | ((lengths > 4) & (lengths < 1.5 * words))
    )
    for start, length in zip(starts[odd].tolist(), lengths[odd].tolist(), strict=True):
        inner = np.arange(start + 1, start + length)
        usual = float(np.median(gaps[inner]))
        if 0.08 < usual < _NARROW_GAP:
            spaces[inner] = typed(inner) | (gaps[inner] > usual + _WORD_GAP)
        elif usual <= 0.08 and 0.08 < (parted := gaps[inner] > usual + 0.045).mean() < 0.35:
            spaces[inner] |= parted
    return spaces


def _with_fractions(pieces: list[tuple[int, Span]], rules: Floats) -> list[tuple[int, Span]]:
    """A piece over a bar over a piece, within a line of text, becomes one piece."""
    bars = rules[rules[:, 2] - rules[:, 0] < 150]
    if not len(bars):
        return pieces
    kept = pieces[:1]
    for number, (cell, lower) in enumerate(pieces[1:], 1):
        upper = kept[-1][1]
        centre, size = (upper.left + upper.right) / 2, upper.size
        if 0.7 * size < lower.y - upper.y < 2 * size and abs(lower.left + lower.right - 2 * centre) < 0.5 * size:
            left, right = min(upper.left, lower.left), max(upper.right, lower.right)
            beside = [
                span
                for _, span in (*kept[-2:-1], *pieces[number + 1 : number + 2])
                if upper.y + 0.15 * size < span.y < lower.y - 0.15 * size
            ]
            fits = (np.abs(bars[:, 0] - left) < 0.6 * size) & (np.abs(bars[:, 2] - right) < 0.6 * size)
            if beside and (fits & (upper.y < bars[:, 1]) & (bars[:, 1] < lower.y - 0.4 * size)).any():
                text = "/".join(_bracketed(part.text.strip()) for part in (upper, lower))
                kept[-1] = cell, Span(f" {text}", left, right, beside[0].y, beside[0].size, upper.bold, upper.order)
                continue
        kept.append((cell, lower))
    return kept


def _bracketed(term: str) -> str:
    return term if re.fullmatch(r"[\w.,]+", term) else f"({term})"


def _runs(pieces: list[tuple[int, Span]]) -> Iterator[tuple[int, list[Span]]]:
    """Pieces that follow one another closely on a line."""
    run_cell, run = pieces[0][0], [pieces[0][1]]
    for cell, piece in pieces[1:]:
        last = run[-1]
        size = max(last.size, piece.size)
        gap = (
            _IDEOGRAPH_COLUMN_GAP if is_unspaced(last.text[-1]) or is_unspaced(piece.text.lstrip()[0]) else _COLUMN_GAP
        )
        on_line = abs(piece.y - last.y) < (0.6 if size < 1.1 * min(last.size, piece.size) else 0.75) * size
        if cell == run_cell and on_line and last.left - size < piece.left < last.right + gap * size:
            run.append(piece)
            continue
        run[0].text = run[0].text.lstrip()
        yield run_cell, run
        run_cell, run = cell, [piece]
    run[0].text = run[0].text.lstrip()
    yield run_cell, run


def _joined(run: list[Span]) -> Span:
    largest = max(piece.size for piece in run)
    line = max(run, key=lambda piece: (piece.size > 0.9 * largest, len(piece.text)))
    longest = max(run, key=lambda piece: len(piece.text))
    text = ""
    for number, piece in enumerate(run):
        words = piece.text.lstrip()
        space = piece.text[: -len(words)]
        rise = (line.y - piece.y) / line.size
        is_small = piece.size < 0.9 * line.size
        is_short = len(words) <= 12 and not _WORD.search(words)
        following = run[number + 1].text.lstrip() if number + 1 < len(run) else ""
        if rise > (0.15 if is_small else 0.25) and is_short:
            if words.isdigit() and following.startswith(("/", "⁄")) and len(following) < 4:
                space = " "  # A numerator, which must not join the whole number before it.
            elif text or not following:
                words = shifted(words, 1)
            else:
                words = shifted(words, 1) + " " * (run[number + 1].text[0].isalnum() and not is_unspaced(following[0]))
        elif rise < -0.08 and is_small and is_short and text and not space and text[-1] not in "/⁄":
            words = shifted(words, -1)
        elif text[-1:].isdigit() and words[0].isdigit() and abs(piece.size / run[number - 1].size - 1) > 0.2:
            space = " "
        text += space + words
    size = longest.size if len(longest.text) > 12 or longest.size > 0.85 * line.size else line.size
    right = max(piece.right for piece in run)
    return Span(text.strip(), run[0].left, right, line.y, size, all(p.bold for p in run), run[0].order)
