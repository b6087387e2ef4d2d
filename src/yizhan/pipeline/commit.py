"""The transaction that ends a turn: its effects, its trace, its reply and the job that sends it."""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Entry
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.locks import Locks, locks_of
from yizhan.identity.end_users import account_of
from yizhan.identity.tables import chats
from yizhan.jobs import work as jobs
from yizhan.pipeline import outbox
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import expectations, messages, traces
from yizhan.pipeline.tables.messages import State
from yizhan.pipeline.tables.traces import Trace
from yizhan.pipeline.turn import Outcome, TraceStep, Turn

PRIVATE = TraceStep("readers", "the reply needs more than this group may see, so it went to the asker alone", EVERYONE)


def locks_for(turn: Turn, outcome: Outcome) -> Locks:
    """The chat, and each of the asker's accounts, which is also the id of their direct chat."""
    if outcome.transaction or (more := locks_of((*outcome.effects, *outcome.once_said))) is None:
        return None
    return {turn.chat.id, *turn.asker.identities, *map(account_of, turn.asker.identities), *more}


def record(db: Db, turn: Turn, outcome: Outcome, hooks: PipelineHooks, now: float) -> None:
    trace = record_outcome(db, turn, outcome, now)
    _carry_forward(db, turn, outcome, now)
    for hook in hooks.after_turn:
        hook(db, turn, outcome, trace)
    schedule_next_turn(db, turn.chat.id, now)


def schedule_next_turn(db: Db, chat: str, now: float) -> None:
    for work in {TakeTurn(chat, message.immediate) for message in messages.waiting(db, chat)}:
        # A turn that is already scheduled keeps its merge window.
        if not jobs.is_scheduled(db, work):
            jobs.add(db, work, now)


def record_outcome(db: Db, turn: Turn, outcome: Outcome, now: float) -> int:
    """Returns the trace's id. A task, which has no messages, needs only this."""
    for effect in outcome.effects:
        effect(db)
    if private := _is_private(turn, outcome):
        outcome = replace(outcome, steps=(*outcome.steps, PRIVATE))
    if turn.command and outcome.verdict.kind == "answered":
        outcome = replace(outcome, verdict=replace(outcome.verdict, counts_as="other"))
    began = turn.messages[-1].at if turn.messages else turn.now
    trace = record_trace(db, turn.chat.id, turn.asker.identity, outcome, now, now - began)
    state: State = "refused" if outcome.verdict.shut_out else "done"
    for message in turn.messages:
        messages.set_state(db, message.id, state, trace=trace, conversation=turn.chat.conversation)
    reply = outbox.answer(db, turn, outcome, now, trace=trace) if outcome.text or outcome.files else None
    if reply is not None and not private:
        for said in outcome.once_said:
            said(db, reply)
    elif reply is not None and turn.command:
        # A command's output stays out of prompts. The direct chat lacks the command, so it must be marked.
        outbox.keep_out_of_prompts(db, reply, trace=trace)
    return trace


def record_silence(
    db: Db, chat: str, sender: str, ids: Sequence[int], verdict: Verdict, now: float, state: State = "done"
) -> None:
    """For messages that get no turn."""
    trace = record_trace(db, chat, sender, Outcome(verdict), now, 0.0)
    conversation = chats.get(db, chat).conversation
    for message in ids:
        messages.set_state(db, message, state, trace=trace, conversation=conversation)


def record_trace(db: Db, chat: str, asker: str, outcome: Outcome, now: float, seconds: float) -> int:
    trace = Trace(
        chat=chat,
        asker=asker,
        at=now,
        seconds=seconds,
        verdict=outcome.verdict.kind,
        code=outcome.verdict.code,
        reason=outcome.verdict.reason.en,
        sources=list(map(_cited, outcome.sources)),
        steps=[
            {"kind": s.kind, "text": s.text, "audience": None if s.audience is None else sorted(s.audience)}
            for s in outcome.steps
        ],
        grounds=outcome.provenance.to_json(),
        model_calls=outcome.model_calls,
        counts_as=outcome.verdict.counts_as,
        **vars(outcome.usage),
    )
    return traces.add(db, trace)


def _cited(source: Entry) -> Json:
    """With enough to tell who may read it after the entry itself has been replaced."""
    return {
        "entry": source.id,
        "document": source.title,
        "where": source.where,
        "audience": sorted(source.audience),
        "parent": [source.collection, source.parent],
    }


def _is_private(turn: Turn, outcome: Outcome) -> bool:
    return bool(outcome.text or outcome.files) and not turn.readers.may_see_all(outcome.needs)


def _carry_forward(db: Db, turn: Turn, outcome: Outcome, now: float) -> None:
    if outcome.verdict.kind == "ignored":
        return
    asker = turn.asker.identity
    if turn.language != turn.chat.language:
        chats.set_language(db, turn.chat.id, turn.language)
    # Asking why, in the middle of a question, does not abandon it.
    if turn.expected and turn.command != ("why", ""):
        expectations.clear(db, asker, turn.chat.id)
    if expects := outcome.expects:
        for chat in {turn.chat.id, asker} if _is_private(turn, outcome) else {turn.chat.id}:
            expectations.put(db, asker, chat, expects.topic, expects.data, now + expects.seconds)
