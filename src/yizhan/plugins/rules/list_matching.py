"""Block and allow lists. A block always wins, except over an allowed phrase that holds the blocked word."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from yizhan.core.readers import Person
from yizhan.core.verdict import Verdict
from yizhan.pipeline.intents import words_of
from yizhan.plugin import Phrase
from yizhan.plugins.rules.keywords import Fold

PERSON_BLOCKED = Verdict("ignored", "sender_blocked", Phrase("the sender is blocked"), shut_out=True)
CHAT_BLOCKED = Verdict("ignored", "chat_blocked", Phrase("this chat is blocked"), shut_out=True)
WORD_BLOCKED = Verdict("ignored", "word_blocked", Phrase("the message has a blocked word"), shut_out=True)


class Listed(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def subject(self) -> str: ...

    @property
    def blocked(self) -> bool: ...


def admitted(listings: Sequence[Listed], asker: Person, chat: str) -> bool:
    """A keyword lets nobody in."""
    return any(_about(listings, asker, chat, blocked=False))


def barred(
    listings: Sequence[Listed], asker: Person, chat: str, text: str, fold: Fold, *, command: bool
) -> Verdict | None:
    """Owners cannot be locked out: even in a blocked chat, their commands work."""
    person_blocked, chat_blocked = _about(listings, asker, chat, blocked=True)
    if asker.owner:
        return CHAT_BLOCKED if chat_blocked and not command else None
    if person_blocked or chat_blocked:
        return PERSON_BLOCKED if person_blocked else CHAT_BLOCKED
    keywords = [each for each in listings if each.kind == "keyword"]
    if not any(each.blocked for each in keywords):
        return None
    said = _spaced(text, fold)
    for allowed in (each for each in keywords if not each.blocked):
        said = said.replace(_keyword(allowed.subject, fold), "|")
    return WORD_BLOCKED if any(each.blocked and _keyword(each.subject, fold) in said for each in keywords) else None


def _about(listings: Sequence[Listed], asker: Person, chat: str, *, blocked: bool) -> tuple[bool, bool]:
    named = {(each.kind, each.subject) for each in listings if each.blocked == blocked}
    return any(("person", identity) in named for identity in asker.identities), ("chat", chat) in named


def _spaced(text: str, fold: Fold) -> str:
    """Whole words are compared, so that blocking "ass" spares "class", and spaces do not hide 赌 博."""
    return "".join(f"<{word}>" for word in words_of(fold(text)))


@lru_cache(maxsize=8192)
def _keyword(keyword: str, fold: Fold) -> str:
    # One with no word in it matches nothing, rather than everything.
    return _spaced(keyword, fold) or "<>"
