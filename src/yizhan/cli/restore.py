"""`yizhan restore`."""

from pathlib import Path
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, print_text
from yizhan.config.home import Home
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets

app = typer.Typer()


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="Written by `yizhan backup`.", exists=True, dir_okay=False)],
    replace: Annotated[bool, typer.Option("--replace", help="Set aside the data that is there.")] = False,
    home: HomeOption = None,
) -> None:
    """Check a backup and put it in place. The server must be stopped."""
    from yizhan.app import backups

    secrets = Secrets()
    try:
        spaces = backups.restore(Home.find(home), file, secrets, replace=replace)
    except Problem as problem:
        raise Problem(secrets.scrub(str(problem))) from None
    print_text(f"Restored: {', '.join(spaces) or 'the config, as the backup has no data'}.")
    if erased := sum(spaces.values()):
        print_text(f"Accounts erased since that backup, and so left out: {erased}.")
