"""One Chromium, started for the first page and ended with the last session."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from yizhan.core.errors import missing_extra
from yizhan.plugin import Context, Phrase, ToolError, Turn
from yizhan.plugins.browser.config import BrowserSettings

if TYPE_CHECKING:
    from playwright import async_api as pw

    from yizhan.plugins.browser.session import Session

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge")
# UDP would not pass through the proxy.
FLAGS = ("--disable-quic", "--force-webrtc-ip-handling-policy", "--webrtc-ip-handling-policy=disable_non_proxied_udp")
ENVIRONMENT = ("HOME", "LANG", "PATH", "TMPDIR", "SYSTEMROOT", "TEMP")
SWEEP_SECONDS = 60


@dataclass
class _Slot:
    session: "Session"
    used: float
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Browser:
    def __init__(self, space: Context) -> None:
        self.space = space
        self._slots: dict[str, _Slot] = {}
        self._lock = asyncio.Lock()
        self._playwright: pw.Playwright | None = None
        self._chromium: pw.Browser | None = None
        self._sweeper: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def session(self, turn: Turn, *, start: bool = False) -> AsyncIterator["Session"]:
        """The asker's, for one call at a time. Raises Problem."""
        try:
            module = await asyncio.to_thread(import_module, "yizhan.plugins.browser.session")
        except ImportError:
            raise missing_extra(Phrase("The browser"), "browser") from None
        try:
            async with self._lock:
                await self._close_idle()
                if turn.asker.identity not in self._slots:
                    if not start:
                        raise module.no_page()
                    self._slots[turn.asker.identity] = _Slot(await self._new_session(turn), 0)
                slot = self._slots[turn.asker.identity]
                slot.used = self.space.clock.now()
            async with slot.lock:
                yield slot.session
        except module.pw.Error as error:
            what = f"The browser failed: {error.message.splitlines()[0][:300]}"
            raise ToolError(what, next_step="Call browser_read to see how the page stands now.") from None

    async def end_session(self, identity: str) -> None:
        async with self._lock:
            if slot := self._slots.pop(identity, None):
                await slot.session.close()

    async def close(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        async with self._lock:
            await self._stop()

    @property
    def _settings(self) -> BrowserSettings:
        return self.space.settings().section(BrowserSettings)

    async def _new_session(self, turn: Turn) -> "Session":
        from yizhan.plugins.browser.proxy import GuardProxy
        from yizhan.plugins.browser.session import Session

        if len(self._slots) >= self._settings.max_sessions:
            remedy = "Try later, or use fetch_page. The operator can raise browser.max_sessions."
            raise ToolError("Other people are using all of the browser's sessions.", next_step=remedy)
        self._chromium = self._chromium or await self._launch()
        proxy = GuardProxy(lambda: self.space.settings().tools.allow_private)
        locale = "zh-CN" if turn.language == "zh" else "en-US"
        return await Session.start(self._chromium, proxy, locale, turn.asker.timezone.key)

    async def _launch(self) -> "pw.Browser":
        from playwright import async_api as pw

        self._playwright = self._playwright or await pw.async_playwright().start()
        self._sweeper = self._sweeper or asyncio.create_task(self._sweep())
        chromium, settings = self._playwright.chromium, self._settings
        program = settings.program or next(filter(None, map(shutil.which, PROGRAMS)), chromium.executable_path)
        if not shutil.which(program):
            remedy = "The operator can install Chromium, run `playwright install chromium`, or set browser.program."
            raise ToolError(f"There is no browser named {Path(program).name}.", next_step=remedy)
        try:
            return await chromium.launch(
                executable_path=shutil.which(program),
                args=FLAGS,
                env={name: os.environ[name] for name in ENVIRONMENT if name in os.environ},
                chromium_sandbox=settings.sandbox and not (os.name == "posix" and os.geteuid() == 0),
            )
        except pw.Error as error:
            remedy = "Where Chromium's sandbox cannot run, the operator can set browser.sandbox to false."
            what = f"The browser did not start: {error.message.splitlines()[0][:300]}"
            raise ToolError(what, next_step=remedy) from None

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            async with self._lock:
                await self._close_idle()
                if not self._slots:
                    await self._stop()

    async def _close_idle(self) -> None:
        if self._chromium and not self._chromium.is_connected():
            await self._stop()
        oldest = self.space.clock.now() - 60 * self._settings.idle_minutes
        for identity in [each for each, slot in self._slots.items() if slot.used < oldest and not slot.lock.locked()]:
            await self._slots.pop(identity).session.close()

    async def _stop(self) -> None:
        while self._slots:
            await self._slots.popitem()[1].session.close()
        playwright, self._playwright, self._chromium = self._playwright, None, None
        if playwright:
            with suppress(OSError):
                await playwright.stop()  # It ends the browser that it started.
