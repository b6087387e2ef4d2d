"""Wakes whoever waits for a change, in this process and in others on the same database.

A signal is a hint and may be lost, so a listener reads the database for the truth and also looks now and then unasked.
"""

import asyncio
import contextlib
import hashlib
import json
import os
import secrets
import socket
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from yizhan.core.errors import Problem

Listener = Callable[[str], None]
"""Given the signal's detail, on the event loop."""

Signal = tuple[str, str]
"""A topic and its detail."""

MAY_HAVE_MISSED = "signals:missed"
"""Given in a process that could not be reached for a while."""

LONGEST_SOCKET_FOLDER = 80


class Signals:
    def __init__(self) -> None:
        self._listeners: dict[str, list[Listener]] = {}

    def listen(self, topic: str, listener: Listener) -> Callable[[], None]:
        """Returns the function that stops listening."""
        self._listeners.setdefault(topic, []).append(listener)
        return lambda: self._listeners[topic].remove(listener)

    def watch(self, topic: str, on_change: Callable[[], object]) -> Callable[[], None]:
        """`listen`, for whoever never looks unasked: it is also called when a signal may have been missed."""

        def listener(_: str) -> None:
            on_change()

        stops = [self.listen(each, listener) for each in (topic, MAY_HAVE_MISSED)]

        def stop_listening() -> None:
            for stop in stops:
                stop()

        return stop_listening

    def notify_local(self, signals: Iterable[Signal]) -> None:
        for topic, detail in signals:
            for listener in tuple(self._listeners.get(topic, ())):
                listener(detail)

    def notify_others(self, signals: Iterable[Signal]) -> None:
        """After the commit, unless the commit itself has told them."""

    async def start(self) -> None: ...

    async def close(self) -> None: ...


class SocketSignals(Signals):
    """For SQLite: each listening process has a datagram socket in one folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        # A socket's path holds only about 100 bytes, so a deep home keeps its sockets in the temporary folder.
        self._temporary = len(os.fsencode(folder)) > LONGEST_SOCKET_FOLDER
        digest = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
        self._folder = Path(tempfile.gettempdir(), f"yizhan-{digest}") if self._temporary else folder
        self._name = f"{secrets.token_hex(6)}.sock"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._bound = False

    def listen(self, topic: str, listener: Listener) -> Callable[[], None]:
        while not self._bound:
            # A process that closes may remove the folder at any moment.
            with contextlib.suppress(FileNotFoundError):
                self._make_folder()
                self._socket.bind(str(self._folder / self._name))
                asyncio.get_running_loop().add_reader(self._socket, self._receive)
                self._bound = True
        return super().listen(topic, listener)

    def notify_others(self, signals: Iterable[Signal]) -> None:
        """Touches the file system, so it is for the writer's thread."""
        with contextlib.suppress(OSError):
            if self._temporary and not self._bound and not self._is_ours():
                return
            for name in os.listdir(self._folder):  # noqa: PTH208 (runs at every commit, and Path objects cost more)
                if name != self._name:
                    self._send(self._folder / name, signals)

    async def close(self) -> None:
        if self._bound:
            asyncio.get_running_loop().remove_reader(self._socket)
            (self._folder / self._name).unlink(missing_ok=True)
        if self._temporary:
            self._remove_folder()
        self._socket.close()

    def _is_ours(self) -> bool:
        return os.geteuid() in (0, self._folder.stat().st_uid)

    def _make_folder(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._is_ours():
            raise Problem(
                "{folder} belongs to another user.",
                next_step="Run Yizhan as that user, or remove the folder.",
                folder=self._folder,
            )

    def _remove_folder(self) -> None:
        """Unless a living process has its socket there."""
        with contextlib.suppress(OSError):
            for peer in self._folder.iterdir() if self._is_ours() else ():
                try:
                    self._socket.connect(str(peer))
                except ConnectionRefusedError:
                    peer.unlink(missing_ok=True)
            self._folder.rmdir()

    def _send(self, peer: Path, signals: Iterable[Signal]) -> None:
        try:
            for signal in signals:
                self._socket.sendto(json.dumps(signal).encode(), str(peer))
        except ConnectionRefusedError:
            peer.unlink(missing_ok=True)
        except OSError:
            pass  # Its buffer is full, so it has been woken already.

    def _receive(self) -> None:
        with contextlib.suppress(BlockingIOError):
            topic, detail = json.loads(self._socket.recv(65536))
            self.notify_local([(topic, detail)])
