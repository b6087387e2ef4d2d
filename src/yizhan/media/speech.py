"""Speech to text on this machine, with Whisper."""

from functools import lru_cache
from importlib.util import find_spec
from typing import Any

from yizhan.core.errors import Problem, missing_extra
from yizhan.core.language import Phrase
from yizhan.media.audio import RATE, decoded

_WINDOW = 30 * RATE
_SILENCE = 0.003


def is_installed() -> bool:
    return all(map(find_spec, ("av", "torch", "transformers")))


def transcribe(data: bytes, model: str) -> str:
    """Blocks for seconds, so call it in a thread. `model` is a hub name or a folder. Empty for silence."""
    if not is_installed():
        raise missing_extra(Phrase("Without `media.transcription` in the config, hearing a recording"), "speech")
    samples = decoded(data)
    # Given silence, Whisper makes something up.
    if not len(samples) or abs(samples).max() < _SILENCE:
        return ""
    processor, whisper = _load(model)
    is_long = len(samples) > _WINDOW
    padding = {"truncation": False, "padding": "longest"} if is_long else {}
    features = processor(samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True, **padding)
    task = {"task": "transcribe"} if whisper.generation_config.is_multilingual else {}
    tokens = whisper.generate(**features, return_timestamps=is_long, **task)
    return str(processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()


@lru_cache(maxsize=1)
def _load(model: str) -> tuple[Any, Any]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    try:
        return WhisperProcessor.from_pretrained(model), WhisperForConditionalGeneration.from_pretrained(model).float()
    except (OSError, ValueError) as error:
        remedy = Phrase("The operator should check `media.whisper`, or download the model and give its folder there.")
        raise Problem("The speech model could not be loaded.", next_step=remedy) from error
