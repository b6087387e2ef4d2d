"""Speech to text through a service with OpenAI's `/audio/transcriptions`."""

from typing import TYPE_CHECKING

from yizhan.config.media import TranscriptionSettings
from yizhan.core.bodies import read_object
from yizhan.core.errors import Problem
from yizhan.media.audio import audio_format

if TYPE_CHECKING:
    import aiohttp

_SECONDS = 120


async def transcribe(http: "aiohttp.ClientSession", service: TranscriptionSettings, data: bytes) -> str:
    import aiohttp

    form = aiohttp.FormData({"model": service.model})
    form.add_field("file", data, filename=f"voice.{audio_format(data)}")
    headers = {"Authorization": f"Bearer {service.api_key.get_secret_value()}"} if service.api_key else {}
    url, timeout = f"{service.base_url}/audio/transcriptions", aiohttp.ClientTimeout(total=_SECONDS)
    try:
        async with http.post(url, data=form, headers=headers, timeout=timeout, raise_for_status=True) as response:
            answer = await read_object(response.content.iter_any())
    except aiohttp.ClientResponseError as error:
        # Not its body: some services repeat the key there.
        raise _failed(f"answered HTTP {error.status}") from None
    except (aiohttp.ClientError, TimeoutError):
        raise _failed("could not be reached") from None
    text = answer.get("text") if answer else None
    if not isinstance(text, str):
        raise _failed("gave no text")
    return text.strip()


def _failed(how: str) -> Problem:
    remedy = "Type the message. If it keeps happening, the operator should check `media.transcription`."
    return Problem(f"The transcription service {how}.", next_step=remedy)
