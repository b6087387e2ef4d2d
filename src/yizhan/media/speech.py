"""Speech to text on this machine, with Whisper."""

from functools import lru_cache
from importlib.util import find_spec
from io import BytesIO
from typing import Any

from yizhan.core.errors import Problem, missing_extra
from yizhan.media.audio import audio_format, unreadable_recording

LONGEST_MINUTES = 10
_RATE = 16_000
_WINDOW = 30 * _RATE
_SILENCE = 0.003


def is_installed() -> bool:
    return all(map(find_spec, ("av", "torch", "transformers")))


def transcribe(data: bytes, model: str) -> str:
    """Blocks for seconds, so call it in a thread. `model` is a hub name or a folder. Empty for silence."""
    if not is_installed():
        raise missing_extra("Without `media.transcription` in the config, hearing a recording", "speech")
    samples = _samples(data)
    # Given silence, Whisper makes something up.
    if not len(samples) or abs(samples).max() < _SILENCE:
        return ""
    processor, whisper = _load(model)
    is_long = len(samples) > _WINDOW
    padding = {"truncation": False, "padding": "longest"} if is_long else {}
    features = processor(samples, sampling_rate=_RATE, return_tensors="pt", return_attention_mask=True, **padding)
    task = {"task": "transcribe"} if whisper.generation_config.is_multilingual else {}
    tokens = whisper.generate(**features, return_timestamps=is_long, **task)
    return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()


def _samples(data: bytes) -> Any:
    import av
    import numpy

    resampler = av.AudioResampler(format="flt", layout="mono", rate=_RATE)
    parts, count = [numpy.zeros(0, "float32")], 0
    try:
        # Left to guess the format, FFmpeg would follow a playlist to other files and hosts.
        with av.open(BytesIO(data), "r", format=audio_format(data)) as container:
            for frame in container.decode(audio=0):
                for part in resampler.resample(frame):
                    parts.append(part.to_ndarray()[0])
                    count += part.samples
                if count > LONGEST_MINUTES * 60 * _RATE:
                    what = f"The recording is longer than {LONGEST_MINUTES} minutes."
                    raise Problem(what, next_step="Send it in parts.")
    except (av.FFmpegError, IndexError, ValueError):
        raise unreadable_recording() from None
    return numpy.concatenate(parts)


@lru_cache(maxsize=1)
def _load(model: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    try:
        return WhisperProcessor.from_pretrained(model), WhisperForConditionalGeneration.from_pretrained(model).float()
    except (OSError, ValueError) as error:
        remedy = "The operator should check `media.whisper`, or download the model and give its folder there."
        raise Problem("The speech model could not be loaded.", next_step=remedy) from error
