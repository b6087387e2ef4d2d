"""`yizhan sources`."""

from datetime import datetime
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, SpaceOption, print_text, with_space
from yizhan.plugin import Context, Problem

app = typer.Typer(help="Sync documents from websites, git, remote folders and wikis.")


@app.command()
def sync(
    name: Annotated[str | None, typer.Argument(help="One source. Without it, all.")] = None,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Sync now, and try again what could not be read. Exits with 1 if a source failed."""
    from yizhan.plugins.sources import service, tables

    async def run(context: Context) -> bool:
        names = [each for each in await service.names(context) if name in (None, each)]
        if not names:
            what = f"There is no source {name!r}." if name else "No source is set up."
            raise Problem(what, next_step="Add it on the console's Sources page, or under `sources` in config.yaml.")
        for each in names:
            await context.store.write(tables.read_again, service.PREFIX + each, only_failed=True)
            if await service.sync(context, each) is None:
                print_text(f"{each}: removed, as it has left the config")
        return await _show(context, [service.PREFIX + each for each in names if each in service.configured(context)])

    if with_space(home, space, run):
        raise typer.Exit(1)


@app.command("list")
def list_sources(home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show each source's last sync, and what it withheld or could not read."""
    with_space(home, space, _show)


async def _show(context: Context, tops: list[str] | None = None) -> bool:
    """True if one failed."""
    from yizhan.plugins.sources import service, tables

    failed, stored = False, await context.store.read(tables.every_state)
    if tops is None:
        tops = sorted(stored.keys() | {service.PREFIX + name for name in service.configured(context)})
        if not tops:
            print_text("No source is set up. Add one on the console's Sources page.")
    for top in tops:
        state, zone = stored.get(top, tables.SyncState()), context.settings().zone
        when = f"synced {datetime.fromtimestamp(state.synced_at, zone):%F %R}" if state.synced_at else "not synced yet"
        print_text(f"{top.removeprefix(service.PREFIX)}: {when}; {await context.store.read(tables.counts, top)}")
        if state.problem:
            failed = True
            print_text(f"  {state.problem}")
        for each in await context.store.read(tables.left_out, top):
            print_text(f"  {'withheld' if each.withheld else 'failed'}: {each.title}: {each.withheld or each.problem}")
    return failed
