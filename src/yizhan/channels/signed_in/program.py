"""Runs someone else's command-line program: no shell, a time limit, capped output, and text that stays text."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen

ZERO_WIDTH_SPACE = "\u200b"


class Verbatim(str):
    """A flag's value that the caller has checked and that must arrive unchanged, such as an id that starts with `@`."""


Flags = Mapping[str, str | int | bool | None]
"""By name, without the dashes. True is a bare switch; False and None leave the flag out."""


class NotStarted(Problem):
    """The program never ran, so nothing was done."""


@frozen
class Output:
    code: int
    stdout: str
    stderr: str


@frozen
class Program:
    path: str
    package: str
    """The npm package that installs it."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Added to our own."""
    timeout: float = 30
    max_bytes: int = 16 * 2**20

    @property
    def name(self) -> str:
        return Path(self.path).name

    async def run(self, command: str, flags: Flags, *, folder: Path | None = None) -> Output:
        """`command` is fixed words of ours, such as "chat message send". Anything from outside goes in `flags`."""
        process = await self._start([*command.split(), *arguments(flags)], folder)
        try:
            async with asyncio.timeout(self.timeout):
                stdout, stderr = await asyncio.gather(
                    self._read(process, process.stdout), self._read(process, process.stderr)
                )
                code = await process.wait()
        except BaseException as error:
            _kill(process)
            # Waiting includes its pipes, which a daemon that it started may hold open.
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), 1)
            if isinstance(error, TimeoutError):
                raise Problem(
                    "`{name} {command}` did not finish in {timeout:g} s.",
                    next_step="Check the network.",
                    name=self.name,
                    command=command,
                    timeout=self.timeout,
                ) from None
            raise
        if max(len(stdout), len(stderr)) > self.max_bytes:
            raise Problem(
                "`{name} {command}` printed over {max_bytes:,} bytes.",
                next_step="Ask for less.",
                name=self.name,
                command=command,
                max_bytes=self.max_bytes,
            )
        return Output(code, stdout.decode(errors="replace"), stderr.decode(errors="replace"))

    async def _start(self, words: list[str], folder: Path | None) -> asyncio.subprocess.Process:
        if self.path.lower().endswith((".cmd", ".bat")):
            raise NotStarted(
                "{name} is a batch file, which would pass people's text through a shell.",
                next_step="Set `program` to the executable that it starts.",
                name=self.name,
            )
        try:
            return await asyncio.create_subprocess_exec(
                self._located(),
                *words,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                cwd=folder,
                env={**os.environ, **self.environment},
                start_new_session=True,
            )
        except OSError as error:
            raise NotStarted(
                "{path} could not be started: {strerror}.",
                next_step="Install it with `npm install -g {package}`, or set `program` to its full path.",
                path=self.path,
                strerror=error.strerror,
                package=self.package,
            ) from None

    def _located(self) -> str:
        """A relative path must not change its meaning with the folder that the program runs in."""
        return str(Path(self.path).expanduser().absolute()) if os.sep in self.path else self.path

    async def _read(self, process: asyncio.subprocess.Process, stream: asyncio.StreamReader | None) -> bytearray:
        data = bytearray()
        while stream and (chunk := await stream.read(2**16)):
            if len(data) <= self.max_bytes:
                data += chunk
            else:
                _kill(process)
        return data


def arguments(flags: Flags) -> list[str]:
    """One `--name=value` word a flag, so that no value can pass for a flag."""
    return [
        f"--{name}" if value is True else f"--{name}={value if isinstance(value, Verbatim) else _as_text(str(value))}"
        for name, value in flags.items()
        if value is not None and value is not False
    ]


def _as_text(value: str) -> str:
    value = value.replace("\0", "").encode(errors="replace").decode()
    # Some flags take `@name` to mean a file's contents, and `-` to mean standard input.
    return ZERO_WIDTH_SPACE + value if value.lstrip().startswith("@") or value.strip() == "-" else value


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            # npm installs a wrapper, and the program itself is its child.
            os.killpg(process.pid, signal.SIGKILL)
