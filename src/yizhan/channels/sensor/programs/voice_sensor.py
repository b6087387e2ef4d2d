# /// script
# requires-python = ">=3.11"
# dependencies = ["av>=13", "numpy>=1.26", "sounddevice>=0.5", "torch>=2.4", "transformers>=4.46"]
# ///
"""A voice assistant: hears a microphone or the file AUDIO, waits for WAKE_WORD, and speaks replies with eSpeak NG."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy
from yizhan_sensor import Host

RATE = 16_000
FRAME = 480
"""30 ms. The lengths below are in frames."""
LEAD, PAUSE, SHORTEST, LONGEST, ROOM = 10, 27, 5, 950, 100
QUIETEST_SPEECH = 0.01
AWAKE_SECONDS = 8.0
SPEAK_SECONDS = 90
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


def utterances(frames: Iterable[Any]) -> Iterator[tuple[float, Any]]:
    """Each stretch of speech with the second at which it began. Speech is what stands out from the room's own noise."""
    levels: deque[float] = deque(maxlen=ROOM)
    heard: list[Any] = []
    loud = quiet = number = 0
    for number, frame in enumerate(frames, 1):
        levels.append(float(numpy.sqrt(numpy.mean(frame**2))))
        speaking = levels[-1] > max(QUIETEST_SPEECH, 3 * min(levels))
        loud, quiet = loud + speaking, 0 if speaking else quiet + 1
        heard = [*heard, frame] if loud else [*heard[-LEAD:], frame]
        if loud and (quiet >= PAUSE or len(heard) >= LONGEST):
            if loud >= SHORTEST:
                yield (number - len(heard)) * FRAME / RATE, numpy.concatenate(heard)
            heard, loud = [], 0
    if loud >= SHORTEST:
        yield (number - len(heard)) * FRAME / RATE, numpy.concatenate(heard)


def after_wake_word(text: str, wake_words: str) -> str | None:
    """None unless it begins with one, or with something that Whisper may have written for one."""
    words = list(_WORD.finditer(text))[:8]
    best, end = 0.0, 0
    for wake in ("".join(_WORD.findall(each.lower())) for each in re.split("[,，]", wake_words)):
        for count, last in enumerate(words, 1):
            opening = "".join(word[0] for word in words[:count]).lower()
            # With another first letter, "my computer" would pass for "computer".
            if opening[0] == wake[:1] and (likeness := SequenceMatcher(None, wake, opening).ratio()) > best:
                best, end = likeness, last.end()
    return text[end:].lstrip(" ,.!?:，。！？：、") if best >= 0.8 else None


def requests(heard: Iterable[tuple[float, float, str]], wake_words: str) -> Iterator[tuple[float, str]]:
    """From each utterance's start, end and text. The wake word by itself admits the next utterance."""
    awake_until = -1.0
    for start, end, text in heard:
        asked = after_wake_word(text, wake_words)
        if asked is None and start <= awake_until:
            asked = text
        awake_until = end + AWAKE_SECONDS if asked == "" else -1.0
        if asked:
            yield start, asked


def from_file(path: Path) -> Iterator[Any]:
    import av

    resampler = av.AudioResampler(format="flt", layout="mono", rate=RATE, frame_size=FRAME)
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            yield from (part.to_ndarray()[0] for part in resampler.resample(frame))


def from_microphone(speaking: threading.Event) -> Iterator[Any]:
    import sounddevice

    with sounddevice.InputStream(samplerate=RATE, channels=1, dtype="float32") as stream:
        while True:
            frame = stream.read(FRAME)[0][:, 0]
            if not speaking.is_set():  # It must not hear itself.
                yield frame


def listener(model: str, language: str | None) -> Callable[[Any], str]:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained(model)
    whisper = WhisperForConditionalGeneration.from_pretrained(model).float()
    task = {"task": "transcribe", "language": language} if whisper.generation_config.is_multilingual else {}

    def hear(samples: Any) -> str:
        features = processor(samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
        return str(processor.batch_decode(whisper.generate(**features, **task), skip_special_tokens=True)[0]).strip()

    return hear


def speak(reply: dict[str, Any], speaking: threading.Event) -> None:
    # Citations are for reading, and eSpeak takes double brackets for phonemes.
    text = re.sub(r"(?m)^\[\d+\].*$|\[\d+\]|[][]", " ", reply["message"])
    command = ["espeak-ng", "--stdin", "-v", "cmn" if re.search(r"[\u3400-\u9fff]", text) else "en-us"]
    if folder := os.environ.get("SPEAK_TO"):
        target = Path(folder).expanduser() / f"{reply['key']}.wav"
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, "-w", f"{target}.part"], input=text.encode(), check=True, timeout=SPEAK_SECONDS)
        Path(f"{target}.part").replace(target)
        return
    speaking.set()
    try:
        subprocess.run(command, input=text.encode(), check=True, timeout=SPEAK_SECONDS)
    except subprocess.TimeoutExpired:
        print(f"The reply was cut short after {SPEAK_SECONDS} seconds.")
    finally:
        speaking.clear()


def main() -> None:
    speaking = threading.Event()
    host = Host(lambda reply: speak(reply, speaking))
    if not shutil.which("espeak-ng"):
        sys.exit("espeak-ng is not installed, so replies cannot be spoken. Install it with your package manager.")
    audio = Path(os.environ["AUDIO"]).expanduser() if os.environ.get("AUDIO") else None
    if audio and not audio.is_file():
        sys.exit("AUDIO is not a file. Correct it in the sensor's `env`, or remove it to use the microphone.")
    recording = audio and hashlib.sha256(audio.read_bytes()).hexdigest()[:16]
    hear = listener(os.environ.get("WHISPER") or "openai/whisper-small", os.environ.get("LANGUAGE") or None)
    host.call("log", msg="Listening.")
    sounds = utterances(from_file(audio) if audio else from_microphone(speaking))
    heard = ((start, start + len(samples) / RATE, hear(samples)) for start, samples in sounds)
    for start, text in requests(heard, os.environ.get("WAKE_WORD") or "computer,你好助手"):
        host.call("observe", content=text, key=recording and f"{recording}:{start:.2f}")
    threading.Event().wait()  # The file has ended, and its replies are still to come.


if __name__ == "__main__":
    main()
