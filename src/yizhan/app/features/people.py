"""Conversations."""

from collections.abc import Sequence

from yizhan.app.space import Space
from yizhan.store import entries
from yizhan.store.db import Db
from yizhan.store.messages import Message
from yizhan.turns.conversations import Conversations
from yizhan.turns.feature import Feature


def _forget(db: Db, said: Sequence[Message]) -> None:
    times = {message.at for message in said}
    for chat in {message.chat for message in said}:
        entries.remove(db, [entry.id for entry in entries.of_parent(db, "history", chat) if entry.at in times])


def build(space: Space) -> Feature:
    return Feature(commands=Conversations(space.store, _forget).commands)
