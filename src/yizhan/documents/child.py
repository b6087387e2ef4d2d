"""The process that parses files, so that a bad one can neither hang nor kill the server.

A request is a line of JSON and then the file's bytes. For each file in it the child writes `begin`, any `pages` and
`passages`, and `end` with the problem or with what was left out; then an empty object. It is JSON because the parent
does not trust it. A request for `rows` gets a workbook's first sheet as it stands, or `end`.
"""

import gc
import json
import math
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from yizhan.core.errors import Problem, describe
from yizhan.core.language import Phrase
from yizhan.documents.archive import Member, attached, members
from yizhan.documents.containers import damaged, too_deep
from yizhan.documents.detection import check_supported
from yizhan.documents.formats import checked_format, passages_of
from yizhan.documents.limits import ReadLimits, in_mib, over_limit
from yizhan.documents.names import suffix_of
from yizhan.documents.outline import Outline

_PR_SET_PDEATHSIG = 1
_DEEPEST_ZIP = 3
_BATCH = 100
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_DEEPEST_CALL = 5000
"""Old pages leave hundreds of tags open, each inside the last."""


def main() -> None:
    limits = ReadLimits(**json.loads(sys.argv[1]))
    _confine(limits)
    sys.setrecursionlimit(_DEEPEST_CALL)
    collect_seldom()
    # Libraries print, and that must not reach the parent as a result.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        data = sys.stdin.buffer.read(request["size"])
        reading = _Request(limits, partial(_send, output), set(request.get("done", ())))
        if request.get("rows"):
            reading.read_rows(data, exact=request["exact"])
        else:
            path = request["path"]
            load = partial(_load, Path(path), limits) if path else partial(bytes, data)
            reading.read(request["name"], Member(request["name"], load))
        _send(output, {})
        _give_up_after(0)


def collect_seldom() -> None:
    """A parsed file is millions of objects that all live on, and the collector would go over them again and again."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _confine(limits: ReadLimits) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        import ctypes
        import resource

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if ceiling == resource.RLIM_INFINITY or limits.max_memory_bytes < ceiling:
            resource.setrlimit(resource.RLIMIT_DATA, (limits.max_memory_bytes, ceiling))


def _give_up_after(seconds: float) -> None:
    """The parent keeps the time. This ends a stuck child that has outlived it, where the kernel will not."""
    if sys.platform != "win32":
        signal.alarm(math.ceil(seconds))


def _send(output: BinaryIO, message: Mapping[str, object]) -> None:
    output.write(json.dumps(message, ensure_ascii=False).encode(errors="surrogatepass") + b"\n")
    output.flush()


def _load(path: Path, limits: ReadLimits) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Problem("It is not an ordinary file.", next_step="Give the path of a file.")
        return limits.read(path)
    except OSError as error:
        what = Phrase("The file cannot be opened: {strerror}.", strerror=error.strerror)
        raise Problem(what, next_step="Check its path and permissions.") from None


class _Request:
    """One file, with all that is packed in it. The limits on unpacking and on text are for the whole."""

    def __init__(self, limits: ReadLimits, send: Callable[[Mapping[str, object]], None], done: set[str]) -> None:
        self._limits = limits
        self._send = send
        self._done = done
        self._files = self._bytes = self._characters = 0

    def read(self, name: str, member: Member, depth: int = 0) -> None:
        if name in self._done:
            return
        self._send({"begin": name})
        with self._reporting(quietly=member.in_page):
            check_supported(suffix_of(name))
            data = member.load()
            found = checked_format(name, data, self._limits)
            if found == "archive":
                self._read_members(name, *members(data, self._limits, spent_bytes=self._bytes), depth)
                return
            if found in ("mail", "outlook"):
                # First, so that the message is still to be read if one of them stops this process.
                self._read_members(name, *attached(import_module(f"yizhan.documents.{found}").attachments(data)), depth)
                self._send({"begin": name})
                _give_up_after(self._limits.seconds + 5)
            self._read_document(name, data)

    def read_rows(self, data: bytes, *, exact: bool) -> None:
        from yizhan.documents.sheets import rows_by_sheet

        with self._reporting():
            sheets = rows_by_sheet(data, self._limits, exact=exact)
            self._count(sum(len(row) + sum(map(len, row)) for rows in sheets.values() for row in rows))
            self._send({"rows": sheets})

    @contextmanager
    def _reporting(self, *, quietly: bool = False) -> Iterator[None]:
        _give_up_after(self._limits.seconds + 5)
        try:
            yield
        except Exception as error:  # noqa: BLE001 (parsers raise anything at all on damaged input)
            if not quietly:
                self._send({"end": str(_explained(error, self._limits))})

    def _read_members(self, name: str, found: list[Member], size: int, depth: int) -> None:
        if depth == _DEEPEST_ZIP and found:
            raise Problem(
                "Zips are nested more than {deepest_zip} deep.",
                next_step="Unpack the outer ones first.",
                deepest_zip=_DEEPEST_ZIP,
            )
        if self._files + len(found) > self._limits.max_members:
            raise over_limit(
                Phrase("The zip holds more than {max_members:,} files.", max_members=self._limits.max_members)
            )
        self._files += len(found)
        self._bytes += size
        for member in found:
            self.read(f"{name}/{member.path}", member, depth + 1)

    def _read_document(self, name: str, data: bytes) -> None:
        outline = Outline(self._limits, lambda done, total: self._send({"pages": [done, total]}))
        passages = passages_of(name, data, self._limits, outline)
        self._count(sum(len(p.text) + len(p.where) + sum(map(len, p.headings)) for p in passages))
        # In batches, so that the parent's event loop is never held for long.
        for start in range(0, len(passages), _BATCH):
            self._send({"passages": [(p.text, p.where, p.headings) for p in passages[start : start + _BATCH]]})
        self._send({"end": None, "omissions": [astuple(omission) for omission in outline.omissions()]})

    def _count(self, size: int) -> None:
        self._limits.check_characters(self._characters + size)
        self._characters += size


def _explained(error: Exception, limits: ReadLimits) -> Problem:
    if isinstance(error, MemoryError):
        return over_limit(Phrase("Reading it needs more than {size} of memory.", size=in_mib(limits.max_memory_bytes)))
    if isinstance(error, RecursionError):
        return too_deep()
    return error if isinstance(error, Problem) else damaged(describe(error))


if __name__ == "__main__":
    main()
