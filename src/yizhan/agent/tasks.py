"""A turn for work that no message began: a subtask, a workflow's node, a call from another program."""

from yizhan.config.settings import Settings
from yizhan.core.language import reply_language
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.pipeline.turn import Turn


def task_turn(db: Db, settings: Settings, key: str, identity: str, chat_id: str, text: str, now: float) -> Turn:
    """With the permissions that `identity` has now. `key` names the task's journal, so it is unique and stable."""
    chat, asker = chats.get(db, chat_id), person_of(db, settings, identity)
    language = reply_language(text, chat.language, settings.language)
    return Turn(key, chat, (), text, asker, readers_of(settings, chat, asker), language, now)
