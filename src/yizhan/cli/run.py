"""`yizhan run`."""

import gc
import logging
from enum import StrEnum
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, with_runtime
from yizhan.config.home import Home

app = typer.Typer()


class Role(StrEnum):
    GATEWAY = "gateway"
    WORKER = "worker"
    MEMORY = "memory"
    WEB = "web"


@app.command()
def run(
    role: Annotated[list[Role] | None, typer.Option(help="Take only this role. Repeat it for several.")] = None,
    home: HomeOption = None,
) -> None:
    """Run the channels, the work and the web server in the foreground."""
    # Start-up makes many objects and frees few, so collecting during it only delays the first reply.
    # The server turns collection on again once it is up.
    gc.disable()
    from yizhan.app import roles
    from yizhan.app.run import run_until_stopped

    found = Home.find(home)
    chosen = [each.value for each in dict.fromkeys(role or list(Role))]
    if not role and roles.is_taken(found, "memory"):
        chosen.remove("memory")
    with roles.holding(found, chosen):
        with_runtime(home, lambda runtime: run_until_stopped(runtime, chosen), log_level=logging.INFO)
