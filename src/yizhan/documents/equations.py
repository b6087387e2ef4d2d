"""Equations on one line, from Office's markup or MathML."""

import re
from typing import Any

from yizhan.documents.runs import shifted

_ONE_TERM = re.compile(r"[\w.]*|\([^()]*\)")
_NOT_SHOWN = ("annotation", "annotation-xml", "del", "phant", "mphantom")
_LAYOUTS = {
    **dict.fromkeys(["f", "mfrac"], "fraction"),
    **dict.fromkeys(["sSup", "msup", "limUpp"], "^"),
    **dict.fromkeys(["sSub", "msub", "limLow", "munder"], "_"),
    **dict.fromkeys(["sSubSup", "msubsup", "munderover"], "_^"),
}


def equation_text(element: Any) -> str:
    tag = str(element.tag)
    if tag in _NOT_SHOWN or tag.endswith("Pr"):
        return ""
    if tag in ("t", "mi", "mn", "mo", "mtext"):
        return str(element.text or "")
    parts = [equation_text(child) for child in element if not str(child.tag).endswith("Pr")]
    layout = _LAYOUTS.get(tag, "")
    if layout == "fraction":
        # The spaces keep 1½ from reading as 11/2.
        return f" {'/'.join(map(_grouped, parts))} "
    if layout and parts:
        return parts[0] + "".join(shifted(p, 1 if m == "^" else -1) for m, p in zip(layout, parts[1:], strict=False))
    return _enclosed(element, parts)


def _enclosed(element: Any, parts: list[str]) -> str:
    def sign(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else str(found.get("val", default))

    if element.tag in ("rad", "mroot") and len(parts) == 2:
        degree, body = parts if element.tag == "rad" else parts[::-1]
        return f"{shifted(degree, 1)}√{_grouped(body)}"
    if element.tag == "msqrt":
        return f"√{_grouped(''.join(parts))}"
    if element.tag == "d":
        return sign("begChr", "(") + sign("sepChr", "|").join(parts) + sign("endChr", ")")
    if element.tag == "nary" and len(parts) == 3:
        return f"{sign('chr', '∫')}{shifted(parts[0], -1)}{shifted(parts[1], 1)} {parts[2]}"
    return {"m": "; ", "eqArr": "; ", "mtable": "; ", "mr": ", ", "mtr": ", ", "func": " "}.get(element.tag, "").join(
        parts
    )


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
