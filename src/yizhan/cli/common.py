"""What commands share: the --home and --space options, and running one piece of async work on a home."""

import asyncio
import itertools
import json
import logging
import os
import re
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from yizhan.cli.main import MEND, SUBCOMMAND_OWNER
from yizhan.config.home import MAIN_SPACE, Home
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets

if TYPE_CHECKING:
    from yizhan.app.runtime import Runtime
    from yizhan.plugin_system.context import Context

T = TypeVar("T")

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _or_given_earlier(context: typer.Context, param: typer.CallbackParam, value: Any) -> Any:
    return value or context.meta.get(str(param.name))


HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home",
        callback=_or_given_earlier,
        help="The folder with config.yaml and all data.",
        show_default="YIZHAN_HOME, else ~/.yizhan",
    ),
]
SpaceOption = Annotated[
    str | None,
    typer.Option("--space", callback=_or_given_earlier, help="The space to work on.", show_default=MAIN_SPACE),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def with_runtime(
    home: Path | None, work: Callable[["Runtime"], Awaitable[T]], *, log_level: int = logging.WARNING
) -> T:
    from yizhan.app.logs import log_to_stderr
    from yizhan.app.runtime import open_runtime
    from yizhan.plugin_system.status import switched_off

    secrets = Secrets()
    log_to_stderr(secrets, logging.DEBUG if os.environ.get("YIZHAN_DEBUG") else log_level)

    async def opened() -> T:
        async with open_runtime(Home.find(home), secrets) as runtime:
            owner = SUBCOMMAND_OWNER.get()
            if why := switched_off(runtime.plugins, runtime.settings().plugins.disabled).get(owner):
                raise Problem(f"The plugin {owner} is off. {why}", next_step="Take that out of config.yaml to use it.")
            return await work(runtime)

    try:
        return _run(opened())
    except Problem as problem:
        raise Problem(secrets.scrub(str(problem))) from None


def with_space(home: Path | None, space: str | None, work: Callable[["Context"], Awaitable[T]]) -> T:
    async def on_space(runtime: "Runtime") -> T:
        context, owner = await runtime.space(space or MAIN_SPACE), SUBCOMMAND_OWNER.get()
        if owner in context.failed:
            raise Problem(f"This command needs the plugin {owner}, which is not running.", next_step=MEND)
        return await work(context)

    return with_runtime(home, on_space)


async def input_lines() -> AsyncIterator[str]:
    """Standard input as UTF-8, a line at a time, so that a program can converse with us."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes](maxsize=1)

    def read() -> None:
        # Its own reader, because Python cannot exit while a thread holds the lock of sys.stdin.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream, suppress(RuntimeError, CancelledError):
            for line in itertools.chain(stream, [b""]):
                asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()

    # A daemon, so that Ctrl-C need not wait for another line.
    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line.decode("utf-8-sig", "replace").rstrip("\r\n")


def printable(text: str) -> str:
    """People's text must not be able to steer the terminal."""
    return _CONTROLS.sub("", text)


def print_text(text: str) -> None:
    print(printable(text), flush=True)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def _run(work: Coroutine[Any, Any, T]) -> T:
    import uvloop

    return uvloop.run(work)
