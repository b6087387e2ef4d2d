"""`/tasks` and `/stop`. Neither waits behind the work that it is about."""

from collections.abc import Sequence
from functools import partial

from yizhan.core.json import Json
from yizhan.core.language import Language, Phrase
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.pipeline.commands.dispatch import transactional
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tasks import Task
from yizhan.pipeline.turn import Command, Outcome, Turn, command_ran

RUNNING = Phrase("Under way:")
STOPPED = Phrase("Stopped:")
GOES_ON = Phrase("Not stopped:")
NOTHING_RUNS = Phrase("I am not working on anything for you here.")
NOTHING_TO_STOP = Phrase("There was nothing to stop.")


def task_commands(hooks: PipelineHooks) -> list[Command]:
    return [
        transactional("stop", Phrase("stop what I am doing for you"), _report_stop),
        transactional("tasks", Phrase("show what I am doing for you"), partial(_list, hooks)),
    ]


def stop_tasks(db: Db, tasks: Sequence[Task], language: Language) -> Json:
    """As the message arrives, so that no further step begins. Returns the report, which the command's turn sends."""
    for task in tasks:
        if task.stop:
            task.stop(db)
    stopped = _section(STOPPED, [task for task in tasks if task.stop], language) or NOTHING_TO_STOP.say(language)
    others = _section(GOES_ON, [task for task in tasks if not task.stop], language)
    return {"text": f"{stopped}\n\n{others}".strip(), "grounds": Provenance.of(t.provenance for t in tasks).to_json()}


def _report_stop(db: Db, turn: Turn, _: str) -> Outcome:
    message = turn.messages[0]
    details = dict(message.details)
    report = details.pop("report", {"text": NOTHING_TO_STOP.say(turn.language), "grounds": None})
    messages.rewrite(db, message.id, text=message.text, details=details, state=message.state)
    return _outcome("stop", report["text"], Provenance.from_json(report["grounds"]))


def _list(hooks: PipelineHooks, db: Db, turn: Turn, _: str) -> Outcome:
    tasks = hooks.tasks_of(db, turn)
    text = _section(RUNNING, tasks, turn.language) or NOTHING_RUNS.say(turn.language)
    return _outcome("tasks", text, Provenance.of(task.provenance for task in tasks))


def _outcome(name: str, text: str, provenance: Provenance) -> Outcome:
    return Outcome(command_ran(name), text, audiences=tuple(provenance.audiences), rests_on=provenance.entries)


def _section(heading: Phrase, tasks: Sequence[Task], language: Language) -> str:
    lines = [line for task in tasks for line in (f"- {task.title}", *(f"  - {each}" for each in task.details))]
    return "\n".join([heading.say(language), "", *lines]) if lines else ""
