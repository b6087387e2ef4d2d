"""`yizhan run`."""

import gc
import logging
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, with_runtime

if TYPE_CHECKING:
    from yizhan.app.runtime import Runtime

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
    # Most of what start-up makes lives on, so until the server is up the collector looks at each object only once.
    gc.set_threshold(5_000, 1_000)
    from yizhan.app.allocator import keep_heaps_small
    from yizhan.app.run import run_until_stopped
    from yizhan.jobs import roles

    keep_heaps_small()

    async def serve(runtime: "Runtime") -> None:
        chosen, shared = [each.value for each in dict.fromkeys(role or list(Role))], bool(runtime.settings().database)
        if not role and not shared and roles.is_taken(runtime.home, "memory"):
            chosen.remove("memory")
        with roles.holding(runtime.home, chosen, shared=shared):
            await run_until_stopped(runtime, chosen)

    with_runtime(home, serve, log_level=logging.INFO)
