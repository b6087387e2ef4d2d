"""`yizhan db`."""

import asyncio
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, SpaceOption, print_text, with_runtime, with_space

if TYPE_CHECKING:
    from yizhan.plugin_system.context import Context

app = typer.Typer(help="Move to PostgreSQL, and see who is using it.", no_args_is_help=True)


@app.command()
def move(
    replace: Annotated[bool, typer.Option("--replace", help="Set aside the data that is there.")] = False,
    home: HomeOption = None,
) -> None:
    """Copy the home's SQLite data to the `database` in the config, and check every row. The server must be stopped."""
    from yizhan.app.backups import move_to_postgres

    copied = with_runtime(home, lambda it: asyncio.to_thread(move_to_postgres, it.home, it.settings(), replace=replace))
    for space, rows in copied.items():
        print_text(f"{space}: {rows} rows copied and checked.")
    print("The SQLite files are no longer used. Delete them once you are content.")


@app.command()
def processes(home: HomeOption = None, space: SpaceOption = None) -> None:
    """List the processes of a cluster, with their roles and the channels that they own."""

    async def show(opened: "Context") -> None:
        if not opened.store.database.shared:
            print("This home uses SQLite, so it has no cluster. `yizhan doctor` says whether it is running.")
            return
        from yizhan.cluster import member

        channels = [each.id for each in opened.settings().channels if each.enabled and each.space == opened.name]
        for process in (alive := await asyncio.to_thread(member.processes, opened.store.database)):
            owned = f"  owns {', '.join(channels)}" if channels and process.owns_channels else ""
            print_text(f"{process.name}  {process.roles}{owned}")
        if not alive:
            print("No process is running.")

    with_space(home, space, show)
