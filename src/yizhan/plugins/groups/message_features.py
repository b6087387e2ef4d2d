"""What manners need to know of a message. Its words are kept as checksums, so that no text is stored twice."""

import hashlib
from collections.abc import Collection
from zlib import crc32

from yizhan.core.frozen import frozen
from yizhan.pipeline.intents import Intents, words_of

_EMPHASIS = frozenset(words_of("a an the so such very really that this is lol haha 啊呀啦吧了哈真好太很这那是的"))
_ASKING = ("?", "？", "吗", "呢", "几", "啥", "请", "帮")
LONGEST = 2000


@frozen
class MessageFeatures:
    text: str
    at: float
    gist: frozenset[int]
    """Its words, less those that only add emphasis."""
    asks: bool
    """It is a question or a request."""
    social: bool
    quotes: bool
    from_bot: bool


def features_of(
    text: str, at: float, intents: Intents, *, quotes: bool = False, from_bot: bool = False
) -> MessageFeatures:
    text = text[:LONGEST]
    kinds = {name.partition(".")[0] for name in intents.of(text)}
    asks = "social" not in kinds and ("action" in kinds or any(sign in text for sign in _ASKING))
    return MessageFeatures(text, at, fingerprint_of(text), asks, "social" in kinds, quotes, from_bot)


def fingerprint_of(text: str) -> frozenset[int]:
    return frozenset(crc32(word.encode(errors="replace")) for word in words_of(text) if word not in _EMPHASIS)


def similarity(one: frozenset[int], other: Collection[int]) -> float:
    """From 0 to 1."""
    return len(one.intersection(other)) / (len(one.union(other)) or 1)


def stable_random(*seed: object) -> float:
    """Chance, from 0 to 1, that falls the same way whenever the same conversation is played."""
    return int.from_bytes(hashlib.sha256(ascii(seed).encode()).digest()[:4]) / 2**32
