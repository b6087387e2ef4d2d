"""The sensor's side of the protocol, with no dependencies. Every Python sensor can import it."""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
import uuid
from collections.abc import Callable
from typing import Any


class Refused(Exception):
    """Yizhan did not take the request."""


class Host:
    """Make it before anything prints: from then on all output, a library's too, goes to the log."""

    def __init__(self, express: Callable[[dict[str, Any]], object] | None = None) -> None:
        """`express` is given each reply in turn, on another thread. The reply counts as delivered when it returns."""
        self._output = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)
        self._writing = threading.Lock()
        self._awaited: dict[str, queue.SimpleQueue[dict[str, Any]]] = {}
        self._replies: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
        if express:
            threading.Thread(target=self._express_all, args=[express], daemon=True).start()

    def call(self, method: str, **params: object) -> Any:
        """Returns once Yizhan has stored what was sent."""
        request = uuid.uuid4().hex
        self._awaited[request] = queue.SimpleQueue()
        self._write(id=request, method=method, params=params)
        answer = self._awaited[request].get()
        del self._awaited[request]
        if "error" in answer:
            raise Refused(answer["error"]["message"])
        return answer["result"]

    def report(self, content: str, **params: object) -> None:
        """An event: as the input `event` of the workflow named by FLOW if that is set, else as a message."""
        if flow := os.environ.get("FLOW"):
            self.call("launch_task", graph_name=flow, inputs={"event": content}, title=content[:200], **params)
        else:
            self.call("observe", content=content, **params)

    def _write(self, **fields: object) -> None:
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", **fields}), file=self._output, flush=True)

    def _read(self) -> None:
        # Its own reader, because Python cannot exit while a thread holds the lock of sys.stdin.
        for line in os.fdopen(os.dup(0), encoding="utf-8"):
            message = json.loads(line)
            (self._replies if "method" in message else self._awaited[message["id"]]).put(message)
        os._exit(0)  # Yizhan has gone.

    def _express_all(self, express: Callable[[dict[str, Any]], object]) -> None:
        while True:
            request = self._replies.get()
            try:
                express(request["params"])
                outcome: dict[str, object] = {"result": None}
            except Exception as error:  # noqa: BLE001 (Yizhan is told, and keeps the reply as a dead letter)
                outcome = {"error": {"code": -32000, "message": f"{type(error).__name__}: {error}"}}
            if "id" in request:
                self._write(id=request["id"], **outcome)


def seconds(name: str, default: float) -> float:
    """A setting that must be a positive number."""
    try:
        value = float(os.environ.get(name, default))
    except ValueError:
        value = 0
    if not 0 < value <= 7 * 86400:
        sys.exit(f"{name} must be a number of seconds, up to a week. Correct it in the sensor's `env`.")
    return value
