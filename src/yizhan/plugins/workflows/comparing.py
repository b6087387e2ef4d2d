"""Compares and combines texts of one file, line by line."""

from difflib import SequenceMatcher, unified_diff
from itertools import pairwise


def difference(old: str, new: str) -> list[str]:
    """Each line begins with +, - or a space, or with @ between two stretches."""
    return list(unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))[3:]


def combined(base: str, one: str, other: str) -> str | None:
    """The changes that each made to `base`, or None if both changed the same place."""
    lines = base.splitlines(keepends=True)
    changes = sorted(_changes(lines, one) | _changes(lines, other))
    if any(after[0] < before[1] or after[0] == before[0] for before, after in pairwise(changes)):
        return None
    for start, end, put in reversed(changes):
        lines[start:end] = [put]
    return "".join(lines)


def _changes(base: list[str], text: str) -> set[tuple[int, int, str]]:
    lines = text.splitlines(keepends=True)
    found = SequenceMatcher(None, base, lines).get_opcodes()
    return {(start, end, "".join(lines[first:last])) for kind, start, end, first, last in found if kind != "equal"}
