"""Speech to text through a service with OpenAI's `/audio/transcriptions`."""

import asyncio
from importlib.util import find_spec
from typing import TYPE_CHECKING

from yizhan.config.media import TranscriptionSettings
from yizhan.core.bodies import read_object
from yizhan.core.errors import Problem, missing_extra
from yizhan.core.language import Phrase
from yizhan.media.audio import as_wav, audio_format

if TYPE_CHECKING:
    import aiohttp

_SECONDS = 120
_UNLISTED = ("amr", "aac")
"""What WeChat and QQ record in. OpenAI takes neither, though some other services do."""


async def transcribe(http: "aiohttp.ClientSession", service: TranscriptionSettings, data: bytes) -> str:
    import aiohttp

    kind = audio_format(data)
    if kind in _UNLISTED and find_spec("av"):
        data, kind = await asyncio.to_thread(as_wav, data), "wav"
    form = aiohttp.FormData({"model": service.model})
    form.add_field("file", data, filename=f"voice.{kind}")
    headers = {"Authorization": f"Bearer {service.api_key.get_secret_value()}"} if service.api_key else {}
    url, timeout = f"{service.base_url}/audio/transcriptions", aiohttp.ClientTimeout(total=_SECONDS)
    try:
        async with http.post(url, data=form, headers=headers, timeout=timeout, raise_for_status=True) as response:
            answer = await read_object(response.content.iter_any())
    except aiohttp.ClientResponseError as error:
        if kind in _UNLISTED and error.status in (400, 415):
            raise missing_extra(
                Phrase("The transcription service refused {kind}. Converting it", kind=kind.upper()), "audio"
            ) from None
        # Not its body: some services repeat the key there.
        raise _failed(Phrase("answered HTTP {status}", status=error.status)) from None
    except (aiohttp.ClientError, TimeoutError):
        raise _failed(Phrase("could not be reached")) from None
    text = answer.get("text") if answer else None
    if not isinstance(text, str):
        raise _failed(Phrase("gave no text"))
    return text.strip()


def _failed(how: Phrase) -> Problem:
    remedy = Phrase("Type the message. If it keeps happening, the operator should check `media.transcription`.")
    return Problem(Phrase("The transcription service {how:phrase}.", how=how), next_step=remedy)
