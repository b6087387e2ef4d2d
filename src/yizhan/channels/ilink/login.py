"""Logging in by QR code."""

import asyncio
from typing import Protocol
from urllib.parse import urlsplit

import aiohttp

from yizhan.channels.ilink.api import PLATFORM, Login, headers, refusal
from yizhan.channels.wire import NoAnswer, call_json
from yizhan.core.errors import Problem
from yizhan.core.json import Json

MOST_CODES = 3
MOST_SILENCES = 10
PAUSE = 1.0


class LoginPrompt(Protocol):
    """Whoever holds the phone."""

    def show_code(self, link: str) -> None: ...

    async def ask_digits(self) -> str:
        """The number that WeChat shows on the phone after the scan."""


async def log_in(http: aiohttp.ClientSession, base_url: str, person: LoginPrompt) -> Login:
    url = f"{base_url}/ilink/bot/get_bot_qrcode?bot_type=3"
    for _ in range(MOST_CODES):
        answer = await call_json(http, "POST", url, platform=PLATFORM, json={"local_token_list": []}, headers=headers())
        if not answer.body.get("qrcode") or not answer.body.get("qrcode_img_content"):
            raise Problem(refusal(answer.body), next_step="It gave no code to scan. Check the channel's `base_url`.")
        person.show_code(answer.body["qrcode_img_content"])
        if login := await _await_scan(http, base_url, answer.body["qrcode"], person):
            return login
    raise Problem(
        "{most_codes} codes expired without being confirmed.", next_step="Run the command again.", most_codes=MOST_CODES
    )


async def _await_scan(http: aiohttp.ClientSession, base_url: str, code: str, person: LoginPrompt) -> Login | None:
    """None if the code expired."""
    query = {"qrcode": code}
    while True:
        answer = await _status(http, base_url, query)
        match answer.get("status"):
            case "confirmed" if answer.get("bot_token"):
                address = str(answer.get("baseurl") or base_url).rstrip("/")
                return Login(
                    answer["bot_token"], address, answer.get("ilink_bot_id", ""), answer.get("ilink_user_id", "")
                )
            case "expired":
                return None
            case "need_verifycode":
                query["verify_code"] = await person.ask_digits()
                continue
            case "scaned":
                query.pop("verify_code", None)
            case "scaned_but_redirect" if answer.get("redirect_host"):
                base_url = f"{urlsplit(base_url).scheme}://{answer['redirect_host']}"
            case "verify_code_blocked":
                raise Problem("The number was wrong too many times.", next_step="Wait a while, then log in again.")
            case "binded_redirect":
                raise Problem("This WeChat account is already bound.", next_step="Its present login still holds.")
            case "wait":
                pass
            case other:
                raise Problem(
                    "WeChat answered the scan with {other!r}.", next_step="Run the command again.", other=other
                )
        await asyncio.sleep(PAUSE)


async def _status(http: aiohttp.ClientSession, base_url: str, query: dict[str, str]) -> Json:
    url = f"{base_url}/ilink/bot/get_qrcode_status"
    for _ in range(MOST_SILENCES):
        try:
            return (
                await call_json(http, "GET", url, platform=PLATFORM, params=query, headers=headers(), seconds=40)
            ).body
        except NoAnswer:
            await asyncio.sleep(PAUSE)  # a long poll may simply run out
    raise Problem("WeChat stopped answering.", next_step="Check the network, then run the command again.")
