"""Reads files through a child process, which is started on first use and let go when idle."""

import asyncio
import json
import os
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Self

from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.documents.limits import MIB, ReadLimits, in_mib, over_limit
from yizhan.documents.names import is_ignored
from yizhan.documents.omissions import Omission
from yizhan.documents.outline import OnPage
from yizhan.documents.passage import Document, Failure, Passage

__all__ = ["READER_VERSION", "DocumentReader", "ReadLimits", "is_ignored"]

READER_VERSION = 1
"""Raise it when files would read differently enough that stored documents should be read again."""

_LONGEST_LINE = 4 * MIB


class DocumentReader:
    def __init__(self, limits: ReadLimits | None = None, *, idle_seconds: float = 30) -> None:
        self._limits = limits or ReadLimits()
        self._idle_seconds = idle_seconds
        self._lock = asyncio.Lock()
        self._child: Process | None = None
        self._idle: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def read(self, name: str, data: bytes | Path, on_page: OnPage | None = None) -> list[Document | Failure]:
        """One result, and one for each attachment of an email, or else one for each file in a zip."""
        if isinstance(data, bytes):
            try:
                self._limits.check_size(len(data))
            except Problem as problem:
                return [Failure(name, str(problem))]
        async with self._lock:
            if self._idle:
                self._idle.cancel()
            results: list[Document | Failure] = []
            try:
                while not await self._ask(name, data, results, on_page):
                    pass
            except BaseException:
                # Its unread answer would be taken for the next file's.
                await self._stop()
                raise
            self._idle = asyncio.get_running_loop().call_later(self._idle_seconds, self._release_child)
            return results

    async def close(self) -> None:
        """Waits for any read under way, so cancel that first."""
        async with self._lock:
            await self._stop()

    async def _stop(self) -> None:
        if self._idle:
            self._idle.cancel()
        child, self._child = self._child, None
        if child:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()

    def _release_child(self) -> None:
        if self._child and self._child.stdin:
            self._child.stdin.close()

    async def _ask(
        self, name: str, data: bytes | Path, results: list[Document | Failure], on_page: OnPage | None
    ) -> bool:
        """Add to `results`. False means that one member of a zip stopped the child, and the rest are still to read."""
        child = await self._started()
        assert child.stdin
        path, body = (str(PurePath(Path.cwd(), data)), b"") if isinstance(data, Path) else (None, data)
        request = {"name": name, "path": path, "size": len(body), "done": [result.name for result in results]}
        current = name
        passages: list[Passage] = []
        try:
            child.stdin.write(json.dumps(request).encode() + b"\n" + body)
            while message := await self._receive(child, on_page):
                if "begin" in message:
                    current, passages = message["begin"], []
                elif "passages" in message:
                    passages += [Passage(text, where, tuple(path)) for text, where, path in message["passages"]]
                else:
                    omissions = tuple(Omission(what, n, tuple(at)) for what, n, at in message.get("omissions", ()))
                    read = Document(current, tuple(passages), omissions)
                    results.append(Failure(current, message["end"]) if message["end"] else read)
                    current = name
        except Problem as stopped:
            await self._stop()
            results.append(Failure(current, str(stopped)))
            return current == name
        return True

    async def _receive(self, child: Process, on_page: OnPage | None) -> Json:
        assert child.stdout
        try:
            # News of progress does not give a file more time.
            async with asyncio.timeout(self._limits.seconds):
                while True:
                    message: Json = json.loads(await child.stdout.readline())
                    if "pages" not in message:
                        return message
                    if on_page:
                        on_page(*message["pages"])
        except TimeoutError:
            raise _too_slow(self._limits) from None
        except ValueError:
            raise _crashed(self._limits) from None

    async def _started(self) -> Process:
        child = self._child
        if child and child.returncode is None and child.stdin and not child.stdin.is_closing():
            return child
        await self._stop()
        self._child = await asyncio.create_subprocess_exec(
            *_command(self._limits),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=_environment(),
            limit=_LONGEST_LINE,
        )
        return self._child


def read_sheets_in_child(data: bytes, limits: ReadLimits, *, exact: bool) -> dict[str, list[list[str]]]:
    """A workbook's rows, from a child of its own. Blocks."""
    request = json.dumps({"rows": True, "exact": exact, "size": len(data)}).encode() + b"\n" + data
    try:
        done = subprocess.run(
            _command(limits),
            input=request,
            capture_output=True,
            env=_environment(),
            timeout=limits.seconds,
            check=False,
        )
        answer = json.loads(done.stdout.partition(b"\n")[0])
    except subprocess.TimeoutExpired:
        raise _too_slow(limits) from None
    except ValueError:
        raise _crashed(limits) from None
    if "end" in answer:
        raise Problem(answer["end"])
    return dict(answer["rows"])


def _command(limits: ReadLimits) -> list[str]:
    return [sys.executable, "-P", "-m", "yizhan.documents.child", json.dumps(asdict(limits))]


def _environment() -> dict[str, str]:
    # Each idle maths thread reserves memory that would count against the limit.
    return {**os.environ, "OPENBLAS_NUM_THREADS": "1"}


def _too_slow(limits: ReadLimits) -> Problem:
    return over_limit(Phrase("Reading it took more than {seconds:g} seconds.", seconds=limits.seconds))


def _crashed(limits: ReadLimits) -> Problem:
    return Problem(
        "The reader crashed on it: it is damaged, or needs more than {size} of memory.",
        next_step="Save a fresh copy, or split it into smaller files.",
        size=in_mib(limits.max_memory_bytes),
    )
