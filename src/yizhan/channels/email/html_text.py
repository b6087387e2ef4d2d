"""An HTML mail as the plain text that its mail program would have written, with `>` before quoted lines."""

import re
from collections.abc import Mapping

from lxml import etree

_BLOCKS = re.compile(r"p|div|blockquote|[uod]l|li|d[td]|pre|h[1-6]|table|tr|hr|section|article|center")
_UNSEEN = {"head", "script", "style", "title"}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SIGNATURE = re.compile(r"(?i)(?:^|[ _-])signature(?: |$)|AppleMailSignature|\bntes-signature")


class _Writer:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._open: list[tuple[bool, bool, bool, str]] = [(False, False, False, "")]
        """For each open element: whether it is unseen, quoted and preformatted, and a link's address."""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        unseen, quoted, literal, _ = self._open[-1]
        unseen = unseen or tag in _UNSEEN or bool(_HIDDEN.search(attributes.get("style", "")))
        names = f"{attributes.get('class', '')} {attributes.get('id', '')}"
        if not unseen:
            if tag == "br" or _BLOCKS.fullmatch(tag):
                self._end_line(even_if_empty=tag == "br")
            if tag == "div" and not quoted and _SIGNATURE.search(names):
                self._lines.append("-- ")
            if tag == "img" and attributes.get("src", "").startswith("cid:"):
                self._line.append(f"[{attributes['src']}]")
            self._line.append({"li": "- ", "td": " ", "th": " "}.get(tag, ""))
        # People also indent their own words with a bare blockquote.
        cites = tag == "blockquote" and (attributes.get("type") == "cite" or "quote" in names.lower())
        link = attributes.get("href", "") if tag == "a" else ""
        self._open.append((unseen, quoted or cites, literal or tag == "pre", link))

    def end(self, tag: str) -> None:
        unseen, _, _, link = self._open[-1]
        if not unseen and link.startswith("http") and link.rstrip("/") not in "".join(self._line[-8:]):
            self._line.append(f" <{link}>")
        if not unseen and _BLOCKS.fullmatch(tag):
            self._end_line()
        self._open.pop()

    def data(self, text: str) -> None:
        unseen, _, literal, _ = self._open[-1]
        if not unseen:
            first, *more = text.split("\n") if literal else [text]
            self._line.append(first)
            for line in more:
                self._end_line(even_if_empty=True)
                self._line.append(line)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)

    def _end_line(self, *, even_if_empty: bool = False) -> None:
        written = "".join(self._line)
        line, self._line = " ".join(written.split()), []
        if line or even_if_empty or "\xa0" in written:
            self._lines.append(f"> {line}" if self._open[-1][1] else line)


def html_to_text(html: str) -> str:
    parser = etree.HTMLParser(target=_Writer(), encoding="utf-8")
    return str(etree.fromstring(html.encode(errors="replace"), parser)) if html.strip() else ""
