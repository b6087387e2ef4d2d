"""`/flow`, and the tools with which the agent starts and inspects runs."""

import asyncio
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Provenance
from yizhan.db.store import Store
from yizhan.pipeline.tasks import Task
from yizhan.pipeline.turn import command_ran
from yizhan.plugin import (
    Call,
    Command,
    Db,
    Effect,
    Outcome,
    Phrase,
    Problem,
    Tool,
    ToolError,
    Turn,
    answered,
    escape,
    tool,
)
from yizhan.plugins.workflows import service, tables, views
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import Graph
from yizhan.plugins.workflows.progress import KEY_PREFIX, LIVE
from yizhan.plugins.workflows.reports import as_lines
from yizhan.plugins.workflows.values import checked_inputs
from yizhan.search.tables import entries
from yizhan.tools.tool import Result

RECENT = 5
HELP = Phrase("list or start workflows; show, cancel or resume run N")
NONE = Phrase("There is no workflow that you may start.")
YOUR_RUNS = Phrase("Your latest runs:")
STARTED = Phrase("Started {flow}. /flow lists your runs.")
RUN = Phrase("Run {n}, {flow}: {state}")
FOR_APPROVAL = Phrase("{node} waits for approval {approval}.")
FOR_TIME = Phrase("{node} waits for its time.")
STATES = {
    "running": Phrase("running"),
    "waiting": Phrase("waiting"),
    "completed": Phrase("completed"),
    "error": Phrase("failed"),
    "cancelled": Phrase("cancelled"),
}

WORKFLOW_STARTED = answered("workflow_started", Phrase("a workflow was started"))
AS_TASK = Phrase("Workflow run {n}")
HOW_TO_SEE = Phrase("See it with /flow show {n}; /flow cancel and /flow resume take the same number.")


