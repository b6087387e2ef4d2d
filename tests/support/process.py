"""The `yizhan` command as a real process."""

import asyncio
import json
import os
import re
import sys
from dataclasses import dataclass

from yizhan.testing import DEFAULTS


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
