"""The process that parses files, so that a bad one can neither hang nor kill the server.

A request is a line of JSON and then the file's bytes. For each file in it the child writes `begin`, any `passages`,
and `end` with the problem if there was one; then an empty object. It is JSON because the parent does not trust it.
A request for `rows` gets a workbook's first sheet as it stands, or `end`.
"""

import json
import math
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from yizhan.core.errors import Problem, describe
from yizhan.core.json import Json
from yizhan.documents.archive import Load, members
from yizhan.documents.containers import damaged
from yizhan.documents.formats import check_supported, passages_of
from yizhan.documents.limits import ReadLimits, in_mib, over_limit
from yizhan.documents.names import suffix_of

_PR_SET_PDEATHSIG = 1
_DEEPEST_ZIP = 3
_BATCH = 100


def main() -> None:
    limits = ReadLimits(**json.loads(sys.argv[1]))
    _confine(limits)
    # Libraries print, and that must not reach the parent as a result.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        data = sys.stdin.buffer.read(request["size"])
        reading = _Request(limits, partial(_send, output), set(request.get("done", ())))
        if request.get("rows"):
            reading.read_rows(data)
        else:
            path = request["path"]
            reading.read(request["name"], partial(_load, Path(path), limits) if path else partial(bytes, data))
        _send(output, {})
        _give_up_after(0)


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


def _send(output: BinaryIO, message: Json) -> None:
    output.write(json.dumps(message, ensure_ascii=False).encode(errors="surrogatepass") + b"\n")
    output.flush()


def _load(path: Path, limits: ReadLimits) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Problem("It is not an ordinary file.", next_step="Give the path of a file.")
        return limits.read(path)
    except OSError as error:
        what = f"The file cannot be opened: {error.strerror}."
        raise Problem(what, next_step="Check its path and permissions.") from None


class _Request:
    """One file, with all that is packed in it. The limits on unpacking and on text are for the whole."""

    def __init__(self, limits: ReadLimits, send: Callable[[Json], None], done: set[str]) -> None:
        self._limits = limits
        self._send = send
        self._done = done
        self._files = self._bytes = self._characters = 0

    def read(self, name: str, load: Load, depth: int = 0) -> None:
        if name in self._done:
            return
        self._send({"begin": name})
        with self._reporting():
            check_supported(name)
            if suffix_of(name) == ".zip":
                self._read_zip(name, load, depth)
            else:
                self._read_document(name, load)

    def read_rows(self, data: bytes) -> None:
        from yizhan.documents.sheets import first_rows

        with self._reporting():
            rows = first_rows(data, self._limits)
            self._count(sum(len(row) + sum(map(len, row)) for row in rows))
            self._send({"rows": rows})

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        _give_up_after(self._limits.seconds + 5)
        try:
            yield
        except Problem as problem:
            self._send({"end": str(problem)})
        except MemoryError:
            what = f"Reading it needs more than {in_mib(self._limits.max_memory_bytes)} of memory."
            self._send({"end": str(over_limit(what))})
        except Exception as error:  # noqa: BLE001 (parsers raise anything at all on damaged input)
            self._send({"end": str(damaged(describe(error)))})

    def _read_zip(self, name: str, load: Load, depth: int) -> None:
        if depth == _DEEPEST_ZIP:
            raise Problem(f"Zips are nested more than {_DEEPEST_ZIP} deep.", next_step="Unpack the outer ones first.")
        found, size = members(load(), self._limits, spent_bytes=self._bytes)
        if self._files + len(found) > self._limits.max_members:
            raise over_limit(f"The zip holds more than {self._limits.max_members:,} files.")
        self._files += len(found)
        self._bytes += size
        for path, load_member in found:
            self.read(f"{name}/{path}", load_member, depth + 1)

    def _read_document(self, name: str, load: Load) -> None:
        passages = passages_of(name, load(), self._limits)
        self._count(sum(len(p.text) + len(p.where) + sum(map(len, p.headings)) for p in passages))
        # In batches, so that the parent's event loop is never held for long.
        for start in range(0, len(passages), _BATCH):
            self._send({"passages": [(p.text, p.where, p.headings) for p in passages[start : start + _BATCH]]})
        self._send({"end": None})

    def _count(self, size: int) -> None:
        if self._characters + size > self._limits.max_characters:
            raise over_limit(f"It comes to more than {self._limits.max_characters:,} characters of text.")
        self._characters += size


if __name__ == "__main__":
    main()
