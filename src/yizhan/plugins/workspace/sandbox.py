"""Runs a command where it can see its person's workspace and the system's programs, and nothing else."""

import asyncio
import hashlib
import os
import secrets
import shutil
import signal
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.sharing import SharedFolder, Sharing
from yizhan.plugin import ToolError
from yizhan.plugins.workspace import own_python
from yizhan.plugins.workspace.disk_use import disk_use
from yizhan.plugins.workspace.sandbox_commands import (
    LARGEST_FILE,
    MIB,
    NOBODY,
    SandboxSpec,
    bubblewrap_command,
    docker_command,
)
from yizhan.plugins.workspace.sandbox_programs import why_none, working_programs
from yizhan.tools.tool import Outgoing

MOST_OUTPUT = 512 * 1024
LOOK_EVERY = 0.1
"""Seconds between measurements of a workspace while a command runs in it."""
GRACE = 5.0
LONGEST_RUN = 250.0
"""A deadline for tools that use the sandbox, beyond any that the config can give it."""


@frozen
class CommandResult:
    code: int
    output: str
    """Standard output and standard error, as they came."""
    stopped: str = ""
    """Why we ended it, if we did."""

    @property
    def report(self) -> str:
        """For a model."""
        ending = f"Stopped: {self.stopped}." if self.stopped else f"Exit code {self.code}." if self.code else ""
        return "\n".join(filter(None, [ending, self.output])) or "It printed nothing."


@frozen
class Sandbox:
    settings: CurrentSettings
    folder: Path
    """Holds the workspaces."""
    home: Path
    """Hidden, even if it lies among the system's folders."""
    simulated: bool
    sharing: Sharing = field(default_factory=Sharing)

    @property
    def shared(self) -> SharedFolder:
        name = f"{self.folder.parent.name}/{self.folder.name}"
        return SharedFolder(name, lambda: self.folder, per_person=True, owner=NOBODY)

    def available(self) -> bool:
        return self._kind is not None

    @property
    def python(self) -> str:
        return "python3" if self._kind == "docker" else own_python.PYTHON

    def workspace_path(self, identity: str) -> Path:
        return self.folder / hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:24]

    def workspace(self, identity: str) -> Path:
        """Made if need be. Commands can leave links in it: go through `tools.paths` to touch its files. Blocks."""
        self.sync(identity)
        path = self.workspace_path(identity)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.mkdir()
            path.chmod(0o755)
        if os.geteuid() == 0:
            os.chown(path, NOBODY, NOBODY)
        return path

    def sync(self, identity: str) -> None:
        """Before its files are used and after they change, as the person's next turn may run elsewhere. Blocks."""
        self.sharing.sync(self.shared.inside(self.workspace_path(identity).name))

    def room(self, identity: str) -> int:
        """The bytes that their workspace may yet take. Negative once it is over its limit. Blocks."""
        most = self.settings().tools.sandbox.workspace_mb * MIB
        return most - disk_use(self.workspace_path(identity), most)

    @property
    def full(self) -> str:
        return f"the workspace is limited to {self.settings().tools.sandbox.workspace_mb} MiB, and is full"

    def outgoing(self, identity: str, texts: Sequence[str]) -> Outgoing | None:
        """With a network, a command can send its own text, and any file of the workspace, anywhere. Blocks."""
        if not self.settings().tools.sandbox.network or self.simulated:
            return None
        return Outgoing(texts, anywhere=True, verbatim=True, with_files=any(self.workspace(identity).iterdir()))

    def export(self, identities: Iterable[str]) -> Json:
        """Only where the files are, since they can be of any size."""
        return {"folders": [str(path) for path in map(self.workspace_path, sorted(identities)) if path.exists()]}

    def erase(self, identities: Iterable[str]) -> None:
        for path in map(self.workspace_path, identities):
            if path.exists():
                if os.geteuid() != 0:
                    _unlock(path)
                shutil.rmtree(path)
            self.sharing.erase(self.shared.inside(path.name))

    async def run(
        self, identity: str, command: Sequence[str], *, mounts: Mapping[str, Path] | None = None, stdin: bytes = b""
    ) -> CommandResult:
        """Runs in `/workspace`. `mounts` shows more folders, read-only, at absolute paths. Raises ToolError."""
        if self._kind is None:
            raise ToolError(why_none().en)
        if any("\0" in word for word in command):
            raise ToolError("A command cannot hold a NUL character.")
        limits, workspace = self.settings().tools.sandbox, await asyncio.to_thread(self.workspace, identity)
        name, network = f"yizhan-{secrets.token_hex(8)}", limits.network and not self.simulated
        # In a full workspace a command can write nothing, but it can still delete.
        room = await asyncio.to_thread(self.room, identity)
        largest = max(0, min(room, LARGEST_FILE))
        cell = SandboxSpec(
            name, workspace, mounts or {}, self.home, limits, network, os.geteuid(), os.getegid(), largest
        )
        program, docker = self._programs[self._kind], self._kind == "docker"
        words = (docker_command if docker else bubblewrap_command)(cell, command)
        # A sandboxed command can read bubblewrap's own environment. Docker's client stays outside, and needs ours.
        process = await _start([program, *words], None if docker else {})
        guard = asyncio.create_task(self._stop_when_full(identity, process, overfull=room < 0))
        try:
            ran = await _watch(process, stdin, limits.seconds)
            if await asyncio.to_thread(self.room, identity) <= 0:
                return replace(ran, code=ran.code or -1, stopped=f"{self.full}. Delete files from it")
            return ran
        finally:
            guard.cancel()
            if process.returncode is None:
                process.kill()
                await process.communicate()
            if docker and process.returncode == -signal.SIGKILL:
                await (await _start([program, "rm", "--force", name], None)).communicate()
            await asyncio.to_thread(self.sync, identity)

    async def _stop_when_full(self, identity: str, process: asyncio.subprocess.Process, *, overfull: bool) -> None:
        """One that began over the limit is given time to delete files, though not to make empty ones without end."""
        await asyncio.sleep(GRACE if overfull else LOOK_EVERY)
        while await asyncio.to_thread(self.room, identity) >= 0:  # noqa: ASYNC110 (a disk gives no signal)
            await asyncio.sleep(LOOK_EVERY)
        with suppress(ProcessLookupError):
            process.kill()

    @property
    def _kind(self) -> str | None:
        wanted = self.settings().tools.sandbox.kind
        return next((kind for kind in self._programs if wanted in ("auto", kind)), None)

    @cached_property
    def _programs(self) -> dict[str, str]:
        return working_programs()


