"""Comparing and combining audiences."""

from yizhan.core.readers import EVERYONE, Audience

NOBODY: Audience = frozenset({"nobody"})
"""A label that no reader has."""


def narrower(first: Audience, second: Audience) -> Audience:
    """An audience that admits only readers whom both admit."""
    if first >= EVERYONE:
        return second
    return first if second >= EVERYONE else first & second or NOBODY


def covers(wide: Audience, narrow: Audience) -> bool:
    """Whether `wide` admits every reader whom `narrow` does."""
    return wide >= EVERYONE or wide >= narrow - NOBODY
