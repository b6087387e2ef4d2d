"""What messages leave behind them: their files, and the text that was read from those."""

from collections.abc import Collection, Sequence

from sqlalchemy import Text, delete, exists, select, type_coerce

from yizhan.db.connection import Db
from yizhan.db.tables import blobs
from yizhan.media.tables import media_texts
from yizhan.pipeline.tables.messages import Message, messages

EXPORT, MEMORY_GRAPH = "yizhan-export.json", "memory.html"
"""The files that we make from what is held on a person."""


def release(db: Db, gone: Sequence[Message]) -> bool:
    """Call it before the messages lose their details. Returns whether a sweep now has files to look at."""
    files = [(message.at, file.ref) for message in gone for file in message.attachments]
    stored = {ref for _, ref in files if ref.startswith(blobs.REF_PREFIX)}
    blobs.release(db, stored)
    if downloaded := [at for at, ref in files if ref not in stored]:
        drop_texts_without_files(db, since=min(downloaded))
    return bool(stored)


def drop_texts_without_files(db: Db, since: float = 0) -> None:
    """Nothing ties a downloaded file to its text, which is only a cache: all that could be meant goes."""
    has_file = exists().where(blobs.blobs.c.hash == media_texts.c.hash)
    db.run(delete(media_texts).where(media_texts.c.at >= since, ~has_file))


def remove_exports(db: Db, chats: Collection[str]) -> None:
    """Those sent to these chats, with memory graphs. They repeat what has just been removed, and can be made again."""
    with_files = type_coerce(messages.c.details, Text).contains(f'"{blobs.REF_PREFIX}')
    sent = select(messages).where(messages.c.chat.in_(sorted(chats)), messages.c.role == "assistant", with_files)
    files = [file for row in db.all(sent) for file in Message(*row).attachments]
    blobs.remove(db, {file.ref for file in files if file.name in (EXPORT, MEMORY_GRAPH)})
