"""The translations: a `locales/<language>.json` in each package and plugin, keyed by the English text."""

import json
import logging
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from yizhan.core.stored_text import CONTEXT, Finder

log = logging.getLogger(__name__)

ENGLISH = "en"
_ROOT = Path(__file__).parent.parent
_added: list[Path] = []


def add_folder(folder: Path) -> None:
    """Also reads the catalogues in this folder's `locales`. An entry that Yizhan has itself is not replaced."""
    locales = folder / "locales"
    if locales not in _added and not folder.is_relative_to(_ROOT) and locales.is_dir():
        _added.append(locales)
        languages.cache_clear()
        catalogue.cache_clear()
        finder.cache_clear()


def _folders() -> list[Path]:
    return [*sorted(_ROOT.glob("*/locales")), *sorted(_ROOT.glob("plugins/*/locales")), *_added]


@cache
def languages() -> tuple[str, ...]:
    """English, and every language that has a catalogue."""
    found = {file.stem for folder in _folders() for file in folder.glob("*.json")}
    return (ENGLISH, *sorted(found - {ENGLISH}))


@cache
def catalogue(language: str) -> Mapping[str, str]:
    """Every translation into this language. An empty entry is one that nobody has translated yet."""
    entries: dict[str, str] = {}
    for folder in _folders() if language in languages() else ():
        file = folder / f"{language}.json"
        try:
            read = json.loads(file.read_bytes()) if file.exists() else {}
            entries = {key: text for key, text in read.items() if text and isinstance(text, str)} | entries
        except (OSError, ValueError, AttributeError) as error:
            log.warning("%s is not a JSON object of texts, so its messages stay in English: %s", file, error)
    return entries


@cache
def finder(language: str, context: str) -> Finder:
    return Finder([key for key in catalogue(language) if key.partition(CONTEXT)[2] == context])
