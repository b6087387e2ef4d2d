"""A turn whose tool call waits for a person. The turn ends, so its chat is free, and a job takes the run up later."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from yizhan.agent.journal import PARKED
from yizhan.agent.run import AgentRun
from yizhan.agent.tasks import task_turn
from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval, State
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of
from yizhan.jobs import work as jobs
from yizhan.jobs.tables.jobs import in_lane
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import messages, steps
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Outcome, Turn

WAITING = Phrase("That needs approval (number {n}). I will carry on once it is decided.")

AWAITING_APPROVAL = Verdict("held", "awaiting_approval", Phrase("a tool call waits for approval"))


@frozen
class ResumeTurn(jobs.JobSpec):
    kind = "resume-turn"
    chat: str
    run: str
    approval: int

    @property
    def queue(self) -> jobs.Queue:
        return TakeTurn(self.chat).queue

    @property
    def lane(self) -> str:
        return TakeTurn(self.chat).lane

    @property
    def key(self) -> str:
        return self.run


def awaiting_approval(run: AgentRun, approval: Approval) -> Outcome:
    turn = run.turn
    record = {
        "messages": [message.id for message in turn.messages],
        "text": turn.text,
        "rounds": len(run.transcript.rounds) + 1,
    }
    return Outcome(
        AWAITING_APPROVAL,
        WAITING.say(turn.language, n=approval.number),
        effects=(lambda db: steps.put(db, run.journal.run, PARKED, record),),
        # The notice is public, but the calls before it may not be.
        steps=tuple(replace(step, audience=turn.asker.audience) for step in run.steps),
        steered=turn if run.transcript.steers else None,
        usage=run.usage,
        model_calls=run.model_calls,
    )


def suspended_turn(db: Db, settings: Settings, work: ResumeTurn, now: float) -> Turn | None:
    """None if it was stopped, taken back or erased meanwhile."""
    record = steps.of(db, work.run).get(PARKED)
    if record is None or approvals.get(db, work.approval) is None:
        return None
    said = tuple(filter(None, (messages.get(db, message) for message in record["messages"])))
    if len(said) < len(record["messages"]) or any(message.state == "recalled" for message in said):
        return None
    turn = task_turn(db, settings, f"{work.run}:after:{work.approval}", said[0].sender, work.chat, record["text"], now)
    # It stays in the conversation where it was asked, though the chat may have begun another.
    chat = replace(turn.chat, conversation=said[0].conversation or turn.chat.conversation)
    return replace(turn, chat=chat, messages=said, asker=person_of(db, settings, said[0].sender, said[0].sender_name))


def held_turns(db: Db, chat: str, asker: str) -> list[tuple[Approval, str]]:
    """This person's turns here that wait for an approval or go on after one, each with its journal's key."""
    held = [(approval, _held_run(approval)) for approval in approvals.pending_in(db, chat, "tool")]
    resumed = (ResumeTurn(**job.payload) for job in in_lane(db, TakeTurn(chat).lane) if job.kind == ResumeTurn.kind)
    every = [*held, *((approvals.get(db, work.approval), work.run) for work in resumed)]
    theirs = [(approval, run) for approval, run in every if approval and run and approval.asker == asker]
    return [(approval, run) for approval, run in theirs if PARKED in steps.of(db, run)]


def holding(db: Db, asked: Sequence[Message]) -> State | None:
    """Once it is decided the turn goes on, and ends with another verdict."""
    held = held_turns(db, asked[0].chat, asked[0].sender)
    return next((each.state for each, run in held if asked[-1].id in steps.of(db, run)[PARKED]["messages"]), None)


def cancel_held(db: Db, approval: Approval, run: str, now: float) -> None:
    """Nothing more is run or said."""
    steps.clear(db, run)
    approval_service.withdraw(db, approval.id, now)
    jobs.cancel(db, ResumeTurn(approval.chat, run, approval.id))


def delete_journals(db: Db, asked: Iterable[Approval]) -> None:
    """The journals of the turns that these held."""
    for run in filter(None, map(_held_run, asked)):
        steps.clear(db, run)


def _held_run(approval: Approval) -> str | None:
    parked = approval.parked
    return str(parked["payload"]["run"]) if parked and parked["kind"] == ResumeTurn.kind else None