@frozen
class FlowChat:
    flows: FlowFolder
    store: Store
    settings: CurrentSettings

    @property
    def command(self) -> Command:
        return Command("flow", HELP, self._answer)

    def tasks(self, db: Db, turn: Turn) -> Iterator[Task]:
        """The runs that the asker began in this chat. One that waits, perhaps for days, is cancelled only by name."""
        for run in (run for state in LIVE for run in tables.page(db, starters=turn.asker.identities, state=state)):
            if run.chat == turn.chat.id and run.cause.startswith(("turn:", "tool:")):
                cancel = partial(service.cancel, settings=self.settings(), run=run, now=turn.now)
                title, details = AS_TASK.say(turn.language, n=run.id), [HOW_TO_SEE.say(turn.language, n=run.id)]
                yield Task(title, details, Provenance(), cancel if run.state == "running" else None)

    async def _answer(self, turn: Turn, arguments: str) -> Outcome:
        if arguments in ("", "list"):
            return await self._list(turn)
        if found := re.fullmatch(r"(show|cancel|resume)\s+#?(\d{1,15})", arguments):
            return await self.store.write(self._steer, turn, found[1], int(found[2]))
        name, *rest = arguments.split(maxsplit=1)
        graph = await asyncio.to_thread(self.flows.load_for, turn.asker, name)
        inputs = checked_inputs(graph, inputs_in("".join(rest), graph))
        origin = service.Origin(f"turn:{turn.key}", turn.asker.identity, turn.chat.id, "result")
        start = partial(service.start, graph=graph, inputs=inputs, origin=origin, now=turn.now)
        text = STARTED.say(turn.language, flow=escape(graph.name))
        return Outcome(WORKFLOW_STARTED, text, effects=(start,))

    async def _list(self, turn: Turn) -> Outcome:
        graphs = await asyncio.to_thread(self.flows.offered_to, turn.asker)
        recent = await self.store.read(tables.page, starters=turn.asker.identities, limit=RECENT)
        parts = ["\n".join(f"- {escape(_usage(graph))}" for graph in graphs) or NONE.say(turn.language)]
        if recent:
            parts += [YOUR_RUNS.say(turn.language), "\n".join(f"- {_headline(turn, run)}" for run in recent)]
        return Outcome(command_ran("flow"), "\n\n".join(parts), audiences=(turn.asker.audience,))

    def _steer(self, db: Db, turn: Turn, verb: str, number: int) -> Outcome:
        run = service.find(db, number, turn.asker)
        if verb == "cancel" and run.state in LIVE:
            run = service.cancel(db, self.settings(), run, turn.now)
        elif verb == "resume":
            run = service.resume(db, self.settings(), run, turn.now)
        summary, provenance = _summary(db, turn, number)
        lines = [
            _headline(turn, run),
            escape(Phrase(summary.get("error", "")).say(turn.language)),
            *as_lines(summary["outputs"]),
        ]
        for wait in summary.get("waiting", ()):
            phrase = FOR_APPROVAL if "approval" in wait else FOR_TIME
            lines.append(phrase.say(turn.language, **wait | {"node": escape(wait["node"])}))
        audiences = (turn.asker.audience, *provenance.audiences)
        text = "\n\n".join(filter(None, lines))
        return Outcome(command_ran("flow"), text, audiences=audiences, rests_on=provenance.entries)

    @property
    def tools(self) -> list[Tool]:
        @tool(effect=Effect.READS, listed=False)
        async def list_workflows(call: Call) -> str:
            """List the workflows (工作流, 流程) that this person may start, their inputs and latest runs."""
            graphs = await asyncio.to_thread(self.flows.offered_to, call.turn.asker)
            recent = await self.store.read(tables.page, starters=call.turn.asker.identities, limit=RECENT)
            offered = [{"name": g.name, "about": g.description, "inputs": list(map(vars, g.inputs))} for g in graphs]
            latest = [{"run": run.id, "name": run.flow, "state": run.state} for run in recent]
            return json.dumps({"workflows": offered, "runs": latest}, ensure_ascii=False)

        @tool(effect=Effect.WRITES, listed=False, per_minute=10)
        async def start_workflow(call: Call, name: str, inputs: dict[str, Any] | None = None) -> Result:
            """Start a workflow (启动工作流) that list_workflows names. Its result is posted here when it ends."""
            turn = call.turn
            if call.key.startswith(KEY_PREFIX):
                raise ToolError("A workflow runs another only through the nodes run_workflow and for_each.")
            graph = await asyncio.to_thread(self.flows.load_for, turn.asker, name)
            origin = service.Origin(f"tool:{call.key}", turn.asker.identity, turn.chat.id, "result", call.provenance)
            run = await call.job.commit(service.start, graph, inputs or {}, origin, turn.now)
            return Result(f"Started as run {run.id}. Do not wait for it.", audience=EVERYONE)

        @tool(effect=Effect.READS, listed=False)
        async def show_workflow_run(call: Call, run: int) -> Result:
            """The state of a workflow's run (工作流进度): what it waits for, its error or its outputs."""
            summary, provenance = await self.store.read(_summary, call.turn, run)
            # The entries travel with the result, so that the answer is withdrawn when one of them is.
            rests_on = await self.store.read(entries.get_many, sorted(provenance.entries))
            return Result(json.dumps(summary, ensure_ascii=False), tuple(rests_on.values()))

        return [list_workflows, start_workflow, show_workflow_run]


def inputs_in(text: str, graph: Graph) -> Json:
    """From `amount=120 reason=taxi to the airport`. Only a declared name begins another value."""
    names = [each.name for each in graph.inputs]
    before, *pairs = re.split(rf"(?:^|\s)({'|'.join(map(re.escape, names)) or '(?!)'})\s*[=＝]", text)
    given = [(name, value.strip()) for name, value in zip(pairs[::2], pairs[1::2], strict=True)]
    if before.strip() and (pairs or len(names) != 1):
        raise Problem(
            "{text!r} is not an input of {flow}.",
            next_step="Use {usage}",
            text=before.strip()[:80],
            flow=graph.name,
            usage=_usage(graph),
        )
    if before.strip():
        given = [(names[0], before.strip())]
    return {name: value[1:-1] if re.fullmatch('["“][^"“”]*["”]', value) else value for name, value in given}


def _summary(db: Db, turn: Turn, number: int) -> tuple[Json, Provenance]:
    run = service.find(db, number, turn.asker)
    summary, provenance = views.summary_of(db, run, turn.asker_readers)
    if run.starter not in turn.asker.identities:
        # An owner may steer anyone's run, but its inputs, results and errors are the starter's.
        return {key: value for key, value in summary.items() if key != "error"} | {"outputs": {}}, Provenance()
    return summary, provenance


def _headline(turn: Turn, run: tables.Run) -> str:
    return RUN.say(turn.language, n=run.id, flow=escape(run.flow), state=STATES[run.state].say(turn.language))


def _usage(graph: Graph) -> str:
    inputs = [f"{each.name}=…" if each.required else f"[{each.name}=…]" for each in graph.inputs]
    return ": ".join(filter(None, [" ".join(["/flow", graph.name, *inputs]), graph.description]))
