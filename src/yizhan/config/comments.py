"""Carries a YAML file's comments and blank lines across an edit.

ruamel.yaml ties each to the value before it, so removing that value would take the next section's comments with it.
They are taken out before the edit instead, and put back by comparing the lines.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from ruamel.yaml import YAML
from ruamel.yaml.tokens import ScalarToken


@dataclass
class Line:
    content: str
    continues: bool = False
    """It is a later line of one value, in which `#` is text."""
    takes_comment: bool = True
    comment: str = ""
    """At its end, with the spaces before it."""
    above: list[str] = field(default_factory=list)
    """Comment lines and blank lines."""

    @property
    def indent(self) -> int:
        return _indent(self.content)

    @property
    def gist(self) -> str:
        """The writer has its own ways with spaces and quotes."""
        return re.sub(r"""[\s'"]""", "", self.content)


def split_comments(text: str) -> list[Line]:
    """The lines that have content, then an empty one that holds the comments at the end of the file."""
    lines: list[Line] = []
    above: list[str] = []
    for line in _scanned(text):
        if line.continues or line.content.strip():
            line.above, above = above, []
            lines.append(line)
        else:
            above.append(line.content + line.comment)
    return [*lines, Line("", above=above)]


def without_comments(lines: list[Line]) -> str:
    return "".join(f"{line.content}\n" for line in lines[:-1])


def restore_comments(old: list[Line], edited: str) -> str:
    """Each stays with its line, or where that was. Only one at the end of a removed, indented line goes."""
    new = [*_scanned(edited), Line("")]
    for line, place, fate in _follow(old[:-1], new[:-1]):
        new[place].above += line.above
        if fate == "kept" and new[place].takes_comment:
            new[place].comment = line.comment
        elif line.comment and (fate != "removed" or not line.indent):
            new[place].above.append(" " * new[place].indent + line.comment.lstrip())
    # What a file of nothing but comments says is its heading.
    new[-1 if old[:-1] else 0].above += old[-1].above
    written: list[str] = []
    waiting: list[str] = []
    after_text = False
    for line in new:
        waiting += line.above
        if not line.continues:
            # Just below a block of text, a comment that is indented as deep would become part of the text.
            written += [each[max(0, _indent(each) - line.indent) :] for each in waiting] if after_text else waiting
            waiting = []
        written.append(line.content + line.comment)
        after_text = line.continues
    return "\n".join(written)


def _follow(old: list[Line], new: list[Line]) -> Iterator[tuple[Line, int, str]]:
    """Each old line, its place among the new ones, and whether it was kept, rewritten or removed."""
    for _, start, end, first, last in _differences(_within_items(old), _within_items(new)):
        before, after = ([line.gist.partition(":")[0] for line in part] for part in (old[start:end], new[first:last]))
        for change, since, until, place, beyond in _differences(before, after):
            fate = {"equal": "kept", "delete": "removed"}.get(change, "rewritten")
            for offset, line in enumerate(old[start + since : start + until]):
                yield line, first + min(place + offset, max(place, beyond - 1)), fate


def _differences(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    if old == new:
        return [("equal", 0, len(old), 0, len(new))]
    return list(SequenceMatcher(None, old, new, autojunk=len(new) > 2000).get_opcodes())


def _within_items(lines: list[Line]) -> list[str]:
    """Each line with the list item that it is part of, since different items have lines that are alike."""
    items: list[list[Line]] = []
    for line in lines:
        if items and items[-1][0].gist.startswith("-") and (line.continues or line.indent > items[-1][0].indent):
            items[-1].append(line)
        else:
            items.append([line])
    wholes = (hash(tuple(line.gist for line in item)) for item in items)
    return [f"{whole} {line.gist}" for item, whole in zip(items, wholes, strict=True) for line in item]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def _scanned(text: str) -> list[Line]:
    lines = [Line(each) for each in text.removesuffix("\n").split("\n")] if text else []
    ends = [0] * (len(lines) + 1)
    for token in YAML(typ="safe", pure=True).scan(text):
        first, last = token.start_mark.line, token.end_mark.line
        if isinstance(token, ScalarToken) and token.style in ("|", ">"):
            ends[first] = token.start_mark.column + 1
            last -= last == len(lines) or not lines[last].content[: token.end_mark.column].strip()
            while last > first and not token.value.endswith("\n\n") and not lines[last].content.strip():
                last -= 1
            for line in lines[first + 1 : last + 1]:
                line.continues, line.takes_comment = True, False
        elif token.end_mark.index > token.start_mark.index:
            ends[last] = token.end_mark.column
            for number in range(first, last):
                lines[number].takes_comment, lines[number + 1].continues = False, True
    for line, end in zip(lines, ends, strict=False):
        if line.takes_comment and (found := re.search(r"\s*#.*", line.content[end:])):
            line.content, line.comment = line.content[: end + found.start()], found[0]
    return lines
