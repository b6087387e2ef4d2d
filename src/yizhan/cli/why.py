"""`yizhan why`."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.core.errors import Problem
from yizhan.core.readers import OPERATOR
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.traces import Trace
from yizhan.pipeline.why import explain
from yizhan.plugin_system.context import Context

app = typer.Typer()


@app.command()
def why(
    trace: Annotated[int | None, typer.Argument(help="A trace's number.", min=1, max=2**62)] = None,
    chat: Annotated[str | None, typer.Option(help="Only this chat, such as tg:42.")] = None,
    last: Annotated[int, typer.Option("--last", "-n", min=1, max=10_000, help="How many turns.")] = 1,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Explain the latest turns, answered or not."""

    async def show(opened: Context) -> None:
        if trace is None:
            found = await opened.store.read(traces.latest, last, chat)
        else:
            found = list(filter(None, [await opened.store.read(traces.get, trace)]))
        if not found:
            raise Problem("There is no such turn.", next_step="`yizhan why -n 20` shows the latest in every chat.")
        for each in reversed(found):
            await _show(opened, each, as_json=as_json)

    with_space(home, space, show)


async def _show(space: Context, trace: Trace, *, as_json: bool) -> None:
    said = await space.store.read(messages.of_trace, trace.id)
    if as_json:
        rows = [{"chat": m.chat, "role": m.role, "text": m.text, "state": m.state} for m in said]
        print_json(asdict(trace) | {"messages": rows})
        return
    when = datetime.fromtimestamp(trace.at, space.settings().zone)
    print_text(f"#{trace.id}  {when:%F %T}  {trace.asker} in {trace.chat}  ({trace.seconds:.1f} s)")
    for message in said:
        print_text(f"  {'<' if message.role == 'assistant' else '>'} {' '.join(message.text.split())[:300]}")
    for line in await space.store.read(explain, trace, OPERATOR, "en"):
        print_text(f"  {line}")
