"""Collects a document's headings, paragraphs and table rows, in reading order, into passages."""

import re
from collections.abc import Callable, Iterator

from yizhan.documents.limits import ReadLimits
from yizhan.documents.lines import split_articles, starts_article
from yizhan.documents.omissions import MOST_PLACES, LeftOut, Omission
from yizhan.documents.passage import Passage
from yizhan.documents.sentences import sentence_spans

OnPage = Callable[[int, int], None]
"""Is told how many of a file's pages have been read, and how many it has."""

LONGEST = 2000
"""In columns, where a Chinese character takes two."""
_SHORT = 240
_LONGEST_HEADING = 200
_LONGEST_JOINED = 1000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def width(text: str) -> int:
    return len(text) if text.isascii() else (len(text) + len(text.encode(errors="replace"))) // 2


class Outline:
    def __init__(self, limits: ReadLimits | None = None, on_page: OnPage = lambda done, total: None) -> None:
        self.on_page = on_page
        self.limits = limits or ReadLimits()
        self._characters = 0
        self._passages: list[Passage] = []
        self._path: list[tuple[int, str]] = []
        self._bare_heading: Passage | None = None
        self._joinable = False
        self._omissions: dict[LeftOut, Omission] = {}
        self.tables = 0

    def expect(self, characters: int) -> None:
        """Refuses a file as soon as it is known that this much more text would take it past the limit."""
        self.limits.check_characters(self._characters + characters)

    def heading(self, level: int, text: str, where: str = "") -> None:
        if not (text := " ".join(_storable(text).split())):
            return
        if width(text) > _LONGEST_HEADING:
            # Body text in a heading's style.
            self.paragraph(text, where, fallback="top")
            return
        self.close_headings(level)
        self._bare_heading = self._passage(text, where or text)
        self._path.append((level, text))

    def close_headings(self, level: int) -> None:
        """End the sections at this level and deeper."""
        if self._path and self._path[-1][0] >= level:
            self._keep_bare_heading()
        self._path = [entry for entry in self._path if entry[0] < level]
        self._joinable = False

    def paragraph(self, text: str, where: str = "", *, fallback: str = "") -> None:
        """`where` is a page or slide, which no passage crosses. Without it the heading serves, else `fallback`."""
        for piece in (piece for article in split_articles(self._taken(text)) for piece in _pieces(article.strip())):
            last = self._passages[-1] if self._joinable and not starts_article(piece) else None
            if last and where in ("", last.where) and _belong_together(last.text, piece):
                self._passages[-1] = Passage(f"{last.text}\n{piece}", last.where, last.headings)
            else:
                self._passages.append(self._passage(piece, where or self.section or fallback))
            self._joinable, self._bare_heading = True, None

    def row(self, text: str, where: str, titles: tuple[str, ...] = ()) -> None:
        self._passages += [self._passage(piece, where, titles) for piece in _pieces(self._taken(text).strip())]
        self._joinable, self._bare_heading = False, None

    def leave_out(self, what: LeftOut, where: str = "", count: int = 1) -> None:
        """Record something that is in the file and in no passage. Without `where`, the current heading serves."""
        known = self._omissions.get(what, Omission(what.value, 0))
        places = tuple(
            dict.fromkeys(filter(None, [*known.places, _storable(where or self.section)[:_LONGEST_HEADING]]))
        )
        if count:
            self._omissions[what] = Omission(known.what, known.count + count, places[:MOST_PLACES])

    def omissions(self) -> tuple[Omission, ...]:
        return tuple(self._omissions.values())

    @property
    def section(self) -> str:
        return " > ".join(text for _, text in self._path)

    def passages(self) -> tuple[Passage, ...]:
        self._keep_bare_heading()
        return tuple(self._passages)

    def _taken(self, text: str) -> str:
        self.expect(len(text))
        self._characters += len(text)
        return _storable(text)

    def _keep_bare_heading(self) -> None:
        """A heading with nothing under it would otherwise be in no passage at all."""
        if self._bare_heading:
            self._passages.append(self._bare_heading)
        self._bare_heading = None

    def _passage(self, text: str, where: str, titles: tuple[str, ...] = ()) -> Passage:
        return Passage(text, _storable(where), (*(heading for _, heading in self._path), *map(_storable, titles)))


def _storable(text: str) -> str:
    """Escapes can spell a null, or a character in two halves. A database takes neither."""
    if not _UNSTORABLE.search(text):
        return text
    return text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _belong_together(first: str, second: str) -> bool:
    a, b = width(first), width(second)
    if starts_article(first):
        return a + b < _LONGEST_JOINED or (a < _SHORT and a + b < LONGEST)
    return a + b < LONGEST if a < _SHORT else b < _SHORT and a + b < _LONGEST_JOINED


def _pieces(text: str) -> Iterator[str]:
    """The text whole if it fits, else in parts of about equal size that end where sentences do."""
    total = width(text)
    if total <= LONGEST:
        yield from filter(None, [text])
        return
    target = total / (total // LONGEST + 1)
    start = end = 0
    for first, last in _short_spans(text):
        if end > start and (width(text[start:end]) >= target or width(text[start:last]) > LONGEST):
            yield text[start:end].strip()
            start = first
        end = last
    yield text[start:end].strip()


def _short_spans(text: str) -> Iterator[tuple[int, int]]:
    """Sentences, with any that could not fit a passage cut at a comma or a space."""
    for start, end in sentence_spans(text):
        while width(text[start : min(end, start + LONGEST + 1)]) > LONGEST:
            reach = start + LONGEST // 3
            cut = max(text.rfind(mark, start + LONGEST // 6, reach) for mark in "；，;, ") + 1 or reach
            yield start, cut
            start = cut
        yield start, end
