"""`manners`: how to behave in a group."""

import re
from datetime import time

from pydantic import Field, field_validator

from yizhan.config.section import Identity
from yizhan.plugin import Phrase, Section

_HOURS = re.compile(r"\s*([01]?\d|2[0-3]):([0-5]\d)\s*[-–~]\s*([01]?\d|2[0-3]):([0-5]\d)\s*")


class GroupChatSettings(Section):
    join: tuple[Identity, ...] = ()
    """Groups in which to speak without being addressed. `tg:*` is every group of a channel."""
    names: tuple[str, ...] = ("Yizhan", "驿站", "小驿")
    """What people call it, in direct chats too. `[]` stops it answering to a name."""
    topics: tuple[str, ...] = ()
    """Subjects that interest it."""
    threshold: float = Field(default=0.5, ge=0, le=1)
    """The interest, from 0 to 1, that a remark needs before it joins in."""
    share: float = Field(default=0.1, ge=0, le=1)
    """The most unasked messages that it writes for each one heard."""
    sleep: str | None = None
    """Sleeping hours, such as `23:00-07:00`, in `timezone`."""
    interruptions: int = Field(default=0, ge=0)
    """How often one answer may be begun again because its asker wrote more."""
    speak_first: tuple[Identity, ...] = ()
    """Groups and direct chats in which to break a silence. It also joins in these groups."""
    lull_minutes: float = Field(default=30, ge=1, le=7 * 24 * 60)
    """How long a silence lasts before it speaks first."""
    openers_a_day: int = Field(default=3, ge=1, le=24)
    """The most tries at speaking first, in one chat in any 24 hours."""

    def joins(self, chat: str) -> bool:
        return _names(self.join, chat) or self.speaks_first(chat)

    def speaks_first(self, chat: str) -> bool:
        return bool(self.speak_first) and _names(self.speak_first, chat)

    @property
    def sleep_hours(self) -> tuple[time, time] | None:
        found = _HOURS.fullmatch(self.sleep or "")
        return (time(int(found[1]), int(found[2])), time(int(found[3]), int(found[4]))) if found else None

    @field_validator("sleep")
    @classmethod
    def _is_hours(cls, hours: str | None) -> str | None:
        if hours is not None and not _HOURS.fullmatch(hours):
            raise ValueError(Phrase('write the hours as "23:00-07:00"'))
        return hours


def _names(chats: tuple[str, ...], chat: str) -> bool:
    return chat in chats or f"{chat.partition(':')[0]}:*" in chats
