"""The process that parses files, so that a bad one can neither hang nor kill the server.

A request is a line of JSON and then the file's bytes. For each file in it the child writes a line as it begins and
a line with the result, and an empty object at the end. Results are JSON because the parent does not trust them.
"""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from yizhan.core.errors import Problem, describe
from yizhan.core.json import Json
from yizhan.documents.formats import passages_of
from yizhan.documents.limits import ReadLimits, in_mib, over_limit

_PR_SET_PDEATHSIG = 1


def main() -> None:
    limits = ReadLimits(**json.loads(sys.argv[1]))
    _confine(limits)
    # Libraries print, and that must not reach the parent as a result.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        _serve(request, sys.stdin.buffer.read(request["size"]), limits, output)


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


def _serve(request: Json, data: bytes, limits: ReadLimits, output: BinaryIO) -> None:
    def send(message: Json) -> None:
        output.write(json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n")
        output.flush()

    for name, load in _files(request, data, limits):
        send({"begin": name})
        send(_result(name, load, limits))
    send({})


def _files(request: Json, data: bytes, limits: ReadLimits) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if not request["skip"]:
        yield request["name"], lambda: _load(Path(request["path"]), limits) if request["path"] else data


def _load(path: Path, limits: ReadLimits) -> bytes:
    try:
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        what = f"The file cannot be opened: {error.strerror}."
        raise Problem(what, next_step="Check its path and permissions.") from None


def _result(name: str, load: Callable[[], bytes], limits: ReadLimits) -> Json:
    try:
        return {"passages": [(p.text, p.where, p.headings) for p in passages_of(name, load(), limits)]}
    except Problem as problem:
        return {"problem": str(problem)}
    except MemoryError:
        return {"problem": str(over_limit(f"Reading it needs more than {in_mib(limits.max_memory_bytes)} of memory."))}
    except Exception as error:  # noqa: BLE001 - parsers raise anything at all on damaged input
        cause = describe(error)[:150]
        return {"problem": f"The file is damaged ({cause}). Open it, save a fresh copy and add that."}


if __name__ == "__main__":
    main()
