"""How each piece of a document is written: as plain text, as Telegram's HTML, or as Markdown."""

import html
import re
from collections.abc import Sequence
from typing import Protocol
from urllib.parse import unquote

from yizhan.channels.markup.document import Mark
from yizhan.channels.markup.inert import escape_code_mentions, escape_mentions
from yizhan.core.frozen import frozen

_TAGS = {"strong": "b", "em": "i", "s": "s"}
_DELIMITERS = {"strong": "**", "em": "*", "s": "~~"}
# Less than `core.markdown.escape` does, since not every app hides the backslashes: "[1]" and "a | b" stay as they are.
_SPECIAL = re.compile(r"[\\`*~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<=\])[(:]")
_LINE_START = re.compile(r"^(?:\d+(?=[.)](?:\s|$))|(?=[#>+=|-]|:-))", re.MULTILINE)
_BACKTICKS = re.compile(r"`+")


class Style(Protocol):
    def text(self, text: str, *, in_link: bool) -> str: ...

    def code(self, code: str) -> str: ...

    def marked(self, mark: Mark, written: str, text: str) -> str:
        """`written` is `text` in this style."""

    def join(self, pieces: Sequence[str]) -> str: ...

    def paragraph(self, written: str) -> str: ...

    def heading(self, hashes: str, written: str) -> str: ...

    def code_block(self, language: str, code: str) -> str: ...

    def quote(self, written: str, *, nested: bool) -> str: ...

    def item(self, marker: str, written: str) -> str: ...

    def table(self, rows: Sequence[Sequence[str]]) -> str: ...

    def gap(self, blank_lines: int, *, before_item: bool) -> str: ...


def _is_address(text: str, mark: Mark) -> bool:
    return unquote(text) == unquote(mark.address.removeprefix("mailto:"))


class Plain:
    def text(self, text: str, *, in_link: bool) -> str:
        return text

    def code(self, code: str) -> str:
        return code

    def marked(self, mark: Mark, written: str, text: str) -> str:
        if mark.kind == "s":
            return f"~{written}~"  # Without a sign, what was struck out would read as true.
        return f"{written} ({mark.address})" if mark.address and not _is_address(text, mark) else written

    def join(self, pieces: Sequence[str]) -> str:
        return "".join(pieces)

    def paragraph(self, written: str) -> str:
        return written

    def heading(self, hashes: str, written: str) -> str:
        return written

    def code_block(self, language: str, code: str) -> str:
        return code

    def quote(self, written: str, *, nested: bool) -> str:
        return "> " + written.replace("\n", "\n> ")

    def item(self, marker: str, written: str) -> str:
        return f"{marker} " + written.replace("\n", "\n" + " " * (len(marker) + 1))

    def table(self, rows: Sequence[Sequence[str]]) -> str:
        return "\n".join(" | ".join(row) for row in rows)

    def gap(self, blank_lines: int, *, before_item: bool) -> str:
        return "\n" * (blank_lines + 1)


class InertPlain(Plain):
    """For a platform that reads mentions and tags even in plain text."""

    def paragraph(self, written: str) -> str:
        return escape_mentions(written)

    def heading(self, hashes: str, written: str) -> str:
        return escape_mentions(written)

    def code_block(self, language: str, code: str) -> str:
        return escape_mentions(code)

    def table(self, rows: Sequence[Sequence[str]]) -> str:
        return escape_mentions(super().table(rows))


class TelegramHtml(Plain):
    """Telegram lays text out as it is written, and looks for no mentions in code."""

    def text(self, text: str, *, in_link: bool) -> str:
        return escape_mentions(html.escape(text, quote=False))

    def code(self, code: str) -> str:
        return f"<code>{html.escape(code, quote=False)}</code>"

    def marked(self, mark: Mark, written: str, text: str) -> str:
        if mark.address:
            return f'<a href="{html.escape(mark.address)}">{written}</a>'
        return f"<{_TAGS[mark.kind]}>{written}</{_TAGS[mark.kind]}>"

    def heading(self, hashes: str, written: str) -> str:
        return f"<b>{written}</b>"

    def code_block(self, language: str, code: str) -> str:
        escaped = html.escape(code, quote=False)
        return f'<pre><code class="language-{language}">{escaped}</code></pre>' if language else f"<pre>{escaped}</pre>"

    def quote(self, written: str, *, nested: bool) -> str:
        return written if nested else f"<blockquote>{written}</blockquote>"

    def item(self, marker: str, written: str) -> str:
        marker = marker.replace("-", "•")
        # Indenting would change the code.
        return f"{marker} {written}" if "<pre>" in written else super().item(marker, written)


@frozen
class Markdown(Plain):
    line_break: str = "\n"
    tables: bool = True
    inert: bool = True
    """False only for Markdown that is going to be rendered again."""

    def text(self, text: str, *, in_link: bool) -> str:
        text = _SPECIAL.sub(r"\\\g<0>", text)
        if in_link:
            text = text.replace("[", r"\[").replace("]", r"\]")
        return escape_mentions(text) if self.inert else text.replace("<", r"\<")

    def code(self, code: str) -> str:
        ticks = _longer_than_any_run(code, 1)
        pad = " " if code.strip() and (code[0] in "` " or code[-1] in "` ") else ""
        return f"{ticks}{pad}{escape_code_mentions(code) if self.inert else code}{pad}{ticks}"

    def marked(self, mark: Mark, written: str, text: str) -> str:
        if mark.address:
            address = mark.address.replace("(", "%28").replace(")", "%29")
            return (
                f"[{written}]({address if escape_code_mentions(address) == address else address.replace('@', '%40')})"
            )
        if not (core := written.strip()):
            return written
        return written.replace(core, f"{_DELIMITERS[mark.kind]}{core}{_DELIMITERS[mark.kind]}", 1)

    def join(self, pieces: Sequence[str]) -> str:
        """An exclamation mark just before a link would make it an image."""
        return "".join(
            piece[:-1] + r"\!" if piece.endswith("!") and following.startswith("[") else piece
            for piece, following in zip(pieces, [*pieces[1:], ""], strict=False)
        )

    def paragraph(self, written: str) -> str:
        lines = "\n".join(line.strip() for line in written.split("\n"))
        return _LINE_START.sub(r"\g<0>\\", lines).replace("\n", self.line_break)

    def heading(self, hashes: str, written: str) -> str:
        line = written.replace("\n", " ").strip()
        return f"{hashes} {line} #" if line.endswith("#") else f"{hashes} {line}"

    def code_block(self, language: str, code: str) -> str:
        fence = _longer_than_any_run(code, 3)
        return f"{fence}{language}\n{escape_code_mentions(code) if self.inert else code}\n{fence}"

    def table(self, rows: Sequence[Sequence[str]]) -> str:
        if not self.tables:
            return self.paragraph(super().table(rows))
        header, *body = ([cell.replace("|", r"\|").replace("\n", " ") for cell in row] for row in rows)
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))

    def gap(self, blank_lines: int, *, before_item: bool) -> str:
        return "\n" if before_item and not blank_lines else "\n\n"


def _longer_than_any_run(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])
