"""How each maker's program is called, and how it says that it failed."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from yizhan.channels.signed_in.program import Flags, Output, Program
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase

BEIJING = timezone(timedelta(hours=8))
LARK_SIGN_IN = 'lark-cli auth login --recommend --scope "im:message.send_as_user search:message search:docs:read"'
"""`--recommend` alone leaves these scopes out."""


class CliRefused(Problem):
    """The program or its platform said no, so nothing was done. Any other Problem leaves the outcome unknown."""

    def __init__(self, what: str | Phrase, /, *, passing: bool, **details: Any) -> None:
        super().__init__(what, **details)
        self.passing = passing
        """The same call may work later: after a rate limit, say, or a new sign-in."""


class Dws:
    """DingTalk. Times without a zone are Beijing's."""

    _API, _AUTH, _INPUT, _PERMISSION, _DISCOVERY = 1, 2, 3, 4, 6

    def __init__(self, path: str) -> None:
        self.program = Program(path, "dingtalk-workspace-cli", {"TZ": "Asia/Shanghai"})

    async def call(self, command: str, flags: Flags | None = None, *, folder: Path | None = None) -> Any:
        output = await self.program.run(command, {**(flags or {}), "format": "json", "yes": True}, folder=folder)
        body = _printed(self.program, command, output)
        if output.code == 0 and (body.get("success") or body.get("ok")):
            return body.get("result", body.get("data", body))
        error = _error(body)
        what = Phrase(
            "`dws {command}` failed: {message}", command=command, message=error.get("message") or _excerpt(output)
        )
        if output.code == self._AUTH:
            raise CliRefused(what, passing=True, next_step=f"{_hint(error)} Sign in with `dws auth login`.".strip())
        if output.code in (0, self._API, self._INPUT, self._PERMISSION, self._DISCOVERY):
            passing = bool(error.get("retryable")) or output.code == self._DISCOVERY
            raise CliRefused(what, passing=passing, next_step=_hint(error))
        raise Problem(what)


class LarkCli:
    """Feishu and Lark. It prints times in its own zone, which is set to UTC here."""

    _API, _INPUT, _AUTH = 1, 2, 3
    _RATE_LIMITS = (230020, 99991400)

    def __init__(self, path: str) -> None:
        self.program = Program(path, "@larksuite/cli", {"TZ": "UTC"})

    async def call(self, command: str, flags: Flags | None = None, *, folder: Path | None = None) -> Any:
        output = await self.program.run(command, {**(flags or {}), "as": "user"}, folder=folder)
        body = _printed(self.program, command, output)
        if output.code == 0 and body.get("ok"):
            return body.get("data")
        error = _error(body)
        what = Phrase(
            "`lark-cli {command}` failed: {message}", command=command, message=error.get("message") or _excerpt(output)
        )
        if output.code == self._AUTH:
            raise CliRefused(
                what,
                passing=True,
                next_step=_hint(error) or Phrase("Sign in with `{lark_sign_in}`.", lark_sign_in=LARK_SIGN_IN),
            )
        if output.code in (0, self._API, self._INPUT):
            raise CliRefused(what, passing=error.get("code") in self._RATE_LIMITS, next_step=_hint(error))
        raise Problem(what)

    async def missing_scopes(self, scopes: Sequence[str]) -> list[str]:
        output = await self.program.run("auth check", {"scope": " ".join(scopes)})
        body = _printed(self.program, "auth check", output)
        if output.code and not body.get("missing"):
            raise Problem(
                "`lark-cli auth check` failed: {message}", message=_error(body).get("message") or _excerpt(output)
            )
        return list(body.get("missing") or ())


class WecomCli:
    """WeCom, with version 1 of its program. Times are Beijing's."""

    _USAGE = 2
    _RATE_LIMITS = (45009, 45011)
    _SIGNED_OUT = (40014, 42001, 850003, 893201)
    _NOT_FOR_THIS_COMPANY = 853006

    def __init__(self, path: str) -> None:
        self.program = Program(path, "@wecom/cli")

    async def call(self, command: str, body: Json, flags: Flags | None = None, *, folder: Path | None = None) -> Json:
        flags = {"json": json.dumps(body, ensure_ascii=False), **(flags or {})}
        output = await self.program.run(command, flags, folder=folder)
        printed = _printed(self.program, command, output)
        code = printed.get("errcode") or _error(printed).get("code")
        if output.code == 0 and not code and "error" not in printed:
            return printed
        message = printed.get("errmsg") or _error(printed).get("message") or _excerpt(output)
        what = Phrase("`wecom-cli {command}` failed: {message} ({code}).", command=command, message=message, code=code)
        if code in self._SIGNED_OUT:
            raise CliRefused(what, passing=True, next_step="Sign in with `wecom-cli auth init`, and allow messages.")
        if code == self._NOT_FOR_THIS_COMPANY:
            raise CliRefused(
                what, passing=False, next_step="WeCom does not offer this to your company: use a bot channel."
            )
        if printed.get("errcode") or code in self._RATE_LIMITS or output.code == self._USAGE:
            raise CliRefused(what, passing=code in self._RATE_LIMITS)
        raise Problem(what, next_step="See whether `wecom-cli auth show --status` prints `authorized`.")


def beijing_text(at: float) -> str:
    return f"{datetime.fromtimestamp(at, BEIJING):%Y-%m-%d %H:%M:%S}"


def iso_text(at: float) -> str:
    return datetime.fromtimestamp(at, BEIJING).isoformat(timespec="seconds")


def parse_time(text: str, zone: timezone) -> float:
    parsed = datetime.fromisoformat(text)
    return parsed.replace(tzinfo=parsed.tzinfo or zone).timestamp()


def _printed(program: Program, command: str, output: Output) -> Json:
    """The first JSON object that starts a line: notices and progress may come before it and after it."""
    for text in (output.stdout, output.stderr):
        start = ("\n" + text).find("\n{")
        try:
            body: Json = json.JSONDecoder().raw_decode(text, start)[0] if start >= 0 else {}
        except ValueError:
            continue
        if body:
            return body
    if output.code:
        return {}
    raise Problem(
        "`{name} {command}` printed no JSON: {excerpt}",
        next_step="Check its version against docs/office.md.",
        name=program.name,
        command=command,
        excerpt=_excerpt(output),
    )


def _error(body: Json) -> Json:
    error = body.get("error")
    return error if isinstance(error, dict) else {"message": error}


def _hint(error: Json) -> str:
    return " ".join(str(error[field]) for field in ("friendly_hint", "hint", "action_url") if error.get(field))


def _excerpt(output: Output) -> str:
    return " ".join((output.stderr.strip() or output.stdout)[:300].split()) or f"exit code {output.code}"
