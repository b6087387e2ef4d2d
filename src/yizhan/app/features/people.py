"""Conversations, linked accounts, the first meeting, and a person's own data."""

from collections.abc import Sequence

from yizhan.app.space import Space
from yizhan.gate.intents import registry
from yizhan.store import entries
from yizhan.store.db import Db
from yizhan.store.messages import Message
from yizhan.turns import linking
from yizhan.turns.at_once import Interceptor
from yizhan.turns.conversations import Conversations
from yizhan.turns.feature import Feature
from yizhan.turns.meeting import Meeting
from yizhan.turns.personal_data import Records


def _forget(db: Db, said: Sequence[Message]) -> None:
    times = {message.at for message in said}
    for chat in {message.chat for message in said}:
        entries.remove(db, [entry.id for entry in entries.of_parent(db, "history", chat) if entry.at in times])


def records_of(space: Space) -> Records:
    return Records(space.store, space.index, space.clock, lambda: space.features)


def build(space: Space) -> Feature:
    records = records_of(space)
    meeting = Meeting(lambda: registry(space.settings().screening.intents), space.answers, space.links)
    at_once = [*linking.commands(), records.erase_command]
    return Feature(
        on_arrival=[Interceptor(space.settings, lambda: space.features, at_once).on_arrival],
        commands=[
            *Conversations(space.store, _forget).commands,
            *meeting.commands,
            records.export_command,
            *(each.command for each in at_once),
        ],
        responders=[meeting.respond],
        jobs=records.handlers,
    )
