"""Deleting a message is recalling it: features already know to drop whatever they made from a recalled one."""

from collections.abc import Sequence

from yizhan.core.events import Event
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.pipeline.hooks import Arrival, PipelineHooks
from yizhan.pipeline.scrubbing import release_files
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message


def delete_message(db: Db, said: Sequence[Message], hooks: PipelineHooks, now: float) -> None:
    """The rows stay, blank, so that a platform which delivers one again is not answered again."""
    release_files(db, said, now)
    for message in said:
        messages.rewrite(db, message.id, text="", details={}, state="recalled")
    groups = {chat: chats.get(db, chat).is_group for chat in {message.chat for message in said}}
    for message in said:
        group = message.chat.partition(":")[2] if groups[message.chat] else None
        event = Event(message.key, message.sender.partition(":")[2], "", group, kind="recall")
        for hook in hooks.on_arrival:
            hook(db, Arrival(event, message.chat, message.sender, message.id, now))
