"""Brings in history from a JSON Lines file. Nothing is answered, and a message is taken once."""

import asyncio
import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from zoneinfo import ZoneInfo

from yizhan.config.settings import SIM_CHANNEL
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience, chat_audience
from yizhan.db.store import Store
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, Problem
from yizhan.plugins.memory.lines import entry_for
from yizhan.plugins.memory.tables import history
from yizhan.search.index import Index

BATCH = 200
MOST_BAD_LINES = 1000
FIELDS = ("id", "chat", "sender", "text", "at")
EARLIEST, LATEST = 1e8, 4e9
"""Numbers outside these are not seconds since 1970: they are milliseconds, or a date written without dashes."""

_LINE = re.compile(r"\S[^\n]*")
"""Not `splitlines`, which holds every line at once and also breaks at separators that JSON allows inside a string."""


@frozen
class ImportedMessage:
    number: int
    """Its line in the file."""
    key: str
    chat: str
    sender: str
    text: str
    at: float


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    bad: dict[int, str] = field(default_factory=dict)
    """What is wrong, by line number."""


def chat_named(name: str) -> str:
    """A name with no channel is a chat of `yizhan simulate`."""
    return name if ":" in name else f"{SIM_CHANNEL}:{name}"


def chat_members(chat: str) -> Audience:
    """A file does not say whether a chat is a group. No group shares its id with a person, so both labels are safe."""
    return chat_audience(chat, group=True) | chat_audience(chat, group=False)


async def import_history(store: Store, index: Index, text: str, zone: ZoneInfo, mask: Callable[[str], str]) -> Imported:
    result = Imported()
    good = await asyncio.to_thread(_read_all, text, zone, result.bad)
    good = sorted((replace(said, text=mask(said.text)) for said in good), key=lambda said: (said.chat, said.at))
    for start in range(0, len(good), BATCH):
        await store.write(_store, good[start : start + BATCH], result)
        await index.wait_for_indexing()
    return result


def _read_all(text: str, zone: ZoneInfo, bad: dict[int, str]) -> list[ImportedMessage]:
    good: list[ImportedMessage] = []
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    number, counted_to = 1, 0
    for line in _LINE.finditer(text):
        number, counted_to = number + text.count("\n", counted_to, line.start()), line.start()
        try:
            good.append(_read(number, line[0], zone))
        except Problem as problem:
            bad[number] = str(problem)
        if len(bad) > MOST_BAD_LINES:
            first = min(bad)
            raise Problem(
                "The file has more than {most_bad_lines:,} bad lines, so nothing was imported.",
                next_step="The first is line {first}: {bad}",
                most_bad_lines=MOST_BAD_LINES,
                first=first,
                bad=bad[first],
            )
    return good


def _read(number: int, line: str, zone: ZoneInfo) -> ImportedMessage:
    try:
        fields = json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Problem("It is not a JSON object.", next_step="Write one whole message on each line.")
    for name in FIELDS:
        value = fields.get(name)
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise Problem(
                '"{name}" is missing or is not text.',
                next_step="Give each of: {fields}.",
                name=name,
                fields=", ".join(FIELDS),
            )
        if name != "text" and not str(value).strip():
            raise Problem('"{name}" is empty.', next_step="Fill it in.", name=name)
    key, chat, sender = (_id(fields[name]) for name in FIELDS[:3])
    return ImportedMessage(
        number, key, chat_named(chat), sender, str(fields["text"]), _time(str(fields["at"]).strip(), zone)
    )


def _id(value: str | float) -> str:
    """Data frames export 42 as 42.0, which is still that person."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _time(written: str, zone: ZoneInfo) -> float:
    try:
        at = datetime.fromisoformat(written) if "-" in written else None
        seconds = float(written) if at is None else (at if at.tzinfo else at.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError):
        seconds = math.nan
    if not EARLIEST <= seconds <= LATEST:
        raise Problem(
            '"at" is not a time: {written!r}.',
            next_step="Write it like 2026-03-02T10:00:00+08:00, or as seconds since 1970.",
            written=written[:40],
        )
    return seconds


def _store(db: Db, batch: Sequence[ImportedMessage], result: Imported) -> None:
    for chat, of_chat in groupby(batch, lambda said: said.chat):
        prefix, new = chat.partition(":")[0] + ":", []
        for said in of_chat:
            name = said.sender.removeprefix(prefix)
            added = messages.add(
                db,
                chat=chat,
                key=said.key,
                role="user",
                sender=prefix + name,
                sender_name=name,
                text=said.text,
                at=said.at,
                state="done",
                details={},
            )
            stored = messages.by_key(db, chat, said.key)
            if stored and added:
                result.added += 1
                new += [(stored, entry_for(stored, chat_members(chat)))] if said.text.strip() else []
            elif stored and stored.at != said.at and stored.text not in ("", said.text):
                result.bad[said.number] = "Another message of this chat has the same id. Give it one of its own."
            else:
                result.known += 1
        history.add(db, chat, new)
