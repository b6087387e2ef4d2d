"""`yizhan rehearse`."""

import re
import sys
from collections import Counter
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, printable, with_space
from yizhan.core.errors import Problem
from yizhan.core.rehearsal import DEFAULT_MAX_TOKENS, Answer, Change, Comparison, RehearsalPlan, RehearsalReport, Spend

if TYPE_CHECKING:
    from yizhan.plugin_system.context import Context

app = typer.Typer()

DEFAULT_PERIOD = "7d"
SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
WORDS: dict[Change, str] = {
    "changed": "changed",
    "silenced": "newly silent",
    "woken": "newly answered",
    "reworded": "reworded",
    "indirect": "following a changed turn",
    "same": "the same",
}


@app.command()
def rehearse(
    since: Annotated[
        str | None, typer.Option(help="A period (30m, 12h, 7d, 2w) or a date.", show_default=DEFAULT_PERIOD)
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A candidate config.yaml.")] = None,
    documents: Annotated[Path | None, typer.Option(help="A file or folder of candidate documents.")] = None,
    max_tokens: Annotated[int, typer.Option(min=0, help="The cap on model spend.")] = DEFAULT_MAX_TOKENS,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what it would take.")] = False,
    pinned: Annotated[bool, typer.Option("--pinned", help="Replay the pins, and exit with 1 if one breaks.")] = False,
    pin: Annotated[str | None, typer.Option(metavar="CHAT", help="Pin this chat's current conversation.")] = None,
    unpin: Annotated[int | None, typer.Option(metavar="N", min=1, max=2**31, help="Remove a pin.")] = None,
    pins: Annotated[bool, typer.Option("--pins", help="List the pins.")] = False,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Replay real history on a scratch copy, and show which answers a change would alter. Nothing is sent."""
    about_pins = pins or pin is not None or unpin is not None
    if sum((since is not None, pinned, about_pins)) > 1:
        raise Problem("--since, --pinned and the options that edit pins do not go together.", next_step="Give one.")

    async def work(real: "Context") -> bool:
        if about_pins:
            await _edit_pins(real, pin, unpin, as_json=as_json)
            return True
        start = None if pinned else _start_of(since or DEFAULT_PERIOD, real.clock.now(), real.settings().zone)
        plan = RehearsalPlan(start, _read(config) if config else None, documents, max_tokens)
        return await _rehearse(real, plan, only_estimate=estimate, as_json=as_json)

    if not with_space(home, space, work):
        raise typer.Exit(1)


async def _rehearse(real: "Context", plan: RehearsalPlan, *, only_estimate: bool, as_json: bool) -> bool:
    from rich.console import Console

    from yizhan.app.rehearsal.replay import Rehearsals

    rehearsals = Rehearsals(real)
    estimate = await rehearsals.estimate(plan)
    if only_estimate and as_json:
        print_json(asdict(estimate))
    else:
        line = f"Turns to replay: {estimate.turns}. Estimate: {_spend(estimate.spend)}."
        if estimate.at_most != estimate.spend:
            line += f" If the change reaches every prompt: {_spend(estimate.at_most)}."
        print(line, file=sys.stdout if only_estimate else sys.stderr, flush=True)
    if only_estimate:
        return True
    with Console(stderr=True).status("Copying") as status:
        report = await rehearsals.run(plan, lambda done, total: status.update(f"Replayed {done} of {total}"))
    if as_json:
        print_json(asdict(report) | {"before": asdict(report.before), "after": asdict(report.after)})
    else:
        _show(report, real.settings().zone)
    return not (report.stopped or report.broken_pins)


async def _edit_pins(real: "Context", chat: str | None, gone: int | None, *, as_json: bool) -> None:
    from yizhan.web.tables import pins

    if gone is not None:
        await real.store.write(pins.remove, gone)
    if chat is not None:
        await real.store.write(pins.add, chat, real.clock.now())
    every = await real.store.read(pins.every)
    if as_json:
        print_json({"pins": [asdict(each) for each in every]})
    else:
        lines = (f"Pin {each.id}: {each.chat or '(erased)'}, turns: {len(each.traces)}" for each in every)
        print_text("\n".join(lines) or "No conversation is pinned.")


def _start_of(period: str, now: float, zone: ZoneInfo) -> float:
    if found := re.fullmatch(r"(\d{1,6}) ?([mhdw])", period.strip().lower()):
        return max(0.0, now - int(found[1]) * SECONDS[found[2]])
    try:
        day = datetime.fromisoformat(period.strip())
        return max(0.0, day.replace(tzinfo=day.tzinfo or zone).timestamp())
    except (ValueError, OverflowError):
        raise Problem(f"{period!r} is not a period.", next_step="Write 30m, 12h, 7d, 2w or 2026-03-02.") from None


def _read(config: Path) -> str:
    from yizhan.config.loading import read_text

    if not config.is_file():
        raise Problem(f"There is no file {config}.", next_step="Copy config.yaml, edit the copy, and name that.")
    return read_text(config)


def _show(report: RehearsalReport, zone: ZoneInfo) -> None:
    for each in report.comparisons:
        if each.needs_reading:
            _side_by_side(each, zone)
    counts = Counter(each.change for each in report.comparisons)
    lines = [
        ", ".join(f"{counts[change]} {words}" for change, words in WORDS.items()) + ".",
        f"These turns take {_spend(report.before)} now, and would take {_spend(report.after)}.",
        f"The rehearsal itself took {_spend(report.spent)}.",
        f"Turns left out, as erased or resting on media: {report.left_out}." if report.left_out else "",
        *report.warnings,
        f"It stopped early, at {counts.total()} of {report.estimate.turns}. {report.stopped}" if report.stopped else "",
        *(f"Pin {pin} is broken." for pin in report.broken_pins),
    ]
    print_text("\n".join(filter(None, lines)))


def _side_by_side(each: Comparison, zone: ZoneInfo) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    who = each.asker if each.asker == each.chat else f"{each.asker} in {each.chat}"
    when, pin = datetime.fromtimestamp(each.at, zone), f", pin {each.pin}" if each.pin else ""
    title = "Not as pinned" if each.change == "same" else WORDS[each.change].capitalize()
    print_text(f"{title}: {who}, {when:%Y-%m-%d %H:%M}{pin}\n> {each.question}")
    sides = {"As pinned": each.happened} if each.breaks_pin else {}
    sides |= {"Now": each.before} if each.change == "same" else {"Now": each.before, "With the change": each.after}
    table = Table(*(Column(name, ratio=1, overflow="fold") for name in sides), expand=True)
    table.add_row(*(Text(printable(_described(answer))) for answer in sides.values()))
    Console().print(table, "")


def _described(answer: Answer) -> str:
    from yizhan.channels.markup import render

    how = f"({answer.verdict}{', privately' * answer.private}: {answer.reason})"
    return f"{render(answer.text, 'plain')}\n{how}".strip()


def _spend(spend: Spend) -> str:
    if not spend.calls:
        return "no model calls"
    cost = f", cost {spend.cost:.4f}" if spend.cost else ""
    return f"{spend.calls} model call{'s' * (spend.calls > 1)} ({spend.tokens:,} tokens{cost})"
