"""The `yizhan` command: a short one in this process, and a server as a real process."""

import asyncio
import json
import logging
import os
import re
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import TemporaryFile
from unittest import mock

from yizhan.cli.main import main
from yizhan.testing import DEFAULTS

STREAMS = ("stdin", "stdout", "stderr")
_ONE_COMMAND = threading.Lock()


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        """Standard output as JSON Lines."""
        return [json.loads(line) for line in self.out.split("\n") if line]


class Product:
    def __init__(self, home):
        self.home = home
        self.env = os.environ | {"YIZHAN_HOME": str(home)}
        self._servers = []
        self.configure()

    def configure(self, **config):
        self.home.mkdir(exist_ok=True)
        text = json.dumps(DEFAULTS | {"web": {"port": 0}} | config, ensure_ascii=False, indent=1)
        (self.home / "config.yaml").write_text(text, encoding="utf-8")

    async def call(self, *args, stdin=""):
        """Only a real process heeds the variables that Python reads as it starts, so those get one."""
        if all(os.environ.get(name) == value for name, value in self.env.items() if name.startswith(("PYTHON", "TZ"))):
            return await asyncio.to_thread(_run_here, args, stdin, self.env)
        process = await self._spawn(["-m", "yizhan", *args], stderr=asyncio.subprocess.PIPE)
        out, err = await process.communicate(stdin.encode())
        return Finished(process.returncode, out.decode(), err.decode())

    async def serve(self, *args, launcher=("-m", "yizhan"), command="run"):
        """Returns once it is running."""
        server = Running(await self._spawn([*launcher, command, *args], stderr=asyncio.subprocess.STDOUT))
        self._servers.append(server)
        await server.logs("Running as")
        return server

    async def close(self):
        for server in self._servers:
            await server.kill()

    async def _spawn(self, args, stderr):
        pipe = asyncio.subprocess.PIPE
        return await asyncio.create_subprocess_exec(
            sys.executable, *map(str, args), stdin=pipe, stdout=pipe, stderr=stderr, env=self.env
        )


def _run_here(args, stdin, env):
    """With real files as its standard streams, and with all that a command changes in a process put back after."""
    with _ONE_COMMAND, ExitStack() as stack:
        streams = {name: stack.enter_context(TemporaryFile("w+", encoding="utf-8", newline="")) for name in STREAMS}
        streams["stdin"].write(stdin)
        streams["stdin"].seek(0)
        stack.enter_context(mock.patch.multiple(sys, argv=["yizhan", *map(str, args)], **streams))
        stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
        stack.enter_context(mock.patch.object(logging.root, "handlers", []))
        stack.callback(logging.getLogger("yizhan").setLevel, logging.getLogger("yizhan").level)
        code = 0
        try:
            main()
        except SystemExit as ended:
            code = ended.code or 0
        if isinstance(code, str):
            print(code, file=sys.stderr)
            code = 1
        for stream in streams.values():
            stream.seek(0)
        return Finished(code, streams["stdout"].read(), streams["stderr"].read())


class Running:
    def __init__(self, process):
        self.process, self.log = process, ""
        self._reader = asyncio.create_task(self._read())

    async def logs(self, pattern, seconds=90):
        """Waits for the log to match, and returns the match."""
        async with asyncio.timeout(seconds):
            while not (found := re.search(pattern, self.log)):
                assert not self._reader.done(), f"It ended without logging {pattern!r}:\n{self.log}"
                await asyncio.sleep(0.02)
        return found

    async def ended(self):
        await self._reader
        return await self.process.wait()

    async def kill(self):
        if self.process.returncode is None:
            self.process.kill()
        await self.ended()

    async def _read(self):
        async for line in self.process.stdout:
            self.log += line.decode(errors="replace")
