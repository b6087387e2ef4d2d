"""A second opinion: the makers' SDKs read what our stand-ins send, and write what our channels write.

No SDK connects to anything. Each is handed frames, and a socket that only records.
"""

import __future__

import asyncio
import json
import re
import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.channels.contract import until
from tests.support.channels.platforms import dingtalk, feishu, wecom
from tests.support.channels.rig import rigged
from yizhan.channels.feishu import frames, long_connection
from yizhan.channels.wecom import crypto as wecom_crypto

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


class Recorder:
    open = True

    def __init__(self):
        self.frames = []

    async def send(self, frame):
        self.frames.append(frame)


@pytest.fixture(scope="module")
def lark():
    """lark-oapi without its ten thousand generated API modules, which take many seconds to import."""
    folder = Path(find_spec("lark_oapi").origin).parent
    package, dispatcher = ModuleType("lark_oapi"), ModuleType("lark_oapi.event.dispatcher_handler")
    package.__path__, dispatcher.__package__ = [str(folder)], "lark_oapi.event"
    sys.modules.update({module.__name__: module for module in (package, dispatcher)})
    source = re.sub(r"from lark_oapi\.api\..*", "", (folder / "event/dispatcher_handler.py").read_text("utf-8"))
    exec(compile(source, dispatcher.__name__, "exec", __future__.annotations.compiler_flag), vars(dispatcher))
    yield SimpleNamespace(
        Dispatcher=dispatcher.EventDispatcherHandler,
        RawRequest=dispatcher.RawRequest,
        Frame=import_module("lark_oapi.ws.pb.pbbp2_pb2").Frame,
    )
    for name in [name for name in sys.modules if name.startswith("lark_oapi")]:
        del sys.modules[name]


def lark_dispatcher(lark, events):
    builder = lark.Dispatcher.builder(feishu.ENCRYPT_KEY, feishu.VERIFICATION_TOKEN)
    return builder.register_p2_customized_event("im.message.receive_v1", events.append).build()


async def test_dingtalk_s_sdk_reads_the_same_message_and_acknowledges_alike(clock, tmp_path, monkeypatch):
    import dingtalk_stream as sdk

    class Handler(sdk.ChatbotHandler):
        async def process(self, message):
            self.message = sdk.ChatbotMessage.from_dict(message.data)
            return sdk.AckMessage.STATUS_OK, None

    async with rigged(dingtalk.DingTalk, clock, tmp_path, monkeypatch, quick=False) as rig:
        event = await rig.hear(rig.platform.say("你好", group=True))
        await rig.platform.push("SYSTEM", "ping", {"opaque": "123"}, messageId="ping")
        await until(lambda: len(rig.platform.acknowledgements) == 2)

    client, handler = sdk.DingTalkStreamClient(sdk.Credential("id", "secret")), Handler()
    client.register_callback_handler(sdk.ChatbotMessage.TOPIC, handler)
    client.websocket = Recorder()
    for frame in rig.platform.frames:
        await client.route_message(frame)
    read = handler.message
    assert (read.message_id, read.sender_staff_id, read.conversation_id) == (event.id, event.sender, event.group)
    assert (read.text.content.strip(), read.session_webhook) == (event.text, event.route["webhook"])
    theirs = [json.loads(frame) | {"message": "OK"} for frame in client.websocket.frames]
    assert theirs == list(rig.platform.acknowledgements.values())


async def test_lark_s_sdk_joins_the_same_event_and_acknowledges_alike(lark, clock, tmp_path, monkeypatch):
    async with rigged(feishu.FeishuSocket, clock, tmp_path, monkeypatch, quick=False) as rig:
        event = await rig.hear(rig.platform.say("你好"))
        await until(lambda: not rig.platform.unacknowledged)

    sdk, events = import_module("lark_oapi.ws.client"), []
    client = sdk.Client("id", "secret", event_handler=lark_dispatcher(lark, events))
    client._conn = Recorder()
    assert len(rig.platform.pushed) > 1
    for frame in rig.platform.pushed:
        await client._handle_message(frame)
    assert [read.event["message"]["message_id"] for read in events] == [event.id]

    def meaning(data):
        frame = lark.Frame.FromString(data)
        headers = [(header.key, header.key == "biz_rt" or header.value) for header in frame.headers]
        return frame.SeqID, frame.LogID, frame.LogIDNew, frame.service, headers, json.loads(frame.payload)

    ours = [data for data in rig.platform.heard if lark.Frame.FromString(data).method == frames.DATA]
    assert list(map(meaning, ours)) == list(map(meaning, client._conn.frames))
    assert long_connection.ping(feishu.SERVICE) == sdk._new_ping_frame(feishu.SERVICE).SerializeToString()


