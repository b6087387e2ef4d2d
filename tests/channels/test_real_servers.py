"""The whole product against servers that others wrote: Dovecot with aiosmtpd, and Synapse with matrix-nio's client."""

import asyncio
import imaplib
import io
import ssl
import uuid

import pytest
from nio import AsyncClient, AsyncClientConfig, RoomPreset
from nio.crypto import decrypt_attachment

from tests.support import servers
from tests.support.channels.platforms.email import BOT, PASSWORD, SERVER, SmtpKeeper, mail
from yizhan.core.errors import Problem
from yizhan.db.tables import key_value
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import messages
from yizhan.privacy.personal_data import PersonalDataService

pytestmark = pytest.mark.slow

LEAVE, PARKING, PAY = "How many days of annual leave?", "Where do visitors park?", "What is the salary ceiling?"
ENCRYPTED = [{"type": "m.room.encryption", "state_key": "", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}]
MATRIX_BOT = "@bot:localhost"


async def start_with(start_world, channel, **config):
    world = await start_world(config={"chat": {"merge_window": 0}, "channels": [channel], **config})
    await world.add_document("leave.md", "# Annual leave\nEveryone gets 23 days of annual leave.")
    await world.add_document("parking.md", "# Parking\nVisitors park on level B2.")
    await world.add_document("pay.md", "# Pay\nThe salary ceiling is 48500.", "hr")

    async def connected():
        health = await world.runtime.channels.health(world.runtime.settings().channels[0])
        return health and not health.error

    await eventually(world, connected)
    return world


async def eventually(world, condition):
    async with asyncio.timeout(60):
        while not (found := await condition()):
            await world.advance(0.1)
            await asyncio.sleep(0.05)
    return found


async def post(world, chat, text, **options):
    now, cause = world.clock.now(), uuid.uuid4().hex
    await world.store.write(lambda db: outbox.post(db, chat, text, now, cause=cause, **options))


