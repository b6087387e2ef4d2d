"""Reads a message as the built-in clause readers do, with no database."""

from datetime import datetime
from zoneinfo import ZoneInfo

from yizhan.core.wording import fold, pattern
from yizhan.grammar.clauses import split
from yizhan.grammar.reading import understand
from yizhan.grammar.tokens import Text
from yizhan.plugins.accounts import time_zone
from yizhan.plugins.ledger import budget
from yizhan.plugins.ledger import chat as ledger
from yizhan.plugins.lists import hooks as lists
from yizhan.plugins.memory import reading as memory
from yizhan.plugins.reminders import chat as reminders

NOW = datetime(2026, 3, 2, 10, tzinfo=ZoneInfo("Asia/Shanghai"))
READERS = {
    "lists": (lists.READER.cue, lists.READER.read),
    "reminders": (reminders.READER.cue, reminders.READER.read),
    "budget": (budget.READER.cue, budget.READER.read),
    "ledger": (ledger.READER.cue, ledger.READER.read),
    "memory": (memory.CUE, memory.read),
    "timezone": (time_zone.READER.cue, time_zone.READER.read),
}


def understood(text, *names, now=NOW):
    cued = {name: READERS[name][1] for name in names or READERS if pattern(READERS[name][0]).search(fold(text))}
    return understand(split(Text(text, now)), cued)


def requests_in(text, *names, now=NOW):
    found = understood(text, *names, now=now)
    return [request for reading in found.readings.values() for request in reading.requests] if found else []
