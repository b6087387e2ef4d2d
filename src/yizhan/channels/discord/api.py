"""Calls to Discord's HTTP API, and what its errors mean."""

from typing import Any

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.discord.settings import DiscordSettings
from yizhan.channels.uploads import Upload
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "Discord"
USER_AGENT = "DiscordBot (yizhan, 1)"
"""Discord may block a client that does not name itself in this form."""
UPLOAD_SECONDS = 100

# An application's flags say which privileged intents are switched on, whether it is verified or not.
READS_MEMBERS = 1 << 14 | 1 << 15
READS_CONTENT = 1 << 18 | 1 << 19

_NEXT_STEPS = {
    50001: Phrase("Let the bot's role view the channel."),
    50007: Phrase("They must share a server with the bot, and allow direct messages from its members."),
    50013: Phrase("Give the bot's role the permissions that the manual lists."),
}


class DiscordError(Undeliverable):
    def __init__(self, answer: wire.Answer) -> None:
        self.code = answer.body.get("code", 0)
        reason = answer.body.get("message") or f"HTTP {answer.status}"
        super().__init__(
            Phrase("Discord refused: {reason:phrase}.", reason=reason), next_step=_NEXT_STEPS.get(self.code, "")
        )


class Api:
    def __init__(self, settings: DiscordSettings, context: ChannelContext) -> None:
        self._base_url, self._http = settings.base_url, context.http
        self.token = settings.token.get_secret_value()
        self._headers = {"Authorization": f"Bot {self.token}", "User-Agent": USER_AGENT}

    async def get(self, path: str, **params: object) -> Any:
        body = await self.call("GET", path, params={name: str(value) for name, value in params.items()})
        return body.get("items", body)

    async def call(
        self, method: str, path: str, body: Json | Upload | None = None, params: dict[str, str] | None = None
    ) -> Json:
        answer = await wire.call_json(
            self._http,
            method,
            self._base_url + path,
            platform=PLATFORM,
            json=None if isinstance(body, Upload) else body,
            data=body.form() if isinstance(body, Upload) else None,
            params=params,
            headers=self._headers,
            seconds=UPLOAD_SECONDS if isinstance(body, Upload) else 30,
            retry_after=lambda refusal: refusal.get("retry_after"),
            any_body=True,
        )
        if answer.status == 401:
            # Replies wait, rather than fail, while the operator puts it right.
            raise SendLater("Discord does not know this bot. Check `token` against the Bot page of its application.")
        if answer.status >= 300:
            raise DiscordError(answer)
        return answer.body