@given(
    ids=st.tuples(st.integers(0, 2**64 - 1), st.integers(0, 2**64 - 1), st.integers(0, 2**31 - 1)),
    headers=st.dictionaries(st.text("ab_", max_size=8), st.text("a字😀", max_size=200), max_size=4),
    payload=st.binary(min_size=1, max_size=300),
)
def test_our_frames_are_byte_for_byte_lark_s(lark, ids, headers, payload):
    theirs = lark.Frame(SeqID=ids[0], LogID=ids[1], service=ids[2], method=1, payload=payload, payload_type="json")
    for key, value in headers.items():
        theirs.headers.add(key=key, value=value)
    ours = frames.Frame(frames.DATA, ids[2], headers, payload, ids[0], ids[1], ((7, b"json"),))
    assert frames.encode(ours) == theirs.SerializeToString()
    assert frames.decode(theirs.SerializeToString()) == ours


async def test_lark_s_sdk_takes_and_refuses_the_same_callbacks(lark, clock, tmp_path, monkeypatch):
    dispatcher = lark_dispatcher(lark, events := [])

    def they_take(callback):
        request = lark.RawRequest()
        request.body, request.headers = callback.body, {name.title(): it for name, it in callback.headers.items()}
        return dispatcher.do(request).status_code == 200

    async with rigged(feishu.FeishuWebhook, clock, tmp_path, monkeypatch) as rig:
        platform = rig.platform
        envelope = platform.envelope("im.message.receive_v1", platform.received("text", {"text": "你好"}))
        challenge = {"type": "url_verification", "challenge": "c", "token": feishu.VERIFICATION_TOKEN}
        for callback, genuine in [
            (platform.request(envelope), True),
            (platform.request(challenge, signed_with=None), True),
            (platform.request(envelope, signed_with="guess"), False),
            (platform.request(envelope, encrypted_with="guess"), False),
        ]:
            assert they_take(callback) == ((await rig.channel.callback(callback)).status == 200) == genuine
    assert [read.event for read in events] == [envelope["event"]]


async def test_wecom_s_sdk_reads_the_same_message_and_writes_the_same_frames(clock, tmp_path, monkeypatch):
    import aibot

    async with rigged(wecom.WeComRobot, clock, tmp_path, monkeypatch, quick=False) as rig:
        event = await rig.hear(rig.platform.say("你好"))
        reply = rig.reply(event, "hello")
        await rig.channel.send(reply)
        await rig.channel.send(replace(reply, reply_to=None))
    subscribed, responded, pushed = (frame for frame in rig.platform.heard if frame["cmd"] != "ping")

    client, texts = aibot.WSClient(aibot.WSClientOptions(bot_id=wecom.BOT_ID, secret=wecom.SECRET)), []
    client.on("message.text", texts.append)
    manager = client._ws_manager
    manager._ws = socket = Recorder()
    manager._handle_frame(rig.platform.pushed[0])
    assert [frame["body"]["text"]["content"] for frame in texts] == [event.text]

    async def written(sending):
        count, task = len(socket.frames), asyncio.create_task(sending)
        await until(lambda: len(socket.frames) > count)
        frame = json.loads(socket.frames[-1])
        if not task.done():
            manager._handle_frame({"headers": frame["headers"], **wecom.outcome()})
        await task
        return frame

    assert await written(manager._send_auth()) | {"headers": subscribed["headers"]} == subscribed
    assert await written(client.reply_stream(texts[0], reply.key, "hello", finish=True)) == responded
    theirs = await written(client.send_message("li", {"msgtype": "markdown", "markdown": {"content": "hello"}}))
    assert (theirs["cmd"], theirs["body"] | {"chat_type": 1}) == (pushed["cmd"], pushed["body"])


def test_wecom_s_sdk_decrypts_files_as_we_do_at_every_padding():
    from aibot.crypto_utils import decrypt_file

    for size in range(66):
        data = bytes(range(size))
        encrypted = wecom.encrypt(data)
        assert decrypt_file(encrypted, wecom.AES_KEY) == wecom_crypto.decrypt(wecom.AES_KEY, encrypted) == data
