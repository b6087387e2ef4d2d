"""Local Whisper on synthesised speech."""

import subprocess
import wave
from io import BytesIO

import aiohttp
import pytest

from tests.support.programs import missing, need_program
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.media import speech
from yizhan.media.media import Media

pytestmark = pytest.mark.live
MODEL = "openai/whisper-tiny"


@pytest.fixture(autouse=True)
def installed():
    if not speech.is_installed():
        missing("the speech extra is not installed")


def spoken(text):
    command = [need_program("espeak-ng"), "-v", "en-us", "-s", "140", "--stdout", text]
    return subprocess.run(command, capture_output=True, check=True).stdout


def as_voice_message(wav):
    import av

    output = BytesIO()
    with av.open(BytesIO(wav)) as source, av.open(output, "w", format="ogg") as target:
        stream = target.add_stream("libopus", rate=48000)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return output.getvalue()


async def test_a_voice_message_becomes_its_words(store, clock):
    async def download(attachment, max_bytes):
        return as_voice_message(spoken("What is the password for the office computer?"))

    async with aiohttp.ClientSession() as http:
        media = Media(store, None, lambda: Settings(media={"whisper": MODEL}), http, clock)
        text = await media.to_text(Attachment("voice", "id"), download, chat="tg:1", person="tg:1")

    assert "password" in text.lower() and "computer" in text.lower()


def test_a_recording_is_heard_past_its_first_half_minute():
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    wav = spoken(
        " ".join(f"On {day} we will have a meeting in the office at nine in the morning with the team." for day in days)
        + " Remember your password."
    )

    assert len(wav) > 33 * 2 * 22050
    assert "password" in speech.transcribe(wav, MODEL).lower()


def test_silence_gives_no_words():
    output = BytesIO()
    with wave.open(output, "wb") as silence:
        silence.setparams((1, 2, 16000, 0, "NONE", ""))
        silence.writeframes(bytes(64000))
    assert speech.transcribe(output.getvalue(), MODEL) == ""


@pytest.mark.parametrize(("data", "cause"), [(b"OggS and no more", "damaged"), (b"\x02#!SILK_V3", "SILK")])
def test_a_recording_that_cannot_be_decoded_says_so(data, cause):
    with pytest.raises(Problem, match=cause):
        speech.transcribe(data, MODEL)


def test_a_model_that_cannot_be_loaded_names_the_setting(tmp_path):
    with pytest.raises(Problem, match=r"media\.whisper"):
        speech.transcribe(spoken("Hello"), str(tmp_path))
