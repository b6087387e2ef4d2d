"""What is peculiar to acting as the signed-in person."""

import asyncio
from contextlib import suppress

import pytest

from tests.support.channels.contract import until
from tests.support.channels.platforms.signed_in import STAND_INS, DingTalkUser, FeishuUser, WeComUser
from tests.support.channels.rig import Rig
from yizhan.channels.signed_in.posts import Owner
from yizhan.core.channel import KnowsReadState, MarksRead, SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Reply

pytestmark = pytest.mark.slow

HOUR = 3600


class Desk(Rig):
    """Polls only when told to, each time as a newly started process would."""

    @property
    def cli(self):
        return self.platform.cli

    @property
    def chat(self):
        return self.cli.direct(self.platform.user)

    def says(self, text, **more):
        return self.cli.say(self.chat, self.platform.user, text, **more)

    async def poll(self):
        """The events that the real inbox would keep as new."""
        known = {(event.chat, event.id, event.kind) for event in self.inbox.events}
        self.channel = self.build(poll_interval=HOUR)
        listening = asyncio.create_task(self.channel.listen())
        now, connections = str(self.context.clock.now()), self.inbox.connections
        await until(
            lambda: listening.done() or (self.inbox.notes.get("cursor") == now and self.inbox.connections > connections)
        )
        listening.cancel()
        with suppress(asyncio.CancelledError):
            await listening
        events = {(event.chat, event.id, event.kind): event for event in self.inbox.events}
        return [event for key, event in events.items() if key not in known]


def on(*stand_ins):
    stand_ins = stand_ins or STAND_INS
    return pytest.mark.parametrize("desk", stand_ins, ids=[each.name for each in stand_ins], indirect=True)


@pytest.fixture
async def desk(request, clock, tmp_path):
    desk = Desk(request.param, clock, tmp_path, None)
    desk.config = {"id": "me", **await desk.platform.start()}
    desk.channel = desk.build()
    yield desk
    await desk.platform.stop()
    assert desk.platform.violations == []


def texts(events):
    return [event.text for event in events]


@on()
async def test_old_messages_are_backlog_only_at_the_first_start(desk, clock):
    desk.says("this morning", ago=2 * HOUR)
    desk.says("just now", ago=20)
    assert [(event.text, event.backlog) for event in await desk.poll()] == [("this morning", True), ("just now", False)]
    clock.time += 30 * HOUR
    desk.says("while you were down", ago=29 * HOUR)
    desk.says("and later", ago=HOUR)
    later = [(event.text, event.backlog) for event in await desk.poll()]
    assert later == [("while you were down", False), ("and later", False)]


@on()
@pytest.mark.parametrize("second", [1, 30, 59])
async def test_a_message_from_just_before_the_first_start_is_answered_at_any_second(desk, clock, second):
    clock.time += second - clock.time % 60
    desk.says("a while ago", ago=121)
    desk.says("just now", ago=second + 1)
    assert [(event.text, event.backlog) for event in await desk.poll()] == [("a while ago", True), ("just now", False)]


@on()
async def test_a_message_that_the_platform_lists_late_is_not_missed(desk, clock):
    late = desk.says("slow", listed=False)
    clock.time += 100
    assert await desk.poll() == []
    late.listed = True
    assert texts(await desk.poll()) == ["slow"]


@on()
async def test_an_unreadable_message_holds_the_cursor_only_while_no_other_can_be_read(desk, clock, caplog):
    await desk.poll()
    clock.time += 100
    desk.says("odd", garbled=True)
    with pytest.raises(Problem, match="go back to the earlier version"):
        await desk.poll()
    assert float(desk.inbox.notes["cursor"]) == clock.now() - 100
    desk.says("plain")
    assert texts(await desk.poll()) == ["plain"]
    assert "skipped a message that cannot be read" in caplog.text