async def test_mail_through_dovecot(start_world, tmp_path, monkeypatch):
    certificate = tmp_path / "certificate.pem"
    smtp, tls = SmtpKeeper(), servers.make_certificate(certificate)
    smtp_port = await smtp.start(tls_context=tls, require_starttls=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    # So that STARTTLS is used, as it is to any other machine.
    monkeypatch.setattr("yizhan.channels.email.settings.is_this_machine", lambda _: False)
    # So that only IDLE can bring a mail in time.
    monkeypatch.setattr("yizhan.channels.email.channel.SHORTEST_WAIT", 100)
    monkeypatch.setattr("yizhan.channels.email.channel.LONGEST_WAIT", 100)

    def append(message):
        with imaplib.IMAP4_SSL("127.0.0.1", imaps, ssl_context=ssl.create_default_context()) as imap:
            imap.login(BOT, PASSWORD)
            assert imap.append("INBOX", "", "", message.as_bytes())[0] == "OK"
        return message["Message-ID"]

    async def answer_to(key):
        async def found():
            return [(to, each) for to, each in smtp.mails if each["In-Reply-To"] == key]

        [(to, answer)] = await eventually(world, found)
        return to, answer.get_body("plain").get_content()

    async with servers.dovecot(BOT, PASSWORD, certificate) as (imaps, imap), smtp.server:
        channel = {"id": "mail", "type": "email", "address": BOT, "password": PASSWORD, "authserv_id": SERVER}
        channel |= {"imap": f"imaps://127.0.0.1:{imaps}", "smtp": f"smtp://127.0.0.1:{smtp_port}", "allow": ["*"]}
        append(mail(LEAVE, "old@example.com"))
        world = await start_with(start_world, channel, people={"groups": {"hr": ["mail:li@example.com"]}})
        await asyncio.sleep(1)
        to, text = await answer_to(append(mail(f"Hi,\n\n{PAY}\n\nThanks,\nLi", Reply_To="eve@example.net")))
        assert (to, "48500" in text) == ("li@example.com", True)

        await world.stop()
        append(mail(LEAVE, "away@example.com", Auto_Submitted="auto-replied"))
        with_file = mail(PARKING, "bo@example.com")
        with_file.add_attachment(b"AB-123", "text", "plain", filename="车牌.txt")
        forged, asked = append(mail(PAY, Authentication_Results=None)), append(mail(PARKING, "ada@example.com"))
        await world.start()
        assert "B2" in (await answer_to(asked))[1]
        assert "48500" not in (await answer_to(forged))[1]
        assert len(smtp.mails) == 3

        append(with_file)
        settings = world.runtime.settings().channel("mail").model_copy(update={"imap": f"imap://127.0.0.1:{imap}"})
        assert await world.runtime.channels.check(settings) == BOT
        await answer_to(with_file["Message-ID"])
        [heard, *_] = await world.store.read(messages.latest, "mail:bo@example.com", 9)
        running = world.runtime.channels.get("mail")
        assert await running.download(heard.attachments[0], max_bytes=99) == b"AB-123"
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(Problem, match="CERTIFICATE_VERIFY_FAILED"):
            await world.runtime.channels.check(settings)
        await world.stop()


class MatrixUser:
    def __init__(self, homeserver, folder):
        self.client = AsyncClient(homeserver, store_path=str(folder), config=AsyncClientConfig(store_sync_tokens=False))
        self.heard = []
        """The bot's messages: each room, content, and whether it came encrypted."""

    async def sync(self):
        client = self.client
        for room, news in (await client.sync(timeout=0)).rooms.join.items():
            ours = [
                each for each in news.timeline.events if each.sender == MATRIX_BOT and "state_key" not in each.source
            ]
            self.heard += [(room, each.source["content"], each.decrypted) for each in ours]
        if client.should_upload_keys:
            await client.keys_upload()
        if client.should_query_keys:
            await client.keys_query()

    async def create_room(self, **options):
        room = (await self.client.room_create(preset=RoomPreset.private_chat, **options)).room_id
        await self.sync()
        return room

    async def say(self, room, body, **more):
        await self.sync()
        content = {"msgtype": "m.text", "body": body} | more
        return (await self.client.room_send(room, "m.room.message", content, ignore_unverified_devices=True)).event_id

    async def hears(self, world, words):
        async def found():
            await self.sync()
            for room in list(self.client.invited_rooms):
                await self.client.join(room)
            return [each for each in self.heard if words in each[1].get("body", "")]

        [only] = await eventually(world, found)
        self.heard.remove(only)
        return only


@pytest.mark.timeout(400)
async def test_matrix_through_synapse(start_world, tmp_path):
    async with servers.synapse(tmp_path) as homeserver:
        users = {name: MatrixUser(homeserver, tmp_path) for name in ("ada", "bo", "bot")}
        try:
            for name, user in users.items():
                await user.client.register(name, PASSWORD)
            ada, bo = users["ada"], users["bo"]
            await users["bot"].client.logout()
            await ada.sync()
            await bo.sync()
            channel = {"id": "mx", "type": "matrix", "homeserver": homeserver, "user": MATRIX_BOT, "allow": ["*"]}
            people = {"groups": {"hr": ["mx:@ada:localhost", "mx:@bo:localhost"]}}
            world = await start_with(start_world, channel | {"password": PASSWORD}, people=people)
            direct = await an_encrypted_direct_chat(world, ada)
            await an_outage(world, ada, direct)
            await a_group(world, ada, bo, people)
            await a_signed_out_device(world, ada, users["bot"], direct)
            await an_erasure(world, ada, direct)
            assert ada.heard == []
            await world.stop()
        finally:
            for user in users.values():
                await user.client.close()


async def an_encrypted_direct_chat(world, ada):
    room = await ada.create_room(is_direct=True, invite=[MATRIX_BOT], initial_state=ENCRYPTED)
    await ada.say(room, PAY)
    where, _, encrypted = await ada.hears(world, "48500")
    assert (where, encrypted) == (room, True)

    uploaded, secret = await ada.client.upload(io.BytesIO(b"Plate AB-123"), encrypt=True, filesize=12)
    file = {"msgtype": "m.file", "filename": "car.txt", "file": secret | {"url": uploaded.content_uri}}
    await ada.say(room, PARKING, **file)
    await ada.hears(world, "")
    heard = [each for each in await world.store.read(messages.latest, "mx:@ada:localhost", 9) if each.attachments]
    assert await world.runtime.channels.get("mx").download(heard[0].attachments[0], max_bytes=99) == b"Plate AB-123"

    await post(world, "mx:@ada:localhost", "", files=[await world.attachment("file", b"1,2", "ledger.csv")])
    file = (await ada.hears(world, "ledger.csv"))[1]["file"]
    data = (await ada.client.download(file["url"])).body
    assert decrypt_attachment(data, file["key"]["k"], file["hashes"]["sha256"], file["iv"]) == b"1,2"
    return room


async def an_erasure(world, ada, room):
    """Her app goes on with the room key that it gave us before."""
    await world.store.write(PersonalDataService(world.store, world.clock, world.space.hooks).erase, "mx:@ada:localhost")
    notes = await world.store.read(lambda db: db.all(key_value.notes.select()))
    assert [note.name for note in notes if "@ada:" in note.name + note.value] == ["mx:@ada:localhost"]
    await world.restart()
    await ada.say(room, PAY)
    await ada.hears(world, "48500")


async def an_outage(world, ada, room):
    """The question is followed by more events than one sync holds, and its key was stored before the restart."""
    await world.stop()
    await ada.say(room, LEAVE)
    for number in range(55):
        await ada.client.room_put_state(room, "m.room.topic", {"topic": str(number)})
    await world.start()
    assert (await ada.hears(world, "23 days"))[2]


async def a_group(world, ada, bo, people):
    mention = {"m.mentions": {"user_ids": [MATRIX_BOT]}}
    room = await ada.create_room(name="Team")
    root = await ada.say(room, f"{MATRIX_BOT}: {LEAVE}", **mention)  # Before the invitation, so not for us.
    await ada.client.room_invite(room, MATRIX_BOT)
    await ada.say(room, PARKING, **mention, **{"m.relates_to": {"rel_type": "m.thread", "event_id": root}})
    where, content, encrypted = await ada.hears(world, "B2")
    assert (where, content["m.relates_to"]["event_id"], encrypted) == (room, root, False)

    await ada.client.room_invite(room, "@bo:localhost")
    await bo.client.join(room)
    await bo.say(room, PAY, **mention)
    where, _, encrypted = await bo.hears(world, "48500")
    assert (where != room, encrypted) == (True, True)
    assert (await ada.hears(world, "privately"))[0] == room

    await world.configure(people=people | {"chats": {f"mx:{room}": ["hr"]}})
    await bo.say(room, PAY, **mention)
    assert (await ada.hears(world, "48500"))[0] == room


async def a_signed_out_device(world, ada, elsewhere, room):
    """It comes back as a new device, signed by the same identity."""

    async def keys():
        request = {"device_keys": {MATRIX_BOT: []}}
        headers = {"Authorization": f"Bearer {ada.client.access_token}"}
        url = f"{ada.client.homeserver}/_matrix/client/v3/keys/query"
        async with ada.client.client_session.post(url, json=request, headers=headers) as response:
            found = await response.json()
        [signer] = found["self_signing_keys"][MATRIX_BOT]["keys"]
        devices = found["device_keys"][MATRIX_BOT]
        return {(name, signer) for name, device in devices.items() if signer in device["signatures"][MATRIX_BOT]}

    [(first, signer)] = before = await keys()
    elsewhere.client.user = MATRIX_BOT
    await elsewhere.client.login(PASSWORD)
    await elsewhere.client.logout(all_devices=True)
    await post(world, "mx:@ada:localhost", "Still here")
    assert (await ada.hears(world, "Still here"))[2]
    [(second, same_signer)] = await keys() - before
    assert (second != first, same_signer) == (True, signer)
    await ada.say(room, PARKING)
    assert (await ada.hears(world, "B2"))[2]
