"""Calls to the homeserver as one signed-in device, and what its errors mean."""

import asyncio
import hashlib
import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.matrix.notes import Notes
from yizhan.channels.matrix.settings import MatrixSettings
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = Phrase("the Matrix homeserver").en
CLIENT = "/_matrix/client/v3/"


class MatrixError(Undeliverable):
    def __init__(self, answer: wire.Answer) -> None:
        self.status, self.code = answer.status, str(answer.body.get("errcode", ""))
        reason = str(answer.body.get("error") or f"HTTP {answer.status}").rstrip(".")
        super().__init__("The Matrix homeserver refused: {reason:phrase}.", reason=reason)


@frozen
class Login:
    user: str
    """As the homeserver spells it."""
    device: str
    token: str
    credentials: str
    """A slow hash of the homeserver and the password that it was made with."""


def path(*segments: str) -> str:
    return CLIENT + "/".join(quote(segment, safe="") for segment in segments)


class Homeserver:
    def __init__(self, settings: MatrixSettings, context: ChannelContext, notes: Notes) -> None:
        self._settings, self._http, self._secrets, self._notes = settings, context.http, context.secrets, notes
        self._login: Login | None = None
        self._signing_in = asyncio.Lock()
        context.secrets.add(settings.password.get_secret_value())

    async def login(self, *, refused: Login | None = None, keep_device: bool = True) -> Login:
        """The stored one, if it will do: each sign-in is rate-limited, and each device has its own keys."""
        async with self._signing_in:
            if self._login is None or self._login == refused:
                stored = await self._stored_login()
                if stored is None or stored == refused or not await self._is_current(stored):
                    # A device that was signed out has lost its keys, and others would never trust its id again.
                    alive = stored and keep_device and (stored == refused or await self._works(stored))
                    stored = await self._sign_in(stored.device if stored and alive else None)
                    await self._notes.put({"login": asdict(stored)})
                self._login = stored
            return self._login

    async def check(self) -> str:
        """Leaves no device behind."""
        stored = await self._stored_login()
        if stored and await self._is_current(stored) and await self._works(stored):
            return stored.user
        trial = await self._sign_in(None)
        await self._request("POST", path("logout"), trial, json={})
        return trial.user

    async def call(self, method: str, where: str, json: object = None, **options: Any) -> Json:
        login = await self.login()
        answer = await self._request(method, where, login, json=json, **options)
        if answer.status == 401 and answer.body.get("errcode") == "M_UNKNOWN_TOKEN":
            login = await self.login(refused=login, keep_device=bool(answer.body.get("soft_logout")))
            if "/m.room.encrypted/" in where or "/keys/" in where:
                raise SendLater("The Matrix device was signed out.")  # This was made with the old device's keys.
            answer = await self._request(method, where, login, json=json, **options)
        if answer.status != 200:
            raise MatrixError(answer)
        return answer.body

    async def download(self, uri: str, *, max_bytes: int) -> bytes:
        if not re.fullmatch(r"mxc://[\w\[][\w.:\[\]-]*/[\w-]+", uri, re.ASCII):
            raise Problem("The file's address is not a Matrix one.", next_step="Send it again.")
        url = f"{self._settings.homeserver}/_matrix/client/v1/media/download/{uri.removeprefix('mxc://')}"
        headers = {"Authorization": f"Bearer {(await self.login()).token}"}
        return await wire.download(self._http, url, platform=PLATFORM, max_bytes=max_bytes, headers=headers)

    async def _stored_login(self) -> Login | None:
        if stored := await self._notes.get("login"):
            self._secrets.add(stored["token"])
            return Login(**stored)
        return None

    async def _is_current(self, login: Login) -> bool:
        return login.credentials == await self._credentials(login.device)

    async def _works(self, login: Login) -> bool:
        """A token is shown only to the homeserver that issued it."""
        if login.credentials.rpartition(" ")[0] != self._settings.homeserver:
            return False
        return (await self._request("GET", path("account", "whoami"), login)).status == 200

    async def _credentials(self, device: str) -> str:
        password = self._settings.password.get_secret_value().encode()
        digest = await asyncio.to_thread(hashlib.scrypt, password, salt=device.encode(), n=2**14, r=8, p=1)
        return f"{self._settings.homeserver} {digest.hex()}"

    async def _sign_in(self, device: str | None) -> Login:
        request = {
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": self._settings.user},
            "password": self._settings.password.get_secret_value(),
            "initial_device_display_name": "Yizhan",
        }
        try:
            answer = await self._request(
                "POST", path("login"), json=request | ({"device_id": device} if device else {})
            )
        except wire.NoAnswer as error:
            raise SendLater(str(error)) from None
        if answer.status != 200:
            # Replies wait, rather than fail, while the operator puts it right.
            hint = (
                "`user` and `password`"
                if answer.status == 403
                else Phrase("`homeserver`, and that it allows passwords").en
            )
            raise SendLater("{reason:phrase} Check {hint:phrase}.", reason=MatrixError(answer), hint=hint)
        token, device = answer.body["access_token"], answer.body["device_id"]
        self._secrets.add(token)
        return Login(answer.body["user_id"], device, token, await self._credentials(device))

    async def _request(
        self, method: str, where: str, login: Login | None = None, *, headers: Mapping[str, str] = {}, **options: Any
    ) -> wire.Answer:
        signed = {**headers, "Authorization": f"Bearer {login.token}"} if login else headers
        url = self._settings.homeserver + where
        return await wire.call_json(
            self._http, method, url, platform=PLATFORM, headers=signed, retry_after=_retry_after, **options
        )


def _retry_after(body: Json) -> float | None:
    milliseconds = body.get("retry_after_ms")
    return milliseconds / 1000 if isinstance(milliseconds, int) else None
