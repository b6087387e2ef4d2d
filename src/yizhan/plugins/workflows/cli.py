"""`yizhan flow`: workflows."""

import asyncio
import uuid
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.config.settings import TERMINAL_CHAT
from yizhan.core.json import Json
from yizhan.core.readers import OPERATOR
from yizhan.plugin import Problem
from yizhan.plugins.workflows.folder import FlowFolder

if TYPE_CHECKING:
    from yizhan.plugin import Context, Db
    from yizhan.plugins.workflows.graph import Graph

app = typer.Typer(help="Check, run, inspect, resume and cancel workflows.", no_args_is_help=True)

Flow = Annotated[str, typer.Argument(metavar="FILE", help="A file, or the name of one in the home's flows folder.")]
RunNumber = Annotated[int, typer.Argument(metavar="RUN", help="A number from `yizhan flow list`.")]
Mermaid = Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid drawing.")]
LISTED = 50


@app.command()
def check(flow: Flow, mermaid: Mermaid = False, home: HomeOption = None) -> None:
    """Name every mistake that can be seen before it runs."""
    from yizhan.plugins.workflows import views

    graph = with_space(home, None, lambda opened: _graph(flow, opened))
    edges = sum(len(node.outgoing) for node in graph.nodes)
    inputs = ", ".join(each.name + " (optional)" * (not each.required) for each in graph.inputs) or "none"
    verdict = f"No mistakes. Nodes: {len(graph.nodes)}. Edges: {edges}. Inputs: {inputs}."
    print_text(views.mermaid(graph.nodes) if mermaid else verdict)


