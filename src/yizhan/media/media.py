"""Turns an attachment into text, once for each content."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import TYPE_CHECKING, Any

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.language import Phrase
from yizhan.core.model import Model, ModelError
from yizhan.db.store import Store
from yizhan.db.tables import blobs
from yizhan.documents.limits import MIB, ReadLimits, in_mib, over_limit
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.documents.passage import Document, Failure, as_markdown
from yizhan.documents.reader import DocumentReader
from yizhan.media import speech, tables, transcription, vision

if TYPE_CHECKING:
    import aiohttp

Download = Callable[[Attachment, int], Awaitable[bytes]]
"""Given the attachment and the most bytes to accept."""

MAX_BYTES = 20 * MIB
MAX_CHARACTERS = 8000
_AUDIO = frozenset({".mp3", ".m4a", ".wav", ".ogg", ".oga", ".opus", ".flac", ".aac", ".amr"})
# Someone is waiting for the answer, and so is every attachment behind this one.
_LIMITS = ReadLimits(max_bytes=MAX_BYTES, max_expanded_bytes=200 * MIB, max_members=50, seconds=60)
_FILE_SECONDS = 120

log = logging.getLogger(__name__)


class Media:
    def __init__(
        self, store: Store, model: Model, settings: CurrentSettings, http: "aiohttp.ClientSession", clock: Clock
    ) -> None:
        self._store = store
        self._model = model
        self._settings = settings
        self._http = http
        self._clock = clock
        self._reader = DocumentReader(_LIMITS)
        self._whisper = asyncio.Lock()
        self._running: dict[tuple[str, str], asyncio.Task[str]] = {}

    async def to_text(self, attachment: Attachment, download: Download, *, chat: str, person: str) -> str:
        """Raises Problem, with the cause and the remedy, when there is no text to be had."""
        if attachment.transcript.strip():
            return attachment.transcript.strip()
        if attachment.kind == "video":
            raise Problem("Videos cannot be read.", next_step="Send a screenshot, or say what it shows.")
        if not attachment.ref:
            what = Phrase("This kind of message cannot be read ({name}).", name=attachment.name or attachment.kind)
            raise Problem(what, next_step="Send it as text, a picture or a file.")
        data = await self.bytes_of(attachment, download)
        digest = await asyncio.to_thread(lambda: hashlib.sha256(data).hexdigest())
        suffix = suffix_of(attachment.name)
        if attachment.kind == "voice" or suffix in _AUDIO:
            text = await self._once(digest, "speech", partial(self._transcribe, data))
            if not text:
                raise Problem("No speech was heard in the recording.", next_step="Say it again, or type it.")
            return text
        if attachment.kind in ("image", "sticker") or FORMATS.get(suffix) == "ocr":
            return await self._describe_image(digest, data, chat, person)
        return await self._once(digest, f"file{suffix}", partial(self._read, suffix, data))

    async def close(self) -> None:
        for task in (running := list(self._running.values())):
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await self._reader.close()

    async def bytes_of(self, attachment: Attachment, download: Download) -> bytes:
        if attachment.ref.startswith(blobs.REF_PREFIX):
            data = await self._store.read(blobs.get, attachment.ref)
        else:
            data = await download(attachment, MAX_BYTES)
        if not data:
            raise Problem("The attachment is empty or no longer stored.", next_step="Send it again.")
        if len(data) > MAX_BYTES:
            raise over_limit(Phrase("The attachment is larger than {size}.", size=in_mib(MAX_BYTES)))
        return data

    async def _once(self, digest: str, method: str, make: Callable[[], Coroutine[Any, Any, str]]) -> str:
        async def stored_or_made() -> str:
            text = await self._store.read(tables.get, digest, method)
            if text is None:
                text = _bounded(await make())
                await self._store.write(tables.put, digest, method, text, self._clock.now())
            return text

        def forget(task: asyncio.Task[str]) -> None:
            del self._running[digest, method]
            if not task.cancelled():
                task.exception()  # Marks it as seen, in case every caller has gone.

        if (digest, method) not in self._running:
            self._running[digest, method] = asyncio.create_task(stored_or_made())
            self._running[digest, method].add_done_callback(forget)
        # An interrupted turn must not cancel the work for the others, or for its own next attempt.
        return await asyncio.shield(self._running[digest, method])

    async def _describe_image(self, digest: str, data: bytes, chat: str, person: str) -> str:
        # The two are stored apart, so that one outage does not leave a picture with the poorer text for ever.
        ocr = partial(self._once, digest, "ocr", partial(self._read, ".png", data))
        if not self._model.sees_images:
            return await ocr()
        try:
            return await self._once(digest, "vision", partial(vision.describe, self._model, data, chat, person))
        except ModelError as error:
            log.warning("A picture goes to OCR, since the vision model failed: %s", error)
            try:
                return await ocr()
            except Problem as problem:
                what = Phrase("The vision model gave no answer. {reason:phrase}", reason=problem.what)
                raise Problem(what, next_step=problem.next_step) from error

    async def _transcribe(self, data: bytes) -> str:
        settings = self._settings().media
        if settings.transcription:
            try:
                return await transcription.transcribe(self._http, settings.transcription, data)
            except Problem as problem:
                if not speech.is_installed():
                    raise
                log.warning("A recording goes to local Whisper: %s", problem)
        async with self._whisper:
            return await asyncio.to_thread(speech.transcribe, data, settings.whisper)

    async def _read(self, suffix: str, data: bytes) -> str:
        # The text is shared by all who send these bytes, so it must not hold one sender's name for the file.
        name = f"file{suffix}"
        try:
            async with asyncio.timeout(_FILE_SECONDS):
                results = await self._reader.read(name, data)
        except TimeoutError:
            raise over_limit(
                Phrase("It was not read within {file_seconds} seconds.", file_seconds=_FILE_SECONDS)
            ) from None
        failures = [result for result in results if isinstance(result, Failure)]
        if len(failures) == len(results):
            raise Problem(failures[0].problem)
        return "\n\n".join(_shown(result, result.name.removeprefix(name).lstrip("/")) for result in results)


def _shown(result: Document | Failure, member: str) -> str:
    text = result.problem if isinstance(result, Failure) else as_markdown(result.passages[:MAX_CHARACTERS])
    return f"[{member}]\n{text}" if member else text


def _bounded(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    # Cutting inside a line could turn 3500 into 35.
    cut = text.rfind("\n", MAX_CHARACTERS // 2, MAX_CHARACTERS)
    return f"{text[: cut if cut > 0 else MAX_CHARACTERS].rstrip()}\n\n[The rest was too long to include.]"
