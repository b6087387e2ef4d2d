"""`yizhan tui`."""

import io
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

import typer

from yizhan.cli.common import HomeOption, SpaceOption, printable, with_runtime
from yizhan.config.home import MAIN_SPACE
from yizhan.core.errors import Problem, missing_extra
from yizhan.core.events import Reply

if TYPE_CHECKING:
    from yizhan.app.runtime import Runtime
    from yizhan.tui.client import Client

app = typer.Typer()


@app.command()
def tui(home: HomeOption = None, space: SpaceOption = None) -> None:
    """Chat on a full screen, with conversations, tool activity and approvals."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("`yizhan tui` needs a terminal.", next_step="Use `yizhan chat` with pipes.")
    if find_spec("textual") is None:
        raise missing_extra("`yizhan tui`", "tui")

    async def show(runtime: "Runtime") -> int:
        with _log_held_back():
            async with open_client(runtime, space or MAIN_SPACE) as client:
                await client.run_async()
        return client.return_code or 0

    raise typer.Exit(with_runtime(home, show))


@asynccontextmanager
async def open_client(runtime: "Runtime", space: str) -> AsyncIterator["Client"]:
    from yizhan.app.downloads import save_file
    from yizhan.app.terminal import Terminal, open_terminal
    from yizhan.config.settings import TERMINAL_CHAT
    from yizhan.tui.client import Client, Session

    terminal = Terminal(await runtime.space(space))
    client = Client(Session(TERMINAL_CHAT, terminal.space.store, runtime.settings, terminal.say, printable))

    def keep_file(reply: Reply) -> None:
        if reply.file:
            path = save_file(runtime.home, reply.key, reply.file)
            client.notify(printable(str(path)), markup=False, timeout=20)

    async with open_terminal(runtime, space, keep_file, client.show_preview):
        yield client


@contextmanager
def _log_held_back() -> Iterator[None]:
    """It would be drawn over the screen, so it is printed on leaving."""
    held = io.StringIO()
    handlers = [each for each in logging.getLogger().handlers if isinstance(each, logging.StreamHandler)]
    streams = [handler.setStream(held) for handler in handlers]
    try:
        yield
    finally:
        for handler, stream in zip(handlers, streams, strict=True):
            handler.setStream(stream)
        sys.stderr.write(held.getvalue())
