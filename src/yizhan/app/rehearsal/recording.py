"""Reads what happened, in the real database or in the scratch one."""

from yizhan.app.rehearsal import rewind
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.core.rehearsal import Answer, Spend
from yizhan.db.connection import Db
from yizhan.pipeline.inbox import turn_key
from yizhan.pipeline.ingest import BACKLOG, OWN, STOPPED
from yizhan.pipeline.outbox import reply_key
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.tables.traces import Trace
from yizhan.web.tables import pins

MOST_TURNS = 20_000
_NEVER_TAKEN_UP = {BACKLOG.code, OWN.code, STOPPED.code}


@frozen
class RecordedTurn:
    trace: Trace
    said: tuple[Message, ...]
    answer: Answer

    @property
    def question(self) -> str:
        parts = (part for each in self.said for part in (each.text, *(a.transcript for a in each.attachments)))
        return "\n".join(filter(None, parts))

    @property
    def had_a_turn(self) -> bool:
        return self.trace.code not in _NEVER_TAKEN_UP

    @property
    def replayable(self) -> bool:
        """Media would have to be fetched from the platform again."""
        media = [each for message in self.said for each in message.attachments if not each.transcript]
        return self.had_a_turn and bool(self.question) and not media

    def events(self) -> list[Event]:
        """What cannot be answered again is still there to be read."""
        return [
            Event(
                message.key,
                message.sender.partition(":")[2],
                message.text,
                None if message.chat == message.sender else message.chat.partition(":")[2],
                at=message.at,
                sender_name=message.sender_name,
                mentioned=message.mentioned,
                bot=message.from_bot,
                quoted=message.quoted,
                attachments=message.attachments,
                route=message.route,
                backlog=not self.replayable and self.trace.code != OWN.code,
                own=message.role == "owner",
            )
            for message in self.said
        ]


@frozen
class ReplayBatch:
    """Turns that are replayed in order, on one copy taken back to `start`."""

    start: float
    turns: list[RecordedTurn]
    approvals: list[Approval]
    """Those that were opened or decided since `start`."""
    pin: pins.Pin | None = None


def replay_batches(db: Db, since: float | None) -> list[ReplayBatch]:
    if since is None:
        return _pinned(db)
    ids = rewind.traces_since(db, since, MOST_TURNS + 1)
    if len(ids) > MOST_TURNS:
        raise Problem(
            "That period holds over {most_turns:,} turns.", next_step="Choose a shorter one.", most_turns=MOST_TURNS
        )
    return [_batch(db, since, _turns(db, ids))]


def recorded(db: Db, trace_id: int) -> RecordedTurn | None:
    """None for a turn that nobody's message started, such as a scheduled task's."""
    trace = traces.get(db, trace_id)
    said = tuple(each for each in messages.of_trace(db, trace_id) if each.role != "assistant" and not each.injected)
    return RecordedTurn(trace, said, _answer(db, trace, turn_key(said[0].id))) if trace and said else None


def _pinned(db: Db) -> list[ReplayBatch]:
    if not (every := pins.every(db)):
        raise Problem("No conversation is pinned.", next_step="Pin one with `yizhan rehearse --pin CHAT`.")
    found = [(pin, _turns(db, pin.traces)) for pin in every]
    return [_batch(db, min((turn.said[0].at for turn in turns), default=pin.at), turns, pin) for pin, turns in found]


def _batch(db: Db, start: float, turns: list[RecordedTurn], pin: pins.Pin | None = None) -> ReplayBatch:
    return ReplayBatch(start, turns, approvals.active_since(db, start), pin)


def _turns(db: Db, ids: list[int]) -> list[RecordedTurn]:
    return [turn for trace in ids if (turn := recorded(db, trace))]


def _answer(db: Db, trace: Trace, key: str) -> Answer:
    if draft := approvals.by_cause(db, f"draft:{key}"):
        chat, text = draft.arguments.get("to", trace.chat), draft.arguments.get("text", "")
    else:
        replies = (messages.by_key(db, chat, reply_key(chat, key)) for chat in (trace.chat, trace.asker))
        chat, text = next(((reply.chat, reply.text) for reply in replies if reply), (trace.chat, ""))
    documents = tuple(sorted({source["document"] for source in trace.sources}))
    spend = Spend(trace.model_calls, trace.prompt_tokens + trace.completion_tokens, trace.cost)
    return Answer(trace.verdict, trace.reason, text, chat != trace.chat, documents, spend)
