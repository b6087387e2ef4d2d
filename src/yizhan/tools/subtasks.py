"""Starting, listing and stopping background work."""

from functools import partial
from typing import Annotated

from pydantic import Field

from yizhan.approvals import service as approval_service
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs import work as jobs
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import steps
from yizhan.pipeline.turn import Turn
from yizhan.tools.records import profile_record
from yizhan.tools.tables import subtasks
from yizhan.tools.tables.subtasks import Subtask
from yizhan.tools.tool import Call, Effect, PublicError, Result, Tool, Who, tool

MOST_RUNNING = 5
LISTED = 20
KEY_PREFIX = "subtask:"


@frozen
class RunSubtask(jobs.JobSpec):
    kind = "subtask"
    chat: str
    subtask: int

    @property
    def queue(self) -> jobs.Queue:
        return TakeTurn(self.chat).queue

    @property
    def lane(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        return f"{KEY_PREFIX}{self.subtask}"


def subtask_tools(store: Store) -> list[Tool]:
    subtask_tool = partial(tool, who=Who.TRUSTED, listed=False)

    @subtask_tool(effect=Effect.WRITES, per_minute=10)
    async def start_subtask(call: Call, task: Annotated[str, Field(min_length=1, max_length=8000)]) -> Result:
        """Start a long background task (后台任务). It sees only `task`, has your tools, and reports here."""
        number = await call.job.commit(_start, call, task)
        return Result(f"Subtask {number} has started, and will report here by itself.", audience=EVERYONE)

    @subtask_tool(effect=Effect.READS)
    async def list_subtasks(call: Call) -> Result:
        """List the asker's background subtasks (后台任务) and how each stands."""
        chat, theirs = call.turn.chat, await store.read(subtasks.of_people, call.turn.asker.identities, limit=LISTED)
        here = [each for each in theirs if not chat.is_group or each.chat == chat.id]
        text = "\n".join(f"{each.id} ({each.state}): {each.task[:200]}" for each in here)
        return Result(text or "There are none.", audience=chat.audience)

    @subtask_tool(effect=Effect.WRITES)
    async def stop_subtask(call: Call, number: Annotated[int, Field(gt=0, lt=2**62)]) -> Result:
        """Stop or cancel one of the asker's background subtasks (停止后台任务)."""
        await call.job.commit(_stop_theirs, call.turn, number)
        return Result(f"Subtask {number} is stopped.", audience=EVERYONE)

    @subtask_tool(effect=Effect.WRITES)
    async def steer_subtask(
        call: Call,
        number: Annotated[int, Field(gt=0, lt=2**62)],
        message: Annotated[str, Field(min_length=1, max_length=4000)],
    ) -> Result:
        """Give a running background subtask (后台任务) a change or an addition to its instructions."""
        await call.job.commit(_steer, call, number, message)
        return Result(f"Subtask {number} will read that before its next step.", audience=EVERYONE)

    return [start_subtask, list_subtasks, stop_subtask, steer_subtask]


def subtask_number(run: str) -> int | None:
    return int(run.removeprefix(KEY_PREFIX)) if run.startswith(KEY_PREFIX) else None


def steering_key(run: str) -> str:
    """Names the journal of what a subtask has been told since it began."""
    return f"{run}:steering"


def stop(db: Db, subtask: Subtask, now: float) -> bool:
    """False if it had ended already."""
    if not subtasks.end(db, subtask.id, "stopped"):
        return False
    if subtask.approval:
        approval_service.withdraw(db, subtask.approval, now)
    work = RunSubtask(subtask.chat, subtask.id)
    jobs.cancel(db, work)
    forget_progress(db, subtask.person, work)
    return True


def erase_subtasks(clock: Clock, db: Db, identities: frozenset[str]) -> None:
    for subtask in subtasks.running(db, identities):
        stop(db, subtask, clock.now())
    subtasks.erase(db, identities)


def forget_progress(db: Db, person: str, work: RunSubtask) -> None:
    steps.clear(db, work.key)
    steps.clear(db, steering_key(work.key))
    subtasks.put_plan(db, person, work.key, [])


def _start(db: Db, call: Call, task: str) -> int:
    turn, provenance = call.turn, call.provenance
    if turn.key.startswith(KEY_PREFIX):
        raise PublicError("A subtask cannot start another.", next_step="Do the work yourself.")
    if len(subtasks.running(db, turn.asker.identities)) >= MOST_RUNNING:
        raise PublicError(
            "{most_running} subtasks are running already.",
            next_step="Wait for one, or stop one.",
            most_running=MOST_RUNNING,
        )
    if not turn.chat.is_group:
        # It may have been moved here from a group, whose own talk a direct chat's reader is not known to share.
        kept = {each if turn.asker.readers.may_see(each) else turn.asker.audience for each in provenance.audiences}
        provenance = Provenance(provenance.entries, frozenset(kept))
    new = Subtask(turn.chat.id, turn.asker.identity, task, profile_record(call.profile), provenance.to_json(), turn.now)
    number = subtasks.add(db, new)
    jobs.add(db, RunSubtask(turn.chat.id, number), turn.now)
    return number


def _theirs(db: Db, turn: Turn, number: int) -> Subtask:
    found = subtasks.get(db, number)
    if found is None or found.person not in turn.asker.identities or found.state != "running":
        raise PublicError("The asker has no running subtask {number}.", next_step="Use list_subtasks.", number=number)
    return found


def _stop_theirs(db: Db, turn: Turn, number: int) -> None:
    stop(db, _theirs(db, turn, number), turn.now)


def _steer(db: Db, call: Call, number: int, message: str) -> None:
    subtask, provenance = _theirs(db, call.turn, number), call.provenance
    if subtask.chat != call.turn.chat.id:
        # The words may come from this chat's talk, which is not for the chat that the subtask reports to.
        provenance = Provenance(provenance.entries, frozenset({call.turn.asker.audience}))
    key = steering_key(RunSubtask(subtask.chat, number).key)
    steps.put(db, key, f"{len(steps.of(db, key)):06}", {"text": message, "grounds": provenance.to_json()})
