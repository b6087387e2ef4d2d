import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from openai.types.audio import SpeechCreateParams
from pydantic import TypeAdapter

from tests.support.tools import call
from yizhan.core.events import Attachment

KEY = "key-for-the-stand-in"
SPOKEN = (Attachment("voice", "", transcript="when do we open"),)


async def speech(request):
    """Its "recording" holds the words."""
    body = await request.json()
    assert TypeAdapter(SpeechCreateParams).validate_python(body) == body
    if request.headers.get("Authorization") != f"Bearer {KEY}":
        return web.Response(status=401)
    return web.Response(body=b"{}" if body["model"] == "mute" else b"ID3" + body["input"].encode())


@pytest.fixture
async def start(start_world):
    app = web.Application()
    app.router.add_post("/v1/audio/speech", speech)
    async with TestServer(app) as server:
        service = {"base_url": str(server.make_url("/v1")), "model": "tts", "api_key": KEY}
        yield lambda **changes: start_world(model=True, config={"tts": service | changes})


def heard(world, chat="ada"):
    return [file.data[3:].decode() for file in world.files(chat) if (file.kind, file.name) == ("voice", "reply.mp3")]


@pytest.mark.parametrize(("when", "count"), [("asked", 0), ("spoken_to", 1), ("always", 2)])
async def test_a_reply_is_spoken_beside_its_text(start, when, count):
    world = await start(when=when)
    for message in ({"text": "", "attachments": SPOKEN}, {"text": "and on Sundays, when do we open"}):
        world.model.will_say("At **nine**.")
        assert await world.ada.asks(**message) == "At nine."
    assert heard(world) == ["At nine."] * count


async def test_it_speaks_when_asked_and_only_once(start):
    world = await start(when="always")
    assert "speak" in await world.ada.calls("find_tools", query="read aloud voice")
    await call(world, world.ada, "speak", text="床前明月光 [1] https://example.com/poem")
    assert heard(world) == ["床前明月光"]


@pytest.mark.parametrize(("change", "told"), [({"api_key": "wrong-key"}, "HTTP 401"), ({"model": "mute"}, "no record")])
async def test_the_text_arrives_when_the_service_fails(start, change, told):
    world = await start(**change)
    world.model.will_say("At nine.")
    assert await world.ada.asks("", attachments=SPOKEN) == "At nine."
    assert told in await world.ada.calls("speak", text="Hello") and not world.files("ada")


async def test_with_no_service_there_is_no_tool(world):
    assert "no tool named" in await world.ada.calls("speak", text="Hello")
