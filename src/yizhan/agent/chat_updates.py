"""What was posted to a chat while its turn ran: a subtask's report, a scheduled message, an alert."""

from dataclasses import replace

from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn, parse_command
from yizhan.search.tables import entries

LOOKED_AT = 20
LONGEST = 2000


def others_wait_since(db: Db, turn: Turn) -> float | None:
    waiting = messages.waiting(db, turn.chat.id)
    others = (m for m in waiting if m.sender != turn.asker.identity and not (m.from_bot or m.immediate))
    return min((m.at for m in others if m.mentioned or parse_command(m.text)), default=None)


def messages_during_turn(db: Db, turn: Turn) -> list[Message]:
    since = messages.latest(db, turn.chat.id, LOOKED_AT, after=turn.messages[0].id)
    # A request for approval is in no conversation, and the reply to a command is for the person alone.
    ours = [m for m in since if m.role == "assistant" and m.conversation == turn.chat.conversation and not m.reply_to]
    posted = [m for m in ours if m.at >= turn.now and m.text and not m.is_progress]
    current = entries.audiences(db, sorted(Provenance.of(message.provenance for message in posted).entries))
    return [replace(m, text=m.text[:LONGEST]) for m in posted if m.provenance.is_visible_to(turn.readers, current)]