@on()
async def test_a_burst_over_several_pages_arrives_in_order_and_in_bounded_batches(desk):
    said = [desk.says(f"line {number % 40}").text for number in range(120)]
    sizes, accept = [], desk.inbox.accept

    async def measuring(events, *, notes=None):
        sizes.append(len(events))
        await accept(events, notes=notes)

    desk.inbox.accept = measuring
    assert texts(await desk.poll()) == said
    assert max(sizes) <= 50


@on(FeishuUser)
async def test_nothing_more_is_read_until_the_store_has_taken_the_last(desk):
    desk.says("one")
    accept, waiting = desk.inbox.accept, []

    async def stuck(events, *, notes=None):
        if events:
            waiting.append(len(desk.cli.calls))
            await asyncio.Event().wait()
        await accept(events, notes=notes)

    desk.inbox.accept = stuck
    listening = asyncio.create_task(desk.build(poll_interval=0.001).listen())
    await until(lambda: waiting)
    await desk.channel.whoami()
    assert len(desk.cli.calls) == waiting[0] + 1
    listening.cancel()
    desk.inbox.accept = accept
    assert texts(await desk.poll()) == ["one"]


@on()
async def test_the_owners_own_message_is_noticed_and_our_reply_is_not_taken_for_one(desk, clock):
    desk.says("hello?")
    [asked] = await desk.poll()
    for text in ("OK", "@Li see **the guide** - it covers leave, pay, travel and everything else that you asked."):
        await desk.channel.send(desk.reply(asked, text))
    clock.time += 60
    desk.cli.say(desk.chat, desk.cli.owner, "OK, I will take this one")
    [own] = await desk.poll()
    assert (own.text, own.own, own.chat) == ("OK, I will take this one", True, desk.platform.user)
    assert len(desk.platform.sent) == 2


@on(DingTalkUser)
async def test_what_the_owner_writes_first_is_placed_once_the_other_party_answers(desk, clock):
    desk.cli.say(desk.chat, desk.cli.owner, "got a minute?")
    assert await desk.poll() == []
    clock.time += 600
    await desk.poll()
    desk.says("yes")
    placed = [(event.chat, event.own, event.text) for event in await desk.poll()]
    assert placed == [("Dli", True, "got a minute?"), ("Dli", False, "yes")]


@on()
async def test_a_listed_outside_contact_is_a_direct_chat(desk):
    room = desk.cli.direct("ou_outsider", outside=True)
    desk.config["contacts"] = [{"id": "ou_outsider", "name": "Zhao of Acme", "chat": room.id}]
    desk.cli.say(room, "ou_outsider", "price?")
    [event] = await desk.poll()
    assert (event.sender, event.group, event.sender_name) == ("ou_outsider", None, "Zhao of Acme")
    await desk.channel.send(Reply("a" * 32, "ou_outsider", "Nine."))
    assert [(said.room, said.text) for said in desk.cli.sent] == [(room, "Nine.")]


@on(FeishuUser)
async def test_a_contact_listed_without_a_chat_id_is_heard_once(desk):
    desk.config["contacts"] = [{"id": "ou_outsider"}]
    desk.cli.say(desk.cli.direct("ou_outsider", outside=True), "ou_outsider", "price?")
    assert [event.chat for event in await desk.poll()] == ["ou_outsider"]


@on(FeishuUser)
async def test_a_chat_of_unknown_kind_is_treated_as_a_group(desk):
    desk.cli.say(desk.cli.direct("ou_outsider", outside=True), "ou_outsider", "price?")
    assert [event.group for event in await desk.poll()] == ["oc_ou_outsider"]


@on(FeishuUser)
async def test_a_search_without_texts_does_not_move_the_cursor(desk, clock):
    desk.says("hello")
    desk.cli.ids_only = True
    with pytest.raises(Problem, match="did not give their text"):
        await desk.poll()
    desk.cli.ids_only = False
    clock.time += HOUR
    assert [(event.text, event.backlog) for event in await desk.poll()] == [("hello", False)]


@on(FeishuUser)
async def test_edits_and_recalls_are_passed_on(desk):
    first, second = desk.says("at tne"), desk.says("wrong chat")
    await desk.poll()
    first.text, first.edited, second.recalled = "at ten", True, True
    changes = [(event.id, event.kind, event.text) for event in await desk.poll()]
    assert changes == [(first.id, "edit", "at ten"), (second.id, "recall", "")]


