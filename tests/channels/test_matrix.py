"""What is peculiar to Matrix and needs no real homeserver. Invitations and encryption are in test_real_servers.py."""

import pytest

from tests.support.channels.contract import until
from tests.support.channels.platforms.matrix import BOT, DIRECT, PILL, MatrixServer, state
from tests.support.channels.rig import rigged
from tests.support.channels.wired import Wired
from yizhan.core.channel import Members, SendLater, Undeliverable

LI, GROUP = MatrixServer.user, MatrixServer.group
PUBLIC = state("join_rules", join_rule="public")
LISTED = {"m.mentions": {"user_ids": [BOT]}}


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(MatrixServer, clock, tmp_path, monkeypatch, quick=False) as rig:
        yield rig


def text(body, **more):
    return {"msgtype": "m.text", "body": body} | more


async def test_each_clients_way_of_mentioning_is_understood(rig):
    for content, heard in [
        (text("Help Desk: hi", formatted_body=f"{PILL}: hi"), ("hi", True)),
        (text(f"[{BOT}](https://matrix.to/#/{BOT}) hi", **LISTED), ("hi", True)),
        (text(f"{BOT}: /help"), ("/help", True)),
        (text(f"ask {BOT}.cn"), (f"ask {BOT}.cn", False)),
        (text("@room lunch", **{"m.mentions": {"room": True}}), ("@room lunch", False)),
        (text(f"> <{BOT}> old\n\nhi", formatted_body=f"<mx-reply>{PILL}</mx-reply>hi"), ("hi", False)),
    ]:
        event = await rig.hear(rig.platform.push(content, room=GROUP))
        assert (event.text, event.mentioned) == heard


async def test_a_reply_to_us_addresses_us_and_is_answered_in_its_thread(rig):
    await rig.platform.push(text("Twenty days."), room=GROUP, sender=BOT, event_id="$ours")
    thread = {"rel_type": "m.thread", "event_id": "$root", "m.in_reply_to": {"event_id": "$ours"}}
    aside = text("nice", **{"m.relates_to": thread | {"is_falling_back": True}})
    assert not (await rig.hear(rig.platform.push(aside, room=GROUP))).mentioned
    event = await rig.hear(rig.platform.push(text("and sick leave?", **{"m.relates_to": thread}), room=GROUP))
    assert (event.mentioned, event.quoted) == (True, "Twenty days.")
    await rig.send(rig.reply(event, "**Ten**"))
    [(_, sent)] = rig.platform.contents
    assert sent["m.relates_to"] == thread | {"is_falling_back": False, "m.in_reply_to": {"event_id": event.id}}
    assert (sent["body"], sent["formatted_body"]) == ("Ten", "<p><strong>Ten</strong></p>")


@pytest.mark.parametrize(
    "change",
    [
        state("member", "@bo:example.com", membership="invite"),
        PUBLIC,
        state("history_visibility", history_visibility="world_readable"),
    ],
    ids=lambda change: change["type"],
)
async def test_a_private_answer_never_goes_to_a_room_that_others_can_now_read(rig, change):
    asked = await rig.hear(rig.platform.say("my salary?"))
    rig.platform.state[DIRECT].append(change)
    for _ in range(2):
        await rig.send(rig.reply(asked, "48500"))
    [first, second] = [room for room, _ in rig.platform.contents]
    assert first == second != DIRECT
    await rig.platform.push(change["content"], kind=change["type"], state_key=change["state_key"])
    assert (asked.group, (await rig.hear(rig.platform.say("hello"))).group) == (None, DIRECT)


async def test_the_invited_are_members_and_a_public_room_has_no_complete_list(rig):
    rig.platform.state[GROUP].append(state("member", "@bo:example.com", membership="invite"))
    assert await rig.channel.members(GROUP, []) == Members(["@bo:example.com", LI], complete=True)
    rig.platform.state[GROUP].append(PUBLIC)
    assert not (await rig.channel.members(GROUP, [])).complete


async def test_a_malformed_event_holds_up_no_other(rig):
    for content in (text("x", **{"m.relates_to": {"m.in_reply_to": 5}}), {"msgtype": "m.image", "file": 7}):
        await rig.platform.push(content)
    assert (await rig.hear(rig.platform.say("hello"))).text == "hello"
    assert rig.link_errors == []


async def test_a_message_whose_key_never_comes_is_reported_as_unreadable(rig, clock, monkeypatch):
    await rig.platform.push({"session_id": "unknown", "ciphertext": "AAAA"}, kind="m.room.encrypted")
    assert (await rig.hear(rig.platform.say("one"))).text == "one"
    await rig.stop()
    monkeypatch.setattr("yizhan.channels.matrix.sync.KEY_WAIT_SECONDS", 0)
    await rig.start()
    assert [[file.ref for file in event.attachments] for event in rig.inbox.events] == [[], [""]]


async def test_without_the_extra_an_encrypted_room_is_told_why_and_nothing_else(rig, monkeypatch):
    asked = await rig.hear(rig.platform.say("my salary?"))
    rig.platform.state[DIRECT].append(state("encryption"))
    monkeypatch.setattr("yizhan.channels.matrix.keys.is_installed", lambda: False)
    channel = rig.build()
    with pytest.raises(Undeliverable, match=r"pip install '\.\[matrix\]'"):
        await channel.send(rig.reply(asked, "48500"))
    [sent] = rig.platform.sent
    assert sent.text.startswith("I cannot read or write in an encrypted room")
    assert "[matrix]" in await channel.check()


async def test_a_reply_that_nobody_could_decrypt_waits(rig):
    asked = await rig.hear(rig.platform.say("hello"))
    rig.platform.state[DIRECT].append(state("encryption"))
    with pytest.raises(SendLater, match="has a device"):
        await rig.send(rig.reply(asked, "Hello"))


async def test_restarts_and_checks_keep_to_one_device(rig):
    tokens = dict(rig.platform.tokens)
    await rig.stop()
    await rig.start()
    await rig.build().check()
    rig.inbox.notes.clear()
    await rig.build().check()
    assert rig.platform.tokens == tokens


async def test_only_its_author_can_edit_a_message_and_a_moderator_can_remove_it(
    start_world, clock, tmp_path, monkeypatch
):
    it = Wired(MatrixServer, clock, tmp_path, monkeypatch)

    async def after(content, **fields):
        deliveries = it.deliveries
        await it.platform.push(content, room=GROUP, **fields)
        await until(lambda: it.deliveries > deliveries)
        return [message.text for message in await it.heard(group=True)]

    try:
        await it.start(start_world)
        await after(text("lunch at one"), event_id="$first")
        edit = {"m.relates_to": {"rel_type": "m.replace", "event_id": "$first"}, "m.new_content": text("lunch at two")}
        assert await after(text("* lunch at two", **edit), sender="@eve:example.com") == ["lunch at one"]
        assert await after(text("* lunch at two", **edit)) == ["lunch at two"]
        assert not any(await after({"redacts": "$first"}, kind="m.room.redaction", sender="@mod:example.com"))
    finally:
        await it.world.stop()
        await it.platform.stop()
