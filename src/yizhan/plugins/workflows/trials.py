"""A trial is a run of a draft, in which a node that would act waits to be told whether to act or to pretend."""

from dataclasses import replace
from typing import Literal

from yizhan.config.settings import Settings
from yizhan.core.json import Json
from yizhan.plugin import Db, Phrase, Problem
from yizhan.plugins.workflows import progress, tables
from yizhan.plugins.workflows.graph import DONE
from yizhan.plugins.workflows.node import NodeContext, NodeType
from yizhan.plugins.workflows.tables import Run

LONGEST = 86400.0
"""Seconds, after which a trial that was left waiting ends."""
NOT_RUN = Phrase("({port} of {node}, which was only pretended)")
NOBODY = Phrase("(nobody: this is a trial)")


class AwaitingChoice(Exception):
    pass


async def attempt(step: NodeContext, kind: NodeType) -> Json:
    """The node's outputs. Raises AwaitingChoice."""
    choice = step.row.choice
    if choice == "real" or not await kind.would_act(step):
        return await kind.run(step, step.node.config)
    if choice in ("", "asked") and step.run.trial == "ask":
        raise AwaitingChoice
    await step.job.commit(_mark_pretended, step)
    language = (await step.turn()).language
    if step.node.type == "human_intervention":
        decided = {"decided_by": NOBODY.say(language)}
        if choice == "reject":
            return decided | {"rejected": "rejected"}
        return decided | {"human_reply": "", "context_data": kind.arguments(step, step.node.config).get("context_data")}
    if step.node.type == "wait":
        return {"value": kind.arguments(step, step.node.config).get("value")}
    ports = {edge.source_port for edge in step.node.outgoing} - {DONE}
    return {port: NOT_RUN.say(language, port=port, node=step.node.id) for port in sorted(ports)}


def _mark_pretended(db: Db, step: NodeContext) -> None:
    if (row := tables.node(db, step.run.id, step.row.node)) and not row.choice:
        tables.save_node(db, replace(row, choice="pretend"))


def choose(
    db: Db, settings: Settings, run: Run, node: str, choice: Literal["real", "pretend", "reject"], now: float
) -> None:
    """To act for real is still to go through every approval that a real run would."""
    row = tables.node(db, run.id, node)
    if row is None or (row.state, row.choice) != ("waiting", "asked"):
        raise Problem("That node is not waiting for your choice.", next_step="Look at the run again.")
    progress.schedule(db, run, replace(row, state="ready", choice=choice, started=None), now)
    progress.update_run_state(db, settings, run, now)
