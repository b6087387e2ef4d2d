"""What a chat's readers may be shown of its conversation so far."""

from itertools import takewhile

from yizhan.core.frozen import frozen
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.pipeline.tables import exchanges, messages
from yizhan.pipeline.tables.exchanges import Exchange
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Turn, parse_command
from yizhan.search.tables import entries

MOST_UNSEEN = 20


@frozen
class History:
    exchanges: list[Exchange]
    unseen: list[Message]
    """Said since the last exchange without the model: group talk, commands, scheduled messages."""
    withdrawn_from: int | None
    """The first exchange that rests on something now deleted or forbidden. Later ones may repeat it, so they go too."""

    @property
    def provenance(self) -> Provenance:
        return Provenance.of([*(exchange.provenance for exchange in self.exchanges), self.unseen_provenance])

    @property
    def unseen_provenance(self) -> Provenance:
        return Provenance.of(message.provenance for message in self.unseen)


def load_history(db: Db, turn: Turn) -> History:
    stored = exchanges.of(db, turn.chat.id, turn.chat.conversation)
    current = _current_audiences(db, [exchange.provenance for exchange in stored])
    kept = list(takewhile(lambda exchange: exchange.provenance.is_visible_to(turn.readers, current), stored))
    withdrawn_from = stored[len(kept)].id if len(kept) < len(stored) else None

    said = messages.latest(
        db, turn.chat.id, MOST_UNSEEN, after=kept[-1].upto if kept else 0, before=turn.messages[0].id
    )
    said = [m for m in said if m.conversation == turn.chat.conversation and m.state in ("done", "sent") and m.text]
    # A check that runs each hour would crowd out all else, and would read as a request that is still open.
    said = [m for m in said if not (m.is_progress or m.details.get("finding") is not None)]
    if said and said[-1].role == "user" and said[-1].trace is not None:
        # Its reply was stored after this turn's message, and without it the model might do that errand again.
        replies = (m for m in messages.of_trace(db, said[-1].trace) if m.role == "assistant" and m.chat == turn.chat.id)
        said += [reply for reply in replies if reply.state in ("queued", "sending", "sent") and reply.text]
    in_prompt = {exchange.reply for exchange in kept}
    # What a command printed is for the person: it may name things that have since been withdrawn.
    # The report of a stop stays, or the model would take the stopped request for one that is still to be done.
    commands = {message.trace for message in said if parse_command(message.text) and not message.stops}
    said = [message for message in said if message.id not in in_prompt and message.trace not in commands - {None}]
    current = _current_audiences(db, [message.provenance for message in said])
    return History(kept, [m for m in said if m.provenance.is_visible_to(turn.readers, current)], withdrawn_from)


def _current_audiences(db: Db, provenance: list[Provenance]) -> dict[int, frozenset[str]]:
    ids = Provenance.of(provenance).entries
    return entries.audiences(db, sorted(ids)) if ids else {}
