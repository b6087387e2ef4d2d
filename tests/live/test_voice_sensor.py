"""A spoken question gets a spoken answer, through real Whisper."""

import os
import subprocess
import sys
import wave

import pytest

from tests.support.programs import missing, need_program
from yizhan.channels.sensor.launching import PROGRAMS
from yizhan.media import speech
from yizhan.pipeline.tables import messages

pytestmark = [pytest.mark.live, pytest.mark.timeout(600)]
MODEL = "openai/whisper-tiny"


def record(path, *sentences):
    with wave.open(str(path), "wb") as recording:
        recording.setparams((1, 2, 22050, 0, "NONE", ""))
        for sentence in sentences:
            command = [need_program("espeak-ng"), "-v", "en-us", "-s", "140", "--stdout", sentence]
            recording.writeframes(
                bytes(4 * 22050) + subprocess.run(command, capture_output=True, check=True).stdout[44:]
            )


async def test_a_spoken_question_gets_a_spoken_answer(start_world, tmp_path):
    if not speech.is_installed():
        missing("the speech extra is not installed")
    record(tmp_path / "in.wav", "I have lost my password again.", "Computer, what is the password for the office?")
    hub = {name: value for name, value in os.environ.items() if name.startswith("HF_")}
    env = {"AUDIO": str(tmp_path / "in.wav"), "SPEAK_TO": str(tmp_path / "out"), "WHISPER": MODEL, "LANGUAGE": "en"}
    # This Python has PyTorch already, which uv would install a second time.
    run = [sys.executable, str(PROGRAMS / "voice_sensor.py")]
    world = await start_world(
        config={
            "chat": {"merge_window": 0},
            "rules": [{"match": "contains", "pattern": "password", "reply": "Please ask the manager in the morning."}],
            "channels": [{"id": "voice", "type": "sensor", "run": run, "express": True, "env": hub | env}],
        }
    )

    await world.until(lambda: list(tmp_path.glob("out/*.wav")), seconds=400)

    (question, _) = await world.store.read(messages.latest, "voice:sensor", 10)
    assert question.text.lower().startswith("what is the password")
    (answer,) = tmp_path.glob("out/*.wav")
    assert "manager" in speech.transcribe(answer.read_bytes(), MODEL).lower()
