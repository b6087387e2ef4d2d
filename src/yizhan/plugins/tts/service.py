"""Turns a reply into a voice message, which goes with its text."""

import logging
import re
from dataclasses import replace

import aiohttp

from yizhan.channels.markup import render
from yizhan.core.bodies import LARGEST_ANSWER, read_at_most
from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE
from yizhan.db.tables import blobs
from yizhan.media.audio import audio_format
from yizhan.plugin import Call, Context, Effect, Outcome, Phrase, Problem, Tool, ToolError, Turn, tool
from yizhan.plugins.tts.config import SpeechSettings
from yizhan.tools.tool import PublicError, Result, sends_nothing

LONGEST_TEXT = 4000
"""Characters. OpenAI takes 4,096."""
SECONDS = 60
_UNSPOKEN = re.compile(r" ?\[\d+\]| ?\(?https?://[!-~]+")

log = logging.getLogger(__name__)


@frozen
class Speech:
    space: Context

    def tool(self) -> Tool:
        # The service is one of the operator's models, like the one that transcribes, and may read what they read.
        @tool(
            effect=Effect.WRITES,
            outside=True,
            sends=sends_nothing,
            listed=False,
            seconds=SECONDS + 10,
            per_minute=5,
            available=lambda: bool(self._settings.base_url),
        )
        async def speak(call: Call, text: str) -> Result:
            """Say or read a text aloud (语音, 朗读), as a voice message that is sent with your reply."""
            if not 0 < len(words := spoken_form(text)) <= LONGEST_TEXT:
                raise ToolError(f"Give between 1 and {LONGEST_TEXT} characters.", next_step="Speak it in parts.")
            voice = await self._record(call.turn, words)
            return Result("It will be sent with your reply.", audience=EVERYONE, files=(voice,))

        return speak

    async def add_to_reply(self, turn: Turn, outcome: Outcome) -> Outcome:
        """The text is sent whatever becomes of the voice."""
        if self._is_wanted(turn, outcome) and 0 < len(words := spoken_form(outcome.text)) <= LONGEST_TEXT:
            try:
                return replace(outcome, files=(*outcome.files, await self._record(turn, words)))
            except Problem as problem:
                log.warning("A reply was not spoken. %s", problem)
        return outcome

    @property
    def _settings(self) -> SpeechSettings:
        return self.space.settings().section(SpeechSettings)

    def _is_wanted(self, turn: Turn, outcome: Outcome) -> bool:
        settings = self._settings
        if not settings.base_url or self.space.simulated or not turn.messages or turn.command:
            return False
        spoken_to = any(file.kind == "voice" for message in turn.messages for file in message.attachments)
        wanted = settings.when == "always" or (settings.when == "spoken_to" and spoken_to)
        # A held reply may yet be reworded.
        is_final = outcome.verdict.kind in ("answered", "unknown")
        channel = self.space.channels.get(turn.chat.channel)
        can_play = channel is not None and not channel.limits.files.isdisjoint({"voice", "file"})
        return wanted and is_final and can_play and all(file.kind != "voice" for file in outcome.files)

    async def _record(self, turn: Turn, words: str) -> Attachment:
        settings, channel = self._settings, self.space.channels.get(turn.chat.channel)
        kind = channel.limits.voice_format if channel else "mp3"
        body = {"model": settings.model, "voice": settings.voice, "input": words, "response_format": kind}
        headers = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
        url, timeout = f"{settings.base_url}/audio/speech", aiohttp.ClientTimeout(total=SECONDS)
        try:
            async with self.space.http.post(url, json=body, headers=headers, timeout=timeout) as response:
                if response.status != 200:
                    raise _failed(Phrase("answered HTTP {status}", status=response.status))
                data = await read_at_most(response.content.iter_any(), LARGEST_ANSWER) or b""
        except (aiohttp.ClientError, TimeoutError):
            raise _failed(Phrase("could not be reached")) from None
        try:
            name = f"reply.{audio_format(data)}"
        except Problem:
            raise _failed(Phrase("gave no recording")) from None
        return Attachment("voice", await self.space.store.write(blobs.put, data, self.space.clock.now()), name)


def spoken_form(markdown: str) -> str:
    """Without markup, citation marks and addresses."""
    return _UNSPOKEN.sub("", render(markdown, "plain")).strip()


def _failed(how: Phrase) -> PublicError:
    return PublicError(
        "The speech service {how:phrase}.", next_step="The operator can check `tts` in the config.", how=how
    )
