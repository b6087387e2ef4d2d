"""Jinja templates. They render in a child process, as Jinja's sandbox bounds neither time nor memory."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json

SECONDS = 2.0
"""Of CPU time, for one template."""
LONGEST_OUTPUT = 1_000_000
MOST_MEMORY = 512 * 2**20
CHILDREN = 2
IDLE_SECONDS = 30.0
_PROVIDED = frozenset({"run", "loop", "range", "dict", "namespace", "cycler", "joiner", "lipsum", "caller"})


@frozen
class Variables:
    used: tuple[str, ...]
    needed: tuple[str, ...]
    """Those that the template neither sets itself nor is ready to do without."""
    own: frozenset[str]
    """Those that it is given anyway, or sets itself."""


@lru_cache(maxsize=64)
def variables_of(template: str) -> Variables:
    """Only parses it, since compiling would already evaluate its constants. Raises Problem."""
    from jinja2 import Environment, TemplateSyntaxError, nodes

    environment = Environment(autoescape=True)
    try:
        tree = environment.parse(template)
        names = list(tree.find_all(nodes.Name))  # A long chain parses, and is too deep only to walk.
    except TemplateSyntaxError as error:
        raise Problem(
            "Line {line} of the template cannot be read: {why}.",
            next_step="Check its brackets and tags.",
            field="template",
            line=error.lineno,
            why=str(error.message).rstrip("."),
        ) from None
    except RecursionError:
        raise Problem("The template is nested too deeply.", field="template") from None
    except (SyntaxError, ValueError):
        raise Problem(
            "A number in the template cannot be read.", next_step="Use the digits 0 to 9, and fewer.", field="template"
        ) from None
    optional = {*_PROVIDED, *(macro.name for macro in tree.find_all(nodes.Macro))}
    optional |= {name.name for name in names if name.ctx != "load"}
    own = frozenset(optional)
    for applied in tree.find_all((nodes.Filter, nodes.Test)):
        if applied.name not in {*environment.filters, *environment.tests, "escape_markdown", "fromjson"}:
            raise Problem(
                "There is no filter or test {name!r}, in line {line} of the template.",
                field="template",
                name=applied.name,
                line=applied.lineno,
            )
        if applied.name in ("default", "d", "defined", "undefined") and isinstance(applied.node, nodes.Name):
            optional.add(applied.node.name)
    used = tuple(dict.fromkeys(name.name for name in names if name.ctx == "load"))
    return Variables(used, tuple(name for name in used if name not in optional), own)


class Templates:
    """Children are started when needed, and leave when idle."""

    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(CHILDREN)
        self._idle: dict[asyncio.subprocess.Process, asyncio.TimerHandle] = {}

    async def render(self, template: str, variables: Json) -> str:
        """Raises Problem."""
        async with self._slots:
            child = await self._child()
            try:
                answer = await _ask(child, json.dumps([template, variables]).encode())
            except BaseException:
                await _end(child)
                raise
            self._idle[child] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._dismiss, child)
        if "error" in answer:
            raise Problem("The template failed: {why}.", next_step="Correct it in the workflow.", why=answer["error"])
        return str(answer["text"])

    async def close(self) -> None:
        for child in list(self._idle):
            self._dismiss(child)
            await _end(child)

    async def _child(self) -> asyncio.subprocess.Process:
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.returncode is None:
                return child
        return await asyncio.create_subprocess_exec(
            # By its path: as a module it would import this plugin, and with it most of the kernel.
            *(sys.executable, "-P", Path(__file__).with_name("template_child.py")),
            *map(str, (SECONDS, LONGEST_OUTPUT, MOST_MEMORY)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_", "HOME"))},
            limit=16 * LONGEST_OUTPUT,
            start_new_session=True,
        )

    def _dismiss(self, child: asyncio.subprocess.Process) -> None:
        self._idle.pop(child).cancel()
        if child.stdin:
            child.stdin.close()


async def _ask(child: asyncio.subprocess.Process, request: bytes) -> Json:
    if child.stdin and child.stdout:
        child.stdin.write(request + b"\n")
        if (line := await child.stdout.readline()).endswith(b"\n"):
            return dict(json.loads(line))
    raise Problem(
        "The template was stopped: it may take {seconds:g} seconds at most.",
        next_step="Give it less to do.",
        seconds=SECONDS,
    )


async def _end(child: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
    await child.wait()
