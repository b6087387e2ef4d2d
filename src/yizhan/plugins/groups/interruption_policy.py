"""Whether more words from the asker should make us begin our answer again."""

from yizhan.plugins.groups.message_features import stable_random

FALLS_BY = 0.7


def interrupts(text: str, so_far: int, limit: int) -> bool:
    """The first always does. The chance then falls, so that someone who never stops typing still gets an answer."""
    return so_far < limit and stable_random(text, so_far) < FALLS_BY**so_far
