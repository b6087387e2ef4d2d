import asyncio
import base64
import wave
from importlib.util import find_spec
from io import BytesIO

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from PIL import Image

from tests.support import files
from tests.support.programs import missing
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.model import Completion, ModelsDown, Usage
from yizhan.db.tables import blobs
from yizhan.media import speech, transcription
from yizhan.media.media import MAX_CHARACTERS, Media

VOICE = b"OggS recording"
AMR = b"#!AMR\n" + (b"\x3c" + bytes(31)) * 100
"""A frame at 12.2 kbit/s lasts 20 ms."""


class Eyes:
    sees_images = True

    def __init__(self):
        self.requests, self.down = [], False
        self.asked, self.may_answer = asyncio.Event(), asyncio.Event()
        self.may_answer.set()

    async def complete(self, request, on_text=None):
        assert request.vision
        self.requests.append(request)
        self.asked.set()
        await self.may_answer.wait()
        if self.down:
            raise ModelsDown("No model answered.")
        return Completion("An error dialog.", (), {}, Usage(), "main")


@pytest.fixture
def eyes():
    return Eyes()


@pytest.fixture
async def start(store, clock, eyes):
    started = []
    async with aiohttp.ClientSession() as http:

        def start(**media):
            started.append(Media(store, eyes, lambda: Settings(media=media), http, clock))
            return started[-1]

        yield start
        for media in started:
            await media.close()


@pytest.fixture
def without_whisper(monkeypatch):
    monkeypatch.setattr(speech, "find_spec", lambda name: None)


@pytest.fixture
async def service():
    async def transcribe(request):
        form = await request.post()
        server.calls += 1
        if request.headers["Authorization"] != "Bearer right-key":
            return web.json_response({"error": f"Bad key {request.headers['Authorization']}"}, status=401)
        if form["file"].filename == "voice.wav":
            with wave.open(form["file"].file, "rb") as wav:
                return web.json_response({"text": f"{wav.getnframes() / wav.getframerate():.0f} seconds"})
        if form["file"].filename.endswith((".amr", ".aac")):
            return web.json_response({"error": "Invalid file format."}, status=400)
        if (form["model"], form["file"].filename, form["file"].file.read()) != ("asr", "voice.ogg", VOICE):
            return web.json_response({"error": "Unknown model"})
        return web.json_response({"text": " 年假有几天 "})

    app = web.Application()
    app.router.add_post("/v1/audio/transcriptions", transcribe)
    async with Server(app) as server:
        server.calls = 0
        server.settings = {"base_url": str(server.make_url("/v1")), "model": "asr", "api_key": "right-key"}
        yield server


async def text_of(media, kind, data, name="", ref="platform-id", transcript=""):
    async def download(attachment, max_bytes):
        assert data is not None, "nothing needed downloading"
        return data

    return await media.to_text(Attachment(kind, ref, name, transcript), download, chat="tg:1", person="tg:2")


async def test_a_picture_is_described_once_at_a_modest_size_even_across_a_restart(start, eyes):
    photo, media = files.picture("Error 809", kind="JPEG", size=(4000, 3000)), start()
    texts = await asyncio.gather(*(text_of(media, "image", photo, ref=f"id{n}") for n in range(5)))
    texts.append(await text_of(start(), "file", photo, "photo.JPG"))

    assert texts == ["An error dialog."] * 6
    [request] = eyes.requests
    sent = base64.b64decode(request.messages[0]["content"][1]["image_url"]["url"].partition(",")[2])
    assert Image.open(BytesIO(sent)).size == (1280, 960)
    assert (request.chat, request.person) == ("tg:1", "tg:2")


async def test_an_interrupted_turn_does_not_waste_the_description(start, eyes):
    media, sticker = start(), files.picture("Hi", kind="WEBP", clear=True)
    eyes.may_answer.clear()
    first = asyncio.create_task(text_of(media, "sticker", sticker))
    await eyes.asked.wait()
    first.cancel()
    eyes.may_answer.set()

    assert await text_of(media, "sticker", sticker) == "An error dialog."
    assert len(eyes.requests) == 1


@pytest.mark.slow
async def test_ocr_serves_without_a_model_and_while_it_is_down(start, eyes):
    if not find_spec("rapidocr"):
        missing("the ocr extra is not installed")
    media, screenshot = start(), files.picture("Error 809")
    eyes.sees_images = False
    assert await text_of(media, "image", screenshot) == "Error 809"
    assert eyes.requests == []

    eyes.sees_images = eyes.down = True
    assert await text_of(media, "image", screenshot) == "Error 809"
    with pytest.raises(Problem, match=r"vision model gave no answer\. No text was found"):
        await text_of(media, "image", files.picture())

    eyes.down = False
    assert await text_of(media, "image", screenshot) == "An error dialog."


async def test_the_platforms_transcript_needs_no_download(start):
    assert await text_of(start(), "voice", None, transcript="你好") == "你好"


async def test_amr_is_converted_or_the_error_names_the_extra(start, service, without_whisper, monkeypatch):
    media = start(transcription=service.settings)
    with monkeypatch.context() as patch, pytest.raises(Problem, match=r"refused AMR.*\[audio\]"):
        patch.setattr(transcription, "find_spec", lambda name: None)
        await text_of(media, "voice", AMR)
    assert await text_of(media, "voice", AMR) == "2 seconds"


async def test_voice_goes_to_the_transcription_service_once(start, service):
    media = start(transcription=service.settings)
    assert [await text_of(media, "voice", VOICE) for _ in range(2)] == ["年假有几天"] * 2
    assert service.calls == 1


@pytest.mark.parametrize(("wrong", "cause"), [({"api_key": "wrong-key"}, "HTTP 401"), ({"model": "x"}, "no text")])
async def test_a_failed_transcription_is_explained_and_not_remembered(start, service, without_whisper, wrong, cause):
    with pytest.raises(Problem, match=cause) as caught:
        await text_of(start(transcription=service.settings | wrong), "voice", VOICE)

    assert "-key" not in str(caught.value)
    assert await text_of(start(transcription=service.settings), "voice", VOICE) == "年假有几天"


async def test_a_stored_file_is_read_and_a_long_one_is_cut_between_rows(start, store):
    ref = await store.write(blobs.put, b"City,Rate\n" + b"Oslo,3500\n" * 2000, 0)
    text = await text_of(start(), "file", None, "rates.csv", ref)

    assert text.endswith("City: Oslo; Rate: 3500\n\n[The rest was too long to include.]")
    assert MAX_CHARACTERS - 100 < len(text) < MAX_CHARACTERS + 100


async def test_a_zip_shows_its_members_but_never_the_senders_name_for_it(start):
    data = files.zip_of({"a.md": b"# Leave\nTen days.", "b.pages": b"x"})
    assert await text_of(start(), "file", data, "my resignation.zip") == (
        "[a.md]\n# Leave\n\nTen days.\n\n[b.pages]\n.pages files are not supported. Save it as .docx or PDF."
    )


@pytest.mark.parametrize(
    ("kind", "data", "extra", "cause"),
    [
        ("video", None, {}, "Send a screenshot"),
        ("voice", VOICE, {}, r"media\.transcription.*\[speech\]"),
        ("image", b"no picture", {}, "JPEG or PNG"),
        ("file", b"x", {"name": "a.pages"}, "Save it as .docx"),
        ("file", None, {"ref": "blob:0"}, "Send it again"),
    ],
)
async def test_what_cannot_become_text_says_what_to_do(start, without_whisper, kind, data, extra, cause):
    with pytest.raises(Problem, match=cause):
        await text_of(start(), kind, data, **extra)
