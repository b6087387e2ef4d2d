"""`yizhan simulate`."""

from contextlib import AsyncExitStack
from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import typer
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from yizhan.cli.common import HomeOption, SpaceOption, input_lines, print_json, with_space
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.json import Json

if TYPE_CHECKING:
    from yizhan.app.simulation import Simulation
    from yizhan.plugin_system.context import Context

app = typer.Typer()

EXAMPLE = '{"at": "2026-03-02T10:00:00+08:00", "sender": "ada", "text": "hello"}'


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    at: datetime | None = None
    sender: str = Field(default="user", min_length=1)
    text: str | None = None
    chat: str | None = None
    mention: bool = False
    bot: bool = False

    def time(self, zone: ZoneInfo, default: float) -> float:
        return default if self.at is None else self.at.replace(tzinfo=self.at.tzinfo or zone).timestamp()


@app.command()
def simulate(home: HomeOption = None, space: SpaceOption = None) -> None:
    """Play JSON lines from standard input on a scratch copy and a virtual clock. Nothing is sent or kept."""
    with_space(home, space, _simulate)


async def _simulate(space: "Context") -> None:
    from yizhan.app import simulation as simulations

    zone, simulation, number = space.settings().zone, None, 0
    async with AsyncExitStack() as stack:
        async for text in input_lines():
            number += 1
            if not text.strip():
                continue
            line = _parse(text, number)
            if simulation is None:
                simulation = await stack.enter_async_context(
                    simulations.simulate(space, line.time(zone, space.clock.now()))
                )
            print_json(await _play(simulation, line, zone))


def _parse(text: str, number: int) -> Line:
    try:
        return Line.model_validate_json(text)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        what = ": ".join([*map(str, error["loc"]), error["msg"]])
        raise Problem(f"Line {number}: {what}.", next_step=f"Write each line like {EXAMPLE}.") from None


async def _play(simulation: "Simulation", line: Line, zone: ZoneInfo) -> Json:
    await simulation.move_to(line.time(zone, simulation.clock.now()))
    trace = None
    if line.text is not None:
        group = None if line.chat in (None, line.sender) else line.chat
        event = Event(
            simulation.new_id(),
            line.sender,
            line.text,
            group,
            sender_name=line.sender,
            mentioned=line.mention,
            bot=line.bot,
        )
        trace = await simulation.play(event)
    return {
        "verdict": trace and trace.verdict,
        "code": trace.code if trace else "",
        "reason": trace.reason if trace else "",
        "model_calls": trace.model_calls if trace else 0,
        "sources": [{"document": s["document"], "where": s["where"]} for s in trace.sources] if trace else [],
        "replies": [
            {
                "chat": sent.chat,
                "text": sent.text,
                "at": datetime.fromtimestamp(sent.at, zone).isoformat(timespec="seconds"),
            }
            | ({"buttons": {button.label: button.command for button in sent.buttons}} if sent.buttons else {})
            for sent in simulation.take_sent()
        ],
    }
