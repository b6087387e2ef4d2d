"""Tells a word that may be a misspelt or shortened word of time."""

from yizhan.grammar.tokens import Token

_WORDS = """today tomorrow tonight monday tuesday wednesday thursday friday saturday sunday morning afternoon evening
    midnight weekend weekday every daily weekly monthly minutes january february august september october november
    december""".split()  # noqa: SIM905
_SHORT_WORDS = ("next", "week", "month")
"""Too many ordinary words are one letter away from these."""


def resembles_time(token: Token) -> bool:
    from jellyfish import damerau_levenshtein_distance as distance

    word = token.word
    is_exact = not {word, word.removesuffix("s"), f"{word}s"}.isdisjoint(_WORDS)
    if is_exact or not token.is_latin or not 2 < len(word) < 13:
        return False
    has_vowel = bool(set(word) & set("aeiouy"))
    for known in (each for each in (*_WORDS, *_SHORT_WORDS) if each[0] == word[0]):
        if known in _WORDS and len(word) > 3 and distance(word, known) <= 1 + (len(known) > 7 and len(word) > 6):
            return True
        shortens = not has_vowel or (known == "tomorrow" and len(word) > 3)
        letters = iter(known)
        if shortens and all(letter in letters for letter in word):
            return True
    return False
