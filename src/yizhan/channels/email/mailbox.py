"""A read-only IMAP connection. The client blocks, so each connection has a thread of its own."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from yizhan.channels.email.settings import EmailSettings, Server
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase

ANSWER_SECONDS = 30.0
LARGEST_MAIL = 40 * 2**20
WRONG_PASSWORD = Phrase(
    "Check `username` and `password`. Many providers want an app password or an authorization code."
)

T = TypeVar("T")


@frozen
class StoredMail:
    data: bytes
    whole: bool
    """False if it is too large, and `data` is its header alone."""
    at: float


class Mailbox:
    validity: int
    """The server changes it when it numbers the folder's mail anew."""

    def __init__(self, settings: EmailSettings) -> None:
        self._settings, self._server = settings, Server.at(settings.imap)
        self._thread = ThreadPoolExecutor(1, "imap")
        self._client: Any = None
        self._can_idle = self._was_empty = False

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: EmailSettings) -> AsyncIterator["Mailbox"]:
        mailbox = cls(settings)
        try:
            await mailbox._run(mailbox._connect)
            yield mailbox
        finally:
            mailbox._close()

    async def newest(self) -> int:
        """The highest UID, or 0 if the folder was empty when it was opened."""
        if self._was_empty:
            return 0
        return max(await self._run(lambda: self._client.search(["UID", "*"])), default=0)

    async def after(self, uid: int) -> list[int]:
        # A range that ends in * holds the newest mail even when that is older than its start.
        found = await self._run(lambda: self._client.search(["UID", f"{uid + 1}:*"]))
        return sorted(each for each in found if each > uid)

    async def around_or_after(self, at: float) -> list[int]:
        """IMAP searches by the day, in the server's zone."""
        day = (datetime.fromtimestamp(at, UTC) - timedelta(days=1)).date()
        return sorted(await self._run(lambda: self._client.search(["SINCE", day])))

    async def fetch(self, uid: int, *, header_only: bool = False) -> StoredMail | None:
        """None if it has been deleted or moved."""

        def fetch() -> StoredMail | None:
            about = self._client.fetch([uid], ["RFC822.SIZE", "INTERNALDATE"]).get(uid)
            if not about:
                return None
            whole = not header_only and about[b"RFC822.SIZE"] <= LARGEST_MAIL
            section = "" if whole else "HEADER"
            data = self._client.fetch([uid], [f"BODY.PEEK[{section}]"]).get(uid, {}).get(f"BODY[{section}]".encode())
            return StoredMail(data, whole, about[b"INTERNALDATE"].timestamp()) if data else None

        return await self._run(fetch)

    async def wait(self, seconds: float) -> None:
        """Returns when the folder may have changed, or after this long."""

        def idle() -> None:
            self._client.idle()
            self._client.idle_check(seconds)
            self._client.idle_done()

        if self._can_idle:
            await self._run(idle)
        else:
            await asyncio.sleep(seconds)
            await self._run(self._client.noop)

    def _connect(self) -> None:
        settings, server = self._settings, self._server
        context = ssl.create_default_context() if server.tls or server.starttls else None
        client = IMAPClient(server.host, server.port, ssl=server.tls, ssl_context=context, timeout=ANSWER_SECONDS)
        self._client, client.normalise_times = client, False
        if server.starttls:
            client.starttls(context)
        password = settings.password.get_secret_value()
        try:
            (client.login if (settings.login + password).isascii() else client.plain_login)(settings.login, password)
        except IMAPClientError as error:
            raise Problem(
                Phrase("The IMAP server {server} refused the sign-in: {reason:phrase}", server=server, reason=error),
                next_step=WRONG_PASSWORD,
            ) from None
        if client.has_capability("ID"):
            client.id_({"name": "Yizhan"})  # NetEase opens no folder for a client that has not named itself.
        self._can_idle = client.has_capability("IDLE")
        try:
            folder = client.select_folder(settings.folder, readonly=True)
        except IMAPClientAbortError:
            raise
        except IMAPClientError as error:
            what = Phrase(
                "The folder {folder} could not be opened: {reason:phrase}", folder=settings.folder, reason=error
            )
            raise Problem(what, next_step="Check `folder`.") from None
        self.validity, self._was_empty = folder[b"UIDVALIDITY"], not folder[b"EXISTS"]

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except (IMAPClientError, OSError) as error:
            what = Phrase(
                "The link to the IMAP server {server} failed ({reason:phrase}).",
                server=self._server,
                reason=describe(error),
            )
            raise Problem(what, next_step="Check `imap` and the network.") from None

    def _close(self) -> None:
        def release() -> None:
            if self._client:
                with suppress(OSError):
                    self._client.shutdown()

        if self._client:
            # This wakes the thread if it is waiting for the server.
            with suppress(OSError):
                socket.socket.shutdown(self._client.socket(), socket.SHUT_RDWR)
        self._thread.submit(release)
        self._thread.shutdown(wait=False)
