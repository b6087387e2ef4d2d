import importlib

import numpy
import pytest

from yizhan.channels.sensor.launching import PROGRAMS


@pytest.fixture
def voice(monkeypatch):
    monkeypatch.syspath_prepend(PROGRAMS)
    return importlib.import_module("voice_sensor")


@pytest.mark.parametrize("noise", [0, 0.02])
def test_speech_is_told_from_the_room_and_from_a_click(voice, noise):
    sound = numpy.random.default_rng(1).normal(0, noise, 12 * voice.RATE)
    for start, end in ((1, 2), (2.3, 3), (5, 5.03), (8, 9), (11.4, 12)):
        first, last = int(start * voice.RATE), int(end * voice.RATE)
        sound[first:last] += 0.3 * numpy.sin(numpy.arange(last - first) / 10)

    starts = [start for start, _ in voice.utterances(sound.reshape(-1, voice.FRAME))]

    assert starts == pytest.approx([0.7, 7.7, 11.1], abs=0.1)


def test_only_what_follows_the_wake_word_is_asked(voice):
    heard = [
        (0, 2, "My computer is slow."),
        (3, 5, "Computer, what is the wifi?"),
        (6, 7, "Not for you."),
        (8, 9, "Computa."),
        (10, 12, "Open the door."),
        (20, 21, "Computer!"),
        (40, 41, "Far too late."),
        (50, 52, "你好，助手，几点了？"),
        (60, 61, "..."),
    ]
    asked = [text for _, text in voice.requests(heard, "computer,你好助手")]

    assert asked == ["what is the wifi?", "Open the door.", "几点了？"]