@app.command()
def run(
    flow: Flow,
    inputs: Annotated[
        list[str] | None, typer.Option("--input", metavar="NAME=VALUE", help="One of its inputs. Repeat it for more.")
    ] = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Run it as the operator, until it ends or has to wait. Exits 1 if it fails."""
    from yizhan.plugins.workflows import service

    if odd := [each for each in inputs or () if "=" not in each]:
        raise Problem(f"--input {odd[0]!r} has no value.", next_step="Write it as NAME=VALUE.")
    given = dict(each.split("=", 1) for each in inputs or ())

    async def start(opened: "Context") -> Json:
        graph = await _graph(flow, opened)
        origin = service.Origin(f"terminal:{uuid.uuid4().hex}", TERMINAL_CHAT, TERMINAL_CHAT, "nothing")
        started = await opened.store.write(service.start, graph, given, origin, opened.clock.now())
        return await _follow(opened, started.id)

    _conclude(with_space(home, space, start), as_json)


@app.command()
def resume(
    number: RunNumber,
    reset: Annotated[list[str] | None, typer.Option(metavar="NODE", help="Redo it and all after it.")] = None,
    approve: Annotated[int | None, typer.Option(metavar="N", min=1, max=10**9, help="Approve this first.")] = None,
    reject: Annotated[int | None, typer.Option(metavar="N", min=1, max=10**9, help="Reject this first.")] = None,
    reply: Annotated[str, typer.Option(help="The text that goes with the decision.")] = "",
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Go on with a run that was cut off, waits, failed or was cancelled."""
    from yizhan.identity.directory import person_of
    from yizhan.plugins.workflows import service

    if (approve and reject) or (reply and not (approve or reject)):
        raise Problem("That is not one decision.", next_step="Give --approve N or --reject N, and --reply with it.")

    def take_up(db: "Db", opened: "Context") -> None:
        found, settings, now = service.find(db, number), opened.settings(), opened.clock.now()
        if decided := approve or reject:
            service.decide(
                db, found, decided, person_of(db, settings, TERMINAL_CHAT), now, approve=bool(approve), text=reply
            )
        service.resume(db, settings, service.find(db, number), now, reset=reset or ())

    async def go_on(opened: "Context") -> Json:
        await opened.store.write(take_up, opened)
        return await _follow(opened, (await opened.store.read(service.find, number)).top)

    _conclude(with_space(home, space, go_on), as_json)


@app.command()
def cancel(number: RunNumber, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Stop a run, and withdraw the approvals that it waits for."""
    from yizhan.plugins.workflows import service

    def stop(db: "Db", opened: "Context") -> None:
        service.cancel(db, opened.settings(), service.find(db, number), opened.clock.now())

    with_space(home, space, lambda opened: opened.store.write(stop, opened))
    print(f"Cancelled run {number}.")


@app.command("list")
def list_(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show the home's workflows, and the latest runs."""
    from yizhan.plugins.workflows import tables

    async def show(opened: "Context") -> None:
        names = list(await asyncio.to_thread(FlowFolder(opened).files))
        latest = [
            {"run": each.id, "at": _when(opened, each.created), "state": each.state}
            | {"flow": each.flow, "starter": each.starter}
            for each in await opened.store.read(tables.page, limit=LISTED)
        ]
        if as_json:
            print_json({"flows": names, "runs": latest})
            return
        print_text(f"Workflows in {opened.home.path / 'flows'}: {', '.join(names) or 'none'}")
        for each in latest:
            print_text("{run:>6}  {at}  {state:9}  {flow}  {starter}".format(**each))

    with_space(home, space, show)


@app.command()
def show(
    number: RunNumber,
    mermaid: Mermaid = False,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Show each node's state. --json adds their outputs."""
    from yizhan.plugins.workflows import service, views

    def tell(db: "Db", opened: "Context") -> None:
        found = service.find(db, number)
        listed, summary = views.view_of(db, found).nodes, views.summary_of(db, found, OPERATOR)[0]
        if mermaid:
            print_text(views.mermaid([node for node, _ in listed], {row.node: row.state for _, row in listed}))
        elif as_json:
            nodes = {
                row.node: {"type": row.type, "state": row.state, "error": row.error}
                | {"outputs": views.values_of(db, found, row.node, OPERATOR, opened.secrets)}
                for _, row in listed
            }
            print_json({"run": found.id, "flow": found.flow} | summary | {"nodes": nodes})
        else:
            for _, row in listed:
                print_text(f"{row.state:9}  {row.node} ({row.type})  {row.error}".rstrip())
            _tell(_with_times(opened, summary) | {"run": found.id})

    with_space(home, space, lambda opened: opened.store.read(tell, opened))


async def _graph(flow: str, space: "Context") -> "Graph":
    flows = FlowFolder(space)
    return await asyncio.to_thread(
        lambda: flows.read(Path(flow) if Path(flow).is_file() else flows.files().get(flow, Path(flow)))
    )


async def _follow(space: "Context", number: int) -> Json:
    from yizhan.plugins.workflows import service, views
    from yizhan.plugins.workflows.terminal import run_in_terminal

    await run_in_terminal(space, number)
    return _with_times(
        space, await space.store.read(lambda db: views.summary_of(db, service.find(db, number), OPERATOR)[0])
    )


def _with_times(space: "Context", summary: Json) -> Json:
    for wait in summary.get("waiting", ()):
        if wait.get("until"):
            wait["until"] = _when(space, wait["until"])
    return summary


def _when(space: "Context", at: float) -> str:
    return datetime.fromtimestamp(at, space.settings().zone).isoformat(timespec="seconds")


def _conclude(summary: Json, as_json: bool) -> None:
    (print_json if as_json else _tell)(summary)
    if summary["state"] in ("error", "cancelled"):
        raise typer.Exit(1)


def _tell(summary: Json) -> None:
    from yizhan.plugins.workflows.values import as_text

    state, again = summary["state"], f"yizhan flow resume {summary.get('run')}"
    print_text(f"Run {summary['run']}: {state}." if "run" in summary else "Completed.")
    for name, value in summary["outputs"].items():
        print_text(f"{name}: {as_text(value)}")
    if "error" in summary:
        print_text(f"{summary['error']}\n`{again}` tries again, and with `--reset NODE` repeats that node's writes.")
    for wait in summary.get("waiting", ()):
        if number := wait.get("approval"):
            print_text(
                f"{wait['node']} waits for a person: /approve {number} in chat, or `{again} --approve {number}`."
            )
        elif not wait["until"]:
            print_text(f"{wait['node']} waits for a choice in the console, as this is a trial.")
        else:
            print_text(f"{wait['node']} waits until {wait['until']}. A server goes on then, or use `{again}`.")
