"""Carries a YAML file's comment lines and blank lines across an edit.

ruamel.yaml ties each to the value above it, so removing that value would take the next section's comments with it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from ruamel.yaml import YAML
from ruamel.yaml.tokens import ScalarToken


@dataclass(frozen=True)
class SplitText:
    lines: list[str]
    """Those with content. A comment at the end of one stays there."""
    comments: list[list[str]]
    """The comment lines and blank lines above each, and lastly those at the end of the file."""

    @property
    def content(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)


def split_comments(text: str) -> SplitText:
    split, in_values = SplitText([], [[]]), set(_continuation_lines(text))
    for number, line in enumerate(_lines(text)):
        if number not in in_values and line.lstrip(" \t")[:1] in ("", "#"):
            split.comments[-1].append(line)
        else:
            split.lines.append(line)
            split.comments.append([])
    return split


def restore_comments(old: SplitText, edited: str) -> str:
    """Each goes above the line that it was above, or where that line used to be."""
    lines, in_values = _lines(edited), set(_continuation_lines(edited))
    above: list[list[str]] = [[] for _ in range(len(lines) + 1)]
    matcher = SequenceMatcher(None, list(map(_gist, old.lines)), list(map(_gist, lines)), autojunk=len(lines) > 2000)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        for offset, comments in enumerate(old.comments[start:end]):
            above[min(new_start + offset, new_end)] += comments
    # What a file of nothing but comments says is its heading.
    above[-1 if old.lines else 0] += old.comments[-1]
    written: list[str] = []
    waiting: list[str] = []
    for number, comments in enumerate(above):
        waiting += comments
        if number not in in_values:
            # Just below a block of text, an indented comment would become part of the text.
            written += _outdented(waiting, lines[number:]) if number - 1 in in_values else waiting
            waiting = []
        written += lines[number : number + 1]
    return "".join(f"{line}\n" for line in written)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _gist(line: str) -> str:
    """The writer has its own ways with spaces and quotes."""
    return "".join(line.replace('"', "").replace("'", "").split())


def _outdented(comments: list[str], following: list[str]) -> list[str]:
    deepest = _indent(following[0]) if following else 0
    return [line[max(0, _indent(line) - deepest) :] if line.strip() else "" for line in comments]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _continuation_lines(text: str) -> Iterator[int]:
    """Those after the first of a value that spans several, where `#` and blank lines are text."""
    lines = _lines(text)
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, ScalarToken):
            first, last = token.start_mark.line, token.end_mark.line
            if token.style in ("|", ">"):
                last -= token.end_mark.column == 0 or not lines[last][: token.end_mark.column].strip()
                while not token.value.endswith("\n\n") and last > first and not lines[last].strip():
                    last -= 1
            yield from range(first + 1, last + 1)
