"""What is peculiar to iLink: the QR login and the send window."""

import pytest

from tests.support.channels.contract import until
from tests.support.channels.platforms.ilink import DAY, ILink
from tests.support.channels.rig import rigged
from tests.support.channels.wired import Wired
from yizhan.channels.ilink.api import LOGIN_NOTE
from yizhan.channels.ilink.login import log_in
from yizhan.core.channel import SendLater, WindowShut
from yizhan.core.errors import Problem


class Person:
    def __init__(self, *digits):
        self.codes, self.digits = [], list(digits)

    def show_code(self, link):
        self.codes.append(link)

    async def ask_digits(self):
        return self.digits.pop(0)


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(ILink, clock, tmp_path, monkeypatch) as running:
        yield running


async def test_a_login_outlasts_an_expired_code_a_redirect_and_a_mistyped_number(rig):
    rig.platform.scan = ["wait", "expired", "scaned_but_redirect", "need_verifycode", "confirmed"]
    person = Person("24", "42")
    login = await log_in(rig.context.http, rig.platform.url, person)
    assert (login.token, login.user) == (rig.platform.token, rig.platform.user)
    assert (len(person.codes), person.digits) == (2, [])
    assert login.token not in repr(login)


@pytest.mark.parametrize(
    ("scan", "said"),
    [(["expired"] * 3, "3 codes expired"), (["verify_code_blocked"], "too many times"), (["new"], "'new'")],
)
async def test_a_failed_login_says_why(rig, scan, said):
    rig.platform.scan = scan
    with pytest.raises(Problem, match=said):
        await log_in(rig.context.http, rig.platform.url, Person())


async def test_a_stale_login_is_left_alone_until_a_new_one_is_stored(rig):
    event = await rig.hear(rig.platform.say("hi"))
    login = await log_in(rig.context.http, rig.platform.url, Person())
    await until(lambda: len(rig.link_errors) >= 3)
    assert rig.platform.stale_polls == 1
    with pytest.raises(SendLater, match="yizhan login it"):
        await rig.channel.send(rig.reply(event, "hello"))

    rig.inbox.notes[LOGIN_NOTE] = login.as_note()
    await rig.platform.say("back?")
    await until(lambda: rig.inbox.events[-1].text == "back?")
    assert rig.context.secrets.scrub(login.token) == "[secret]"


async def test_an_answer_to_an_older_message_uses_the_latest_token_even_after_a_restart(rig):
    older = await rig.hear(rig.platform.say("one"))
    await rig.hear(rig.platform.say("two"))
    await rig.build().send(rig.reply(older, "hello"))
    assert rig.platform.attempts == ["context-2"]


async def test_a_shut_window_is_tried_without_the_stale_token(rig, clock):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "Time to go.", reply_to=None)
    clock.time += DAY
    with pytest.raises(WindowShut):
        await rig.channel.send(reply)
    assert (rig.platform.attempts, rig.platform.sent) == (["context-1", None], [])
    rig.platform.takes_bare_sends = True
    await rig.channel.send(reply)
    assert [sent.text for sent in rig.platform.sent] == ["Time to go."]


async def test_the_cursor_moves_only_with_the_messages(rig):
    accept = rig.inbox.accept

    async def full(events, *, notes=None):
        if events:
            rig.inbox.accept = accept
            raise Problem("The disk is full.")
        await accept(events, notes=notes)

    rig.inbox.accept = full
    assert (await rig.hear(rig.platform.say("keep me"))).text == "keep me"
    assert rig.link_errors


async def test_quotes_transcripts_and_odd_messages(rig):
    rig.platform.push({"type": 1, "text_item": {"text": "ours"}}, message_type=2)
    rig.platform.push({"type": 99})
    quote = {"message_item": {"type": 1, "text_item": {"text": "Friday?"}}}
    rig.platform.push({"type": 1, "text_item": {"text": "yes"}, "ref_msg": quote}, message_id=None)
    await rig.hear(rig.platform.say_file("voice", b"silk"))
    _, answer, voice = rig.inbox.events
    assert (answer.text, answer.quoted, voice.attachments[0].transcript) == ("yes", "Friday?", "see you")
    await rig.channel.typing(rig.reply(voice))
    assert rig.platform.typing == 1


async def test_a_malformed_message_does_not_hold_up_those_behind_it(rig, caplog):
    rig.platform.push({"type": 1, "text_item": "not an object"})
    rig.platform.push({"type": 1, "text_item": {"text": "when?"}}, create_time_ms="noon")
    assert (await rig.hear(rig.platform.say("next"))).text == "next"
    assert caplog.text.count("skipped a message") == 2


async def test_a_quote_by_id_alone_finds_their_text_their_file_and_our_reply(start_world, clock, tmp_path, monkeypatch):
    it = Wired(ILink, clock, tmp_path, monkeypatch)
    await it.start(start_world)

    async def quoting(**reference):
        it.platform.push({"type": 1, "text_item": {"text": "and this?"}, "ref_msg": reference})

    try:
        it.world.model.default = "Ten days."
        asked = await it.hear(it.platform.say("How much leave?"))
        await it.answers()
        picture = await it.hear(it.platform.say_file("image", b"picture"))
        assert (await it.hear(quoting(svr_id=asked.key))).quoted == "How much leave?"
        assert (await it.hear(quoting(svr_id="7500000000000000001"))).quoted == "Ten days."
        assert (await it.hear(quoting(svr_id=picture.key))).attachments == picture.attachments
        whole = it.platform.messages[1]["item_list"][0]
        assert (await it.hear(quoting(message_item=whole))).attachments == picture.attachments
        assert (await it.hear(quoting(svr_id="1", title="Old"))).quoted == "Old"
    finally:
        await it.world.stop()
        await it.platform.stop()
