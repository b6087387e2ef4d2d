"""What holds for both kinds of WeCom bot: the error codes, the pace and the files that it takes."""

from yizhan.channels.uploads import is_native
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.events import File
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PLATFORM = "WeCom"
CHAT_INTERVAL = 2.1
"""A chat takes 30 messages a minute, and an app's excess is dropped without a word."""
FILE_MIB = 20

_BUSY, _TOO_FAST, _TOO_MANY_AT_ONCE, _UNTRUSTED_ADDRESS = -1, 45009, 45033, 60020


def accepted(answer: Json) -> Json:
    code = answer.get("errcode")
    if code in (_BUSY, _TOO_FAST, _TOO_MANY_AT_ONCE):
        raise SendLater(
            "WeCom cannot take this now: {reason:phrase}.",
            reason=reason(answer),
            after=60 if code == _TOO_FAST else None,
        )
    if code != 0:
        next_step = Phrase("Add this server's address to the app's trusted IPs.") if code == _UNTRUSTED_ADDRESS else ""
        raise Undeliverable(Phrase("WeCom refused: {reason:phrase}.", reason=reason(answer)), next_step=next_step)
    return answer


def reason(answer: Json) -> str:
    return f"{answer['errcode']} {answer.get('errmsg', '')}" if "errcode" in answer else Phrase("it gave no reason").en


def media_type(file: File) -> str:
    if file.kind in ("image", "sticker") and is_native(file, "png", "jpeg", mib=10):
        return "image"
    if file.kind == "voice" and is_native(file, "amr", mib=2):
        return "voice"
    if file.kind == "video" and is_native(file, "mp4", mib=10):
        return "video"
    return "file"
