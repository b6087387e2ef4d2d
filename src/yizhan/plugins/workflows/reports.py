"""What a run came to, and telling its chat."""

import uuid
from dataclasses import replace

from yizhan.agent.tasks import task_turn
from yizhan.config.settings import Settings
from yizhan.core.json import Json
from yizhan.core.readers import Readers
from yizhan.core.sources import Provenance
from yizhan.pipeline import outbox
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.workflows import tables
from yizhan.plugins.workflows.graph import DONE
from yizhan.plugins.workflows.tables import Run
from yizhan.plugins.workflows.values import as_text
from yizhan.search.tables import entries

LONGEST_OUTPUT = 6000
COMPLETED = Phrase("{flow} (run {n}) is done.")
FAILED = Phrase("{flow} (run {n}) failed. {error}\n\n/flow resume {n} tries again.")
WITHHELD = Phrase("Its result draws on something that is deleted, or that you may no longer see.")

WORKFLOW_ENDED = answered("workflow_ended", Phrase("a workflow ended"))


def may_read(db: Db, readers: Readers, provenance: Provenance) -> bool:
    current = entries.audiences(db, sorted(provenance.entries)) if provenance.entries else {}
    return readers.unrestricted or provenance.is_visible_to(readers, current)


def starter_turn(db: Db, settings: Settings, run: Run, key: str, text: str, now: float) -> Turn:
    turn = task_turn(db, settings, key, run.starter, run.chat, text, now)
    if turn.chat.is_group or turn.chat.id in turn.asker.identities:
        return turn
    # A turn takes a direct chat to be its asker's, and this one is someone else's.
    return task_turn(db, settings, key, run.starter, run.starter, text, now)


def outputs_of(db: Db, run: Run) -> tuple[Json, Provenance]:
    """Those of its `task_output` nodes so far, with all that they rest on."""
    ends = [row.node for row in tables.nodes_of(db, run.id, "completed") if row.type == "task_output"]
    found = {port: each for node in ends for port, each in tables.values_of(db, run.id, node).items() if port != DONE}
    provenance = Provenance.of([run.provenance, *(each.provenance for each in found.values())])
    return {port: found[port].value for port in sorted(found)}, provenance


def as_lines(outputs: Json) -> list[str]:
    """Markdown."""
    texts = {name: as_text(value) for name, value in outputs.items()}
    cut = {name: text[:LONGEST_OUTPUT] + "…" * (len(text) > LONGEST_OUTPUT) for name, text in texts.items()}
    return [escape(text if len(cut) == 1 else f"{name}: {text}") for name, text in cut.items()]


def report_end(db: Db, settings: Settings, run: Run, now: float) -> None:
    if run.report == "nothing" or run.state not in (("completed", "error") if run.report == "result" else ("error",)):
        return
    told = run if run.report == "result" else replace(run, chat=run.starter)
    # A run that is resumed ends more than once, and each end is its own occasion.
    turn = starter_turn(db, settings, told, f"flow-end:{uuid.uuid4().hex}", "", now)
    slots = {"flow": escape(run.flow), "n": run.id}
    if run.state == "error":
        lines = [FAILED.say(turn.language, **slots, error=escape(Phrase(run.error).say(turn.language)))]
        provenance = Provenance(audiences=frozenset({turn.asker.audience}))
    else:
        outputs, provenance = outputs_of(db, run)
        lines = [COMPLETED.say(turn.language, **slots), *as_lines(outputs)]
        if not may_read(db, turn.asker_readers, provenance):
            lines, provenance = [lines[0], WITHHELD.say(turn.language)], Provenance()
    text, audiences = "\n\n".join(lines), tuple(provenance.audiences)
    outcome = Outcome(WORKFLOW_ENDED, text, audiences=audiences, rests_on=provenance.entries)
    outbox.answer(db, turn, outcome, now, trace=None, scheduled=outbox.Scheduled(run.starter))
