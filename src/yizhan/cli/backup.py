"""`yizhan backup`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, print_text, with_runtime

app = typer.Typer()


@app.command()
def backup(
    to: Annotated[Path | None, typer.Argument(help="A file or folder.", show_default="backup.folder")] = None,
    home: HomeOption = None,
) -> None:
    """Write all data and the config to one file. The server can keep running."""
    from yizhan.app.backups import back_up

    path = with_runtime(home, lambda it: asyncio.to_thread(back_up, it.home, it.settings(), it.clock.now(), to))
    print_text(str(path))
