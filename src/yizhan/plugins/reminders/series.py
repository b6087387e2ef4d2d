"""A reminder as whoever reviews scheduled messages sees it."""

import hashlib
import re
from dataclasses import replace

from yizhan.pipeline.outbox import Series
from yizhan.plugin import Db
from yizhan.plugins.reminders import formatting, repository, tables


def series_of(db: Db, key: str) -> Series | None:
    if (reminder := tables.get(db, key)) is None:
        return None
    turn = re.match(r"turn:\d+", key)
    return Series(
        f"reminder:{key}:{hashlib.sha256(reminder.text.encode()).hexdigest()[:16]}",
        formatting.subject(reminder),
        turn[0] if turn else "",
        goes_on=reminder.due is not None,
        cancel=lambda db: repository.cancel(db, key),
        note_held=lambda db: tables.put(db, replace(reminder, message=None)),
    )
