"""One run of a sensor's process: serves its requests, passes it replies, and ends when it fails."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, NoReturn, cast

from pydantic import ValidationError

from yizhan.channels.sensor import protocol
from yizhan.channels.sensor.protocol import Line
from yizhan.core.channel import Inbox, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Reply
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase

ANSWER_SECONDS = 100.0
LONGEST_LOG = 500

log = logging.getLogger(__name__)


@dataclass
class Throttle:
    """Holds up our reading, and so the sensor's writing: a flood waits in its own process, and none of it is lost."""

    burst: int
    per_second: float
    _free_at: float = 0.0

    async def take(self) -> None:
        now = time.monotonic()
        self._free_at = max(self._free_at, now) + 1 / self.per_second
        await asyncio.sleep(max(0, self._free_at - now - self.burst / self.per_second))


@frozen
class Throttles:
    """They outlive the process, so that crashing earns no fresh allowance."""

    events: Throttle = field(default_factory=lambda: Throttle(60, 1))
    lines: Throttle = field(default_factory=lambda: Throttle(500, 10))


class SensorConnection:
    def __init__(self, name: str, process: asyncio.subprocess.Process, inbox: Inbox, throttles: Throttles) -> None:
        self._name, self._process, self._inbox, self._throttles = name, process, inbox, throttles
        self._input = cast(asyncio.StreamWriter, process.stdin)
        self._awaited: dict[int | str, asyncio.Future[Line | None]] = {}
        self._last_words = ""
        self._hung: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._watchdog: asyncio.TimerHandle | None = None

    async def serve(self) -> NoReturn:
        reading, logging_ = asyncio.create_task(self._read_messages()), asyncio.create_task(self._read_log())
        try:
            endings: list[asyncio.Future[Any]] = [reading, self._hung]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if self._hung.done():
                raise Problem(self._hung.result())
            reading.result()
            await asyncio.wait([logging_, exited := asyncio.create_task(self._process.wait())], timeout=1)
            exited.cancel()
            code = self._process.returncode
            how = Phrase("closed its output").en if code is None else Phrase("ended with code {code}", code=code).en
            raise Problem(
                Phrase("The sensor {how:phrase}.", how=how),
                next_step=self._last_words and Phrase("It last said: {last_words}", last_words=self._last_words),
            )
        finally:
            reading.cancel()
            logging_.cancel()
            if self._watchdog:
                self._watchdog.cancel()
            for answer in self._awaited.values():
                if not answer.done():
                    answer.set_result(None)
            await asyncio.gather(reading, logging_, return_exceptions=True)

    async def express(self, reply: Reply, text: str, *, confirmed: bool) -> None:
        chat = {"group": reply.chat.removeprefix("#")} if reply.group else {"sender": reply.chat}
        params: dict[str, object] = {
            "message": text,
            "key": reply.key,
            "reply_to": reply.reply_to,
            "kwargs": {},
            **chat,
        }
        answer = self._awaited[reply.key] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await self._write(method="express", params=params, **({"id": reply.key} if confirmed else {}))
                line = await answer if confirmed else Line()
        except TimeoutError:
            self._give_up(
                Phrase("The sensor did not take a reply within {answer_seconds:g} s.", answer_seconds=ANSWER_SECONDS).en
            )
            raise
        finally:
            del self._awaited[reply.key]
        if line is None:
            raise ConnectionError("The sensor ended before it confirmed the reply.")
        if line.error is not None:
            said = line.error.get("message") if isinstance(line.error, dict) else line.error
            raise Undeliverable("The sensor refused the reply: {said}", said=str(said)[:LONGEST_LOG])

    async def _read_messages(self) -> None:
        async for text in self._lines(self._process.stdout):
            stray, line = protocol.read_line(text)
            self._note(stray)
            if line and line.method:
                self._inbox.connected()
                await self._answer(line)
            elif line and line.id is not None and (answer := self._awaited.get(line.id)) and not answer.done():
                answer.set_result(line)

    async def _read_log(self) -> None:
        """A line is logged whole or cut at its end: a secret that lay across two reads would escape masking."""
        unfinished = b""
        while self._process.stderr and (chunk := await self._process.stderr.read(4096)):
            *lines, unfinished = (unfinished + chunk).replace(b"\r", b"\n").split(b"\n")
            unfinished = unfinished[: 16 * LONGEST_LOG]
            # Output with no line in it is paced as one line.
            for line in list(filter(None, lines)) or [b""]:
                await self._throttles.lines.take()
                self._note(line.decode(errors="replace"))
        self._note(unfinished.decode(errors="replace"))

    async def _lines(self, stream: asyncio.StreamReader | None) -> AsyncIterator[str]:
        while stream:
            try:
                raw = await stream.readline()
            except ValueError:
                raise Problem("The sensor wrote a line of over 1 MiB.", next_step="Send less in one event.") from None
            if not raw:
                return
            await self._throttles.lines.take()
            yield raw.decode(errors="replace")

    async def _answer(self, line: Line) -> None:
        try:
            outcome = await self._execute(line.method, line.params or {})
        except ValidationError as invalid:
            outcome = self._error(line, protocol.BAD_PARAMS, protocol.describe_invalid(invalid))
        except Problem as problem:
            outcome = self._error(line, protocol.REFUSED, str(problem))
        outcome = outcome or self._error(line, protocol.NO_SUCH_METHOD, "There is no such method.")
        if line.id is not None:
            try:
                # Not `wait_for`, which on Python 3.11 can swallow the cancellation that stops this link.
                async with asyncio.timeout(ANSWER_SECONDS):
                    await self._write(id=line.id, **outcome)
            except TimeoutError:
                self._give_up(Phrase("The sensor has stopped reading its input.").en)
            except ConnectionError:
                return  # It has gone, and what it wrote before that is still to be read.

    async def _execute(self, method: str | None, params: object) -> dict[str, object] | None:
        match method:
            case "observe" | "launch_task":
                seen = (protocol.Observe if method == "observe" else protocol.LaunchTask).model_validate(params)
                await self._throttles.events.take()
                await self._inbox.accept([seen.event()], notes=seen.notes)
            case "save":
                await self._inbox.accept([], notes=protocol.Save.model_validate(params).notes)
            case "load":
                return {"result": json.loads(await self._inbox.note("state") or "null")}
            case "heartbeat":
                self._expect_within(protocol.Heartbeat.model_validate(params).seconds)
            case "log":
                self._note(protocol.Log.model_validate(params).msg)
            case _:
                return None
        return {"result": None}

    def _expect_within(self, seconds: float) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        why = Phrase("The sensor promised a heartbeat within {seconds:g} s, and sent none.", seconds=seconds).en
        self._watchdog = asyncio.get_running_loop().call_later(seconds, self._give_up, why)

    def _give_up(self, why: str) -> None:
        if not self._hung.done():
            self._hung.set_result(why)

    def _error(self, line: Line, code: int, message: str) -> dict[str, object]:
        log.warning("The sensor %s sent %.50r in vain. %s", self._name, line.method, message)
        return {"error": {"code": code, "message": message}}

    def _note(self, text: str) -> None:
        if words := "".join(filter(str.isprintable, " ".join(text[: 4 * LONGEST_LOG].split()))):
            self._last_words = words
            log.info("%s: %s", self._name, words)

    async def _write(self, **fields: object) -> None:
        if self._input.is_closing():
            raise ConnectionError("The sensor's input is closed.")
        self._input.write(protocol.encode(**fields))
        await self._input.drain()
