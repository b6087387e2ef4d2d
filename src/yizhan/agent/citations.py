"""Shows entries to the model under labels, and turns the labels it cites into a list of sources."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from yizhan.core.catalogues import ENGLISH
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import linked
from yizhan.core.places import place_in
from yizhan.core.sources import Entry

CITABLE = ("documents", "answers")
UNKNOWN_MARK = "[UNKNOWN]"
SOURCES = Phrase("Source: {places}")
NOT_KNOWN = Phrase("I do not know.")
LEAST_OVERLAP = 0.6

_LABELS = re.compile(r" ?[\[【(（]S\d{1,6}(?:\s*[,，、]\s*S?\d{1,6})*[\]】)）]")
_HALF_WRITTEN = re.compile(r" ?\[(?:S\d*|U[A-Z]*)?$")
_UNITS = re.compile(r"(?=([\u3400-\u9fff]{2}))|\b([a-z]{4,}|\d+)")


def as_data(text: str) -> str:
    """Quoted and on one line, so that a document or a name cannot pass for a line of ours."""
    return json.dumps(text, ensure_ascii=False)


class CitationLabels:
    """The entries in one prompt. Each is shown once, and keeps its label for the rest of the conversation."""

    def __init__(self, held: Mapping[int, int]) -> None:
        self.labels = dict(held)
        self.added: list[Entry] = []
        self._hidden: set[int] = set()

    @property
    def in_view(self) -> set[int]:
        return self.labels.keys() - self._hidden

    def hide(self, ids: Iterable[int]) -> None:
        """Their text has left the prompt. They can still be cited, and are shown in full if they are found again."""
        self._hidden.update(ids)

    def show(self, entries: Iterable[Entry], *, name_held: bool = False) -> str:
        shown = []
        for entry in entries:
            if entry.id not in self.labels:
                self.labels[entry.id] = max(self.labels.values(), default=0) + 1
                self.added.append(entry)
                shown.append(self._render(entry))
            elif entry.id in self._hidden:
                self._hidden.remove(entry.id)
                shown.append(self._render(entry))
            elif name_held:
                shown.append(f"S{self.labels[entry.id]}, shown earlier.")
        return "\n".join(shown)

    def cited_in(self, text: str) -> list[int]:
        """The ids of the entries that the text cites. A label that we never gave out counts for nothing."""
        by_label = {label: entry for entry, label in self.labels.items()}
        numbers = (int(number) for found in _LABELS.findall(text) for number in re.findall(r"\d+", found))
        return list(dict.fromkeys(by_label[number] for number in numbers if number in by_label))

    def _render(self, entry: Entry) -> str:
        kind = (
            f"Source S{self.labels[entry.id]}" if entry.collection in CITABLE else f"Recalled from {entry.collection}"
        )
        return f"{kind} ({' '.join(source_location(entry).split())}): {as_data(entry.text)}"


def source_location(entry: Entry, language: Language = ENGLISH) -> str:
    return ", ".join(filter(None, [entry.title.rpartition("/")[2], place_in(entry.where, language)]))


def strip_citations(text: str) -> str:
    """Leaves code alone, where `[S1]` may mean something else."""
    pieces = text.replace(UNKNOWN_MARK, "").split("`")
    pieces[::2] = [_LABELS.sub("", piece) for piece in pieces[::2]]
    return "`".join(pieces).strip()


def preview_of(text: str) -> str:
    return strip_citations(_HALF_WRITTEN.sub("", text))


def infer_sources(text: str, entries: Sequence[Entry]) -> list[Entry]:
    """Small models forget to cite. The source that holds most of a reply's words is where it came from."""
    citable = [entry for entry in entries if entry.collection in CITABLE]
    if not citable or not (said := _units(text)):
        return []
    best = max(citable, key=lambda entry: len(said & _units(entry.text)))
    return [best] if len(said & _units(best.text)) >= LEAST_OVERLAP * len(said) else []


def with_sources(text: str, sources: Sequence[Entry], language: Language) -> str:
    places = "; ".join(dict.fromkeys(linked(source_location(source, language), source.link) for source in sources))
    return f"{text}\n\n{SOURCES.say(language, places=places)}" if places else text


def _units(text: str) -> set[str]:
    return {pair or word for pair, word in _UNITS.findall(text.lower())}
