"""How someone writes, as figures. Words come only from the lists here, so a profile can hold nothing private."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from yizhan.core.frozen import frozen

LISTED = (
    "please, thanks, thank you, sorry, kindly, regards, sure, ok, okay, yeah, yep, nope, lol, haha, btw, hey, cool, "
    "cheers, no worries, got it, sounds good, will do, 您, 请, 谢谢, 麻烦, 辛苦, 抱歉, 不好意思, 收到, 好的, 好滴, "
    "好嘞, 没问题, 稍等, 嗯, 哈哈, 哦, 呀, 啦, 吧, 呢, 嘛, 亲"
)
HABITS = {
    "emoji": ("use an emoji", r"[\U0001f300-\U0001faff\u2600-\u27bf]|\[[\u4e00-\u9fff]{1,3}\]"),
    "full_stop": ("end with a full stop", r"(?<!\.)[.。]\s*$"),
    "exclamation": ("use an exclamation mark", r"[!！]"),
    "question": ("ask a question", r"[?？]"),
    "tilde": ("use a tilde (~)", r"[~～]"),
    "lower_case": ("begin with a lower-case letter", r"^[a-z]"),
    "lines": ("write more than one line", r"\n"),
    "markup": ("use lists, headings or bold", r"(?m)^\s*(?:[-*#]+|\d+[.、]) |\*\*"),
}
OFTEN, SOMETIMES, SELDOM = 0.6, 0.2, 0.05
MOST_WORDS = 8


@frozen
class StyleTraits:
    length: int
    """Of the middle message, in characters."""
    habits: dict[str, float]
    """The share of messages that show each."""
    words: list[str]
    """Those of the listed ones that they use, the commonest first."""


def traits_of(texts: Sequence[str]) -> StyleTraits:
    shown = Counter(habit for text in texts for habit in _habits_in(text))
    used = Counter(word for text in texts for word in _words_in(text))
    return StyleTraits(
        round(median(map(len, texts))),
        {habit: round(shown[habit] / len(texts), 3) for habit in HABITS},
        [word for word, count in used.most_common(MOST_WORDS) if count >= max(2, SELDOM * len(texts))],
    )


def paragraph(traits: StyleTraits) -> str:
    by_rate: dict[str, list[str]] = {}
    for habit, share in traits.habits.items():
        rate = (
            "Usually" if share >= OFTEN else "Sometimes" if share >= SOMETIMES else "Do not" if share < SELDOM else ""
        )
        if rate and habit in HABITS and (rate, habit) != ("Do not", "question"):
            by_rate.setdefault(rate, []).append(HABITS[habit][0])
    sentences = [
        f"Write as the owner of this account does. Their usual message is about {traits.length} characters long.",
        *(f"{rate}: {'; '.join(habits)}." for rate, habits in by_rate.items()),
        f"Words they often use: {', '.join(traits.words)}." if traits.words else "",
        'Lines marked "Recalled from style" are their past replies: copy the manner, and take no facts from them.',
    ]
    return " ".join(filter(None, sentences))


def style_similarity(written: str, real: str) -> float:
    """From 0 to 1: the mean of how alike the two are in length, in habits and listed words, and in wording."""
    if not written or not real:
        return 0.0
    length = min(len(written), len(real)) / max(len(written), len(real))
    manner = _overlap(*({*_habits_in(text), *_words_in(text)} for text in (written, real)))
    wording = _overlap(
        *({text[n : n + 2].casefold() for n in range(max(1, len(text) - 1))} for text in (written, real))
    )
    return fmean([length, manner, wording])


def _habits_in(text: str) -> list[str]:
    return [habit for habit, (_, pattern) in HABITS.items() if re.search(pattern, text)]


def _words_in(text: str) -> list[str]:
    spaced = f" {' '.join(re.findall('[a-z]+', text.casefold()))} "
    return [word for word in LISTED.split(", ") if (f" {word} " in spaced if word.isascii() else word in text)]


def _overlap(ours: set[str], theirs: set[str]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0
