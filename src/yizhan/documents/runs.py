"""Formatted text as plain text that says the same. Every format with character formatting goes through here."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from yizhan.documents.lines import with_address
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.symbols import from_symbol_font

_SHIFTED = {
    1: str.maketrans("0123456789+-−=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ"),
    -1: str.maketrans("0123456789+-−=()n", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙ"),
}
_HAS_SMALL_FORM = re.compile(r"[0-9+\-−=()n]+(?:, ?[0-9]+)*")
_READS_THE_SAME = re.compile(r"st|nd|rd|th|er|ère|ème|e|TM|SM|\W+|\[.*\]|.{20,}", re.IGNORECASE | re.DOTALL)


class Look(NamedTuple):
    hidden: bool = False
    struck: bool = False
    shift: int = 0
    """1 for a superscript, -1 for a subscript."""
    bold: bool = False
    font: str = ""
    white: bool = False
    """It is seen only if something lies behind it, which the reader of each format must judge."""


PLAIN = Look()
Run = tuple[str, Look]


def shown(runs: Iterable[Run], outline: Outline, where: str = "") -> str:
    """What a reader of the page takes as its text. What is hidden or struck out is recorded as left out."""
    parts = []
    for (hidden, struck, shift), group in groupby(runs, key=lambda run: run[1][:3]):
        text = "".join(from_symbol_font(text, look.font) if look.font else text for text, look in group)
        if not (hidden or struck):
            parts.append(shifted(text, shift) if shift else text)
        elif text.strip():
            outline.leave_out(LeftOut.HIDDEN_TEXT if hidden else LeftOut.STRUCK_TEXT, where)
    return "".join(parts)


def shifted(text: str, shift: int) -> str:
    """Set level with its neighbours, the 5 of 10⁵ would make another number."""
    core = text.strip()
    if not core or _READS_THE_SAME.fullmatch(core):
        return text
    if _HAS_SMALL_FORM.fullmatch(core):
        return text.replace(core, core.translate(_SHIFTED[shift]))
    return text.replace(core, ("^" if shift > 0 else "_") + (core if len(core) == 1 else f"({core})"))


def visible(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if not (run[1].hidden or run[1].struck) and run[0].strip()]


def is_bold(runs: Iterable[Run]) -> bool:
    return {look.bold for _, look in visible(runs)} == {True}


def address_after(runs: Iterable[Run], address: str) -> list[Run]:
    """What to put after a link's text, so that it says where it leads."""
    text = "".join(text for text, _ in visible(runs))
    suffix = with_address(text, address)[len(text) :]
    return [(suffix, PLAIN)] if suffix else []


def tick_box(ticked: bool) -> str:
    return "☑" if ticked else "☐"
