"""Tells a chat that a long run is still going. Each wait is twice the last, so an hour's work sends six messages."""

import math

from yizhan.agent.progress import progress_of
from yizhan.agent.run import AgentRun
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.db.connection import Db
from yizhan.pipeline import outbox
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.tools.subtasks import subtask_number

FIRST_WAIT = 30.0
SUBTASK_FIRST_WAIT = 120.0

WORKING = Phrase("Still working. Steps so far: {steps}.")
SUBTASK_WORKING = Phrase("Subtask {n} is still running. Steps so far: {steps}.")
PLAN = Phrase("{done} of {all} items are done. Now: {now}")
HINT = Phrase("Write to me to change course, or send /stop.")


async def send_update_if_due(run: AgentRun, hooks: PipelineHooks, now: float) -> None:
    turn = run.turn
    first_wait = FIRST_WAIT if turn.messages else SUBTASK_FIRST_WAIT
    # A run that was just taken up again, as after an approval, has not kept anyone waiting.
    if now - turn.now < first_wait:
        return
    number = int(math.log2(max(0.0, now - run.journal.began) / first_wait + 1))
    if number > run.updates_sent and _is_awaited(run) and not any(withholds(turn) for withholds in hooks.withholds):
        await run.journal.job.commit(_post, run, number, now)
        run.updates_sent = number


def _is_awaited(run: AgentRun) -> bool:
    if run.turn.messages:
        return not (run.turn.scheduled or run.turn.messages[0].from_bot)
    return subtask_number(run.journal.run) is not None


def _post(db: Db, run: AgentRun, number: int, now: float) -> None:
    turn, language = run.turn, run.turn.language
    progress, subtask = progress_of(db, run.journal.run, turn.asker.identity), subtask_number(run.journal.run)
    parts = [(SUBTASK_WORKING if subtask else WORKING).say(language, n=subtask, steps=progress.tools.total())]
    left = sorted((item for item in progress.plan if item.state != "done"), key=lambda item: item.state != "doing")
    # A group is told only the count: it is not known until the end whether it may read what the run has seen.
    tells_plan = bool(left) and not (turn.chat.is_group or run.profile.documents_only)
    if tells_plan:
        count = len(progress.plan)
        parts.append(PLAN.say(language, done=count - len(left), all=count, now=escape(left[0].text)))
    text = "\n\n".join([*parts, *[HINT.say(language)] * (number == 1)])
    cause, provenance = f"{run.journal.run}:progress:{number}", progress.provenance if tells_plan else None
    outbox.post(db, turn.chat.id, text, now, cause=cause, provenance=provenance, is_progress=True)
