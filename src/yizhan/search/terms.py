"""Text to the terms that are matched. For comparing texts outside the index, too.

To quote without a model: take `question_terms` of each of the question's `Index.phrasings`, weigh them with
`Index.weights`, and see which of them are among a sentence's `terms`. All of this is CPU work, and the first Chinese
text loads dictionaries for most of a second, so call it off the event loop.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from yizhan.search import stopwords

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

LONGEST_WORD = 64
MOST_PHRASINGS = 8

_HAN = "\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_OTHER_UNSPACED = "\u0e00-\u0eff\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"  # Thai, Lao, kana, hangul
_UNSPACED = _HAN + _OTHER_UNSPACED
_OPENING = rf"(?:\W*+(?:[{_UNSPACED}]{{1,2}}|[^\W{_UNSPACED}]+)){{1,6}}"
_SHORT_PREFIX = r"(?<![a-z])([a-z]{1,2})-([a-z]+)"  # e-mail and wi-fi are also written as one word
_ADDRESS = r" ?\(https?://\S{1,500}\)"
_INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff]"


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)


def normalise(text: str) -> str:
    """Lower case, half-width forms and simplified script. The length may change."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKC", _pattern(_INVISIBLE).sub("", text)).casefold().replace("’", "'")
    return _simplifier()(text.replace("\0", " ")) if _pattern(f"[{_HAN}]").search(text) else text


def terms(text: str) -> list[str]:
    """With repeats and in no useful order: stemmed words, and for Chinese both words and pairs of characters."""
    return _terms(normalise(text))


def entry_terms(text: str, context: str = "") -> list[str]:
    """`terms` of both. The first words of the text and of each line of context name the subject, so count thrice."""
    parts = [*normalise(context).splitlines(), normalise(text)]
    openings = (opening.group() for opening in map(_pattern(_OPENING).match, parts) if opening)
    return _terms(" ".join(parts)) + 2 * _terms(" ".join(openings))


def strip_greetings(question: str) -> str:
    """Normalised, and less its greetings, pleases and thanks. It is still a sentence."""
    return _without_greetings(normalise(question))


def _without_greetings(text: str) -> str:
    bare = _pattern(stopwords.COURTESY).sub(" ", text).lstrip(" ,.!;:?。、~").rstrip(" ,.!;:?。、~")
    return " ".join(bare.split()) or text


def subject_of(question: str) -> str:
    """Normalised, and less the words that make it a question: "Where do I park?" is about "park"."""
    text = strip_greetings(question)
    return " ".join(_pattern(stopwords.GRAMMAR).sub(" ", text).split()) or text


def model_input(context: str, text: str) -> str:
    """A text under its two nearest headings, as an embedder or a reranker reads it. Links' addresses only distract."""
    *_, outer, inner = "", "", *context.splitlines()
    # A file's name often repeats its title, and every token costs time.
    headings = inner if inner in outer or not outer else f"{outer} > {inner}"
    return _pattern(_INVISIBLE).sub("", f"{headings}\n{_pattern(_ADDRESS).sub('', text)}".strip())


def question_terms(question: str) -> list[str]:
    """The distinct `terms` that say what a question is about. One that is nothing but filler keeps its filler."""
    return list(_question_terms(normalise(question)))


@lru_cache(maxsize=64)
def _question_terms(normalised: str) -> tuple[str, ...]:
    """Kept for a moment, as one turn puts its question to several collections."""
    text = _without_greetings(normalised)
    return tuple(dict.fromkeys(_terms(_pattern(stopwords.GRAMMAR).sub(" ", text)) or _terms(text)))


def phrasings(question: str, synonyms: Iterable[Sequence[str]]) -> list[str]:
    """The question itself, then the same with other words from `search.synonyms`. Let the best of them count."""
    found = [question]
    for group in synonyms:
        words = [normalise(word) for word in group]
        said = _pattern("|".join(map(_as_whole_word, sorted(words, key=len, reverse=True))))
        for phrasing in map(normalise, tuple(found)):
            if match := said.search(phrasing):
                before, after = phrasing[: match.start()], phrasing[match.end() :]
                found += [f"{before} {word} {after}" for word in words if word != match.group()]
        del found[MOST_PHRASINGS:]
    return found


def _as_whole_word(word: str) -> str:
    start = "(?<![a-z0-9])" if word[:1].isascii() else ""
    end = "s?(?![a-z0-9])" if word[-1:].isascii() else ""
    return start + r"\s+".join(map(re.escape, word.split())) + end


def _terms(normalised: str) -> list[str]:
    if "-" in normalised:
        joined = ("".join(word) for word in _pattern(_SHORT_PREFIX).findall(normalised))
        normalised = " ".join([normalised, *joined])
    if normalised.isascii():
        return _stemmer().analyze(normalised)
    runs = _pattern(f"[{_UNSPACED}]+")
    found = _stemmer().analyze(runs.sub(" ", normalised))
    for run in runs.findall(normalised):
        found += map(str.__add__, run, run[1:])
        found += _segmenter()(run) if _pattern(f"[{_HAN}]").search(run) else [run[:LONGEST_WORD]]
    return found


@cache
def _stemmer() -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_WORD))
    return builder.filter(Filter.ascii_fold()).filter(Filter.stemmer("english")).build()


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


@cache
def _segmenter() -> Callable[[str], list[str]]:
    import rjieba

    cut: Callable[[str], list[str]] = rjieba.cut
    return cut