def _unlock(top: Path) -> None:
    """A command may have taken away our right to look into a folder that it made."""
    top.chmod(0o700)
    for folder, inside, _ in os.walk(top):
        for each in (Path(folder, name) for name in inside):
            if not each.is_symlink():
                each.chmod(0o700)


async def _start(words: list[str], environment: dict[str, str] | None) -> asyncio.subprocess.Process:
    pipe = asyncio.subprocess.PIPE
    try:
        return await asyncio.create_subprocess_exec(
            *words, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.STDOUT, env=environment, start_new_session=True
        )
    except OSError as error:
        raise ToolError(f"The sandbox could not be started: {error.strerror}.") from None


async def _watch(process: asyncio.subprocess.Process, stdin: bytes, seconds: float) -> CommandResult:
    output, stopped = bytearray(), f"it printed more than {MOST_OUTPUT // 1024} KiB"
    if process.stdin:
        process.stdin.write(stdin)
        process.stdin.close()
    try:
        async with asyncio.timeout(seconds):
            while len(output) <= MOST_OUTPUT and process.stdout and (chunk := await process.stdout.read(2**16)):
                output += chunk
            if len(output) <= MOST_OUTPUT:
                return CommandResult(await process.wait(), output.decode(errors="replace"))
    except TimeoutError:
        stopped = f"it ran for more than {seconds:g} seconds"
    return CommandResult(-1, output[:MOST_OUTPUT].decode(errors="replace"), stopped)
