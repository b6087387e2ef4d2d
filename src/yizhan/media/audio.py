"""Decodes recordings. Their kind is told by their first bytes, since platforms give voice no file name."""

import wave
from io import BytesIO
from typing import Any

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase

LONGEST_MINUTES = 10
RATE = 16_000
_MARKS = (
    (0, b"OggS", "ogg"),
    (0, b"RIFF", "wav"),
    (0, b"fLaC", "flac"),
    (0, b"#!AMR", "amr"),
    (0, b"\x1a\x45\xdf\xa3", "webm"),
    (4, b"ftyp", "m4a"),
    (0, b"\xff\xf1", "aac"),
    (0, b"\xff\xf9", "aac"),
    (0, b"ID3", "mp3"),
    (0, b"\xff", "mp3"),
)


def audio_format(data: bytes) -> str:
    """The usual extension, which is also a name that FFmpeg knows. Raises Problem."""
    for offset, mark, name in _MARKS:
        if data.startswith(mark, offset):
            return name
    if b"#!SILK" in data[:10]:
        raise Problem("The recording is in SILK format, which cannot be decoded.", next_step="Type the message.")
    raise unreadable_recording()


def decoded(data: bytes) -> Any:
    """Mono samples at `RATE`, as an array of floats. Needs PyAV, and blocks. Raises Problem."""
    import av
    import numpy

    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE)
    parts, count = [numpy.zeros(0, "float32")], 0
    try:
        # Left to guess the format, FFmpeg would follow a playlist to other files and hosts.
        with av.open(BytesIO(data), "r", format=audio_format(data)) as container:
            for frame in container.decode(audio=0):
                for part in resampler.resample(frame):
                    parts.append(part.to_ndarray()[0])
                    count += part.samples
                if count > LONGEST_MINUTES * 60 * RATE:
                    what = Phrase(
                        "The recording is longer than {longest_minutes} minutes.", longest_minutes=LONGEST_MINUTES
                    )
                    raise Problem(what, next_step="Send it in parts.")
    except (av.FFmpegError, IndexError, ValueError):
        raise unreadable_recording() from None
    return numpy.concatenate(parts)


def as_wav(data: bytes) -> bytes:
    samples, output = decoded(data), BytesIO()
    with wave.open(output, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes((samples.clip(-1, 1) * 32767).astype("int16").tobytes())
    return output.getvalue()


def unreadable_recording() -> Problem:
    return Problem("The recording is damaged or of an unknown kind.", next_step="Send it again, or type the message.")