@on(WeComUser)
async def test_a_gap_of_over_a_week_yields_what_wecom_still_has(desk, clock):
    await desk.poll()
    clock.time += 9 * 24 * HOUR
    desk.says("still there", ago=6.9 * 24 * HOUR)
    assert texts(await desk.poll()) == ["still there"]


@on(DingTalkUser)
async def test_dingtalk_marks_and_knows_what_is_read(desk, clock):
    assert isinstance(desk.channel, MarksRead)
    assert isinstance(desk.channel, KnowsReadState)
    desk.says("hello?")
    reply = desk.reply((await desk.poll())[0], "Hello.")
    assert await desk.channel.owner_has_read(reply) is False
    await desk.channel.mark_read(reply)
    assert await desk.channel.owner_has_read(reply) is True
    desk.cli.failures["chat message list-unread-conversations"] = ["crash"]
    assert await desk.channel.owner_has_read(reply) is None

    desk.says("and one more thing")
    follow_up = desk.reply((await desk.poll())[0])
    clock.time += 1
    await desk.channel.send(reply)
    assert not desk.chat.unread
    assert await desk.channel.owner_has_read(follow_up) is None


@on()
async def test_a_sign_out_keeps_the_reply_and_names_the_command(desk):
    desk.cli.signed_in = False
    with pytest.raises(SendLater, match=f"`{desk.cli.name} auth "):
        await desk.channel.send(Reply("a" * 32, desk.platform.user, "hello"))


@on()
async def test_a_crash_while_sending_is_an_unknown_outcome(desk):
    desk.cli.failures = {words: ["crash"] for words in desk.platform.send_commands}
    with pytest.raises(Problem, match="panic") as raised:
        await desk.channel.send(Reply("a" * 32, desk.platform.user, "hello"))
    assert not isinstance(raised.value, SendLater | Undeliverable)


@on(DingTalkUser, FeishuUser)
async def test_a_repeated_send_is_delivered_once(desk):
    for _ in range(2):
        await desk.channel.send(Reply("a" * 32, desk.platform.user, "hello"))
    assert len(desk.cli.sent) == 1


@on(DingTalkUser)
async def test_a_typed_media_marker_cannot_name_a_file(desk):
    desk.says("[图片消息](mediaId=@../config.yaml)")
    [event] = await desk.poll()
    assert event.attachments == ()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@李明 在吗", ("在吗", True)),
        ("请@李明(小李)看看", ("请看看", True)),
        ("@李明华 在吗", ("@李明华 在吗", False)),
        ("mail a@李明", ("mail a@李明", False)),
    ],
)
def test_a_mention_is_the_owners_whole_name(text, expected):
    assert Owner("1", "李明").without_mention(text) == expected


@on(FeishuUser)
async def test_a_sign_in_that_cannot_send_fails_the_check_and_names_the_scope(desk):
    desk.cli.withheld = ["im:message.send_as_user"]
    with pytest.raises(Problem, match=r"without im:message\.send_as_user\. Run .*--scope"):
        await desk.channel.check()
    with pytest.raises(SendLater, match=r'auth login --scope "im:message\.send_as_user"`'):
        await desk.channel.send(Reply("0" * 32, desk.platform.user, "hi"))


@on(DingTalkUser)
async def test_the_programs_own_advice_is_passed_on(desk):
    desk.cli.failures["contact user get-self"] = ["not_enabled"]
    with pytest.raises(Problem, match=r"请联系组织主管理员开启。 https://example\.com/settings"):
        await desk.channel.check()


@on(WeComUser)
async def test_a_send_while_signed_out_certainly_did_not_arrive(desk):
    desk.cli.failures[WeComUser.send_commands[0]] = ["no_sign_in"]
    with pytest.raises(SendLater, match="wecom-cli auth init"):
        await desk.channel.send(Reply("0" * 32, desk.platform.user, "hi"))
