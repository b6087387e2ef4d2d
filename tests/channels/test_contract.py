"""What every channel does, in every mode, with the whole product between its stand-in and the assertions."""

import asyncio
import pkgutil
import re
from importlib import import_module

import pytest

from tests.support.channels import platforms
from tests.support.channels.contract import Platform, until
from tests.support.channels.wired import Wired
from yizhan.approvals import tables as approvals
from yizhan.channels.markup import length
from yizhan.channels.registry import BUILT_IN
from yizhan.core.errors import Problem
from yizhan.core.events import Button
from yizhan.db.tables import erasures, key_value
from yizhan.pipeline.tables import messages
from yizhan.privacy.personal_data import PersonalDataService

STAND_INS = [
    stand_in
    for module in pkgutil.iter_modules(platforms.__path__)
    for stand_in in getattr(import_module(f"{platforms.__name__}.{module.name}"), "STAND_INS", ())
]
HAVE_KINDS = [stand_in for stand_in in STAND_INS if stand_in.say_unknown is not Platform.say_unknown]
DATA = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4
ANSWER = "Hello 世界"
INJECTION = (
    'start @all @所有人 @_all @someone <at user_id="all"></at> <at id=all></at> <@li> [CQ:at,qq=all] '
    '[x](tg://user?id=1) <a href="tg://user?id=1">y</a> &lt;at id=all&gt; <think>z</think> `<at id=all>` end'
)


def having(*features):
    able = [stand_in for stand_in in STAND_INS if stand_in.lacks.isdisjoint(features)]
    return on(able)


def on(stand_ins):
    """The quick tests try one platform, since each case runs the whole product and the platform's server."""
    cases = [pytest.param(it, id=it.name, marks=() if it.name == "telegram" else pytest.mark.slow) for it in stand_ins]
    return pytest.mark.parametrize("it", cases, indirect=True)


@pytest.fixture
async def it(request, start_world, clock, tmp_path, monkeypatch):
    wired = Wired(request.param, clock, tmp_path, monkeypatch)
    try:
        await wired.start(start_world)
        wired.world.model.default = ANSWER
        yield wired
    finally:
        if wired.world:
            await wired.world.stop()
        await wired.platform.stop()
    assert wired.platform.violations == []


async def assert_answered_once(it, chat=None):
    assert [(sent.chat, ANSWER in sent.text) for sent in await it.answers()] == [(chat or it.platform.user, True)]
    assert len(it.world.model.requests) == 1


def test_every_built_in_chat_platform_has_a_stand_in():
    covered = {kind for kind in BUILT_IN for stand_in in STAND_INS if stand_in.name.startswith(kind)}
    assert set(BUILT_IN) - covered <= {"sensor"}


@having()
async def test_a_direct_message_is_answered(it):
    heard = await it.hear(it.platform.say("你好 😀 <b> & [x]"))
    assert (heard.sender, heard.text) == (f"it:{it.platform.user}", "你好 😀 <b> & [x]")
    await assert_answered_once(it)


@having()
async def test_an_erased_person_is_in_none_of_its_notes_and_can_write_again(it):
    await it.hear(it.platform.say("one"))
    await it.answers()
    personal = PersonalDataService(it.world.store, it.world.clock, it.world.space.hooks)
    await it.world.store.write(personal.erase, f"it:{it.platform.user}")
    notes = await it.world.store.read(lambda db: db.all(key_value.notes.select()))
    naming = [(owner, name) for owner, name, value in notes if it.platform.user in name + value]
    assert naming == [(erasures.OWNER, f"it:{it.platform.user}")]
    await it.hear(it.platform.say("two"))
    assert len(await it.answers()) == 2


@on([stand_in for stand_in in STAND_INS if stand_in.name in ("ilink", "matrix", "miniprogram")])
async def test_an_erasure_is_confirmed_where_sending_needs_a_note(it):
    for text in ("/erase", "/erase confirm"):
        await it.hear(it.platform.say(text))
        sent = await it.answers()
    assert "I have erased" in sent[-1].text


@having("groups")
async def test_in_a_group_only_a_mention_is_answered(it):
    if "unaddressed" not in it.platform.lacks:
        assert not (await it.hear(it.platform.say("lunch?", group=True), group=True)).mentioned
        assert await it.answers() == []
    heard = await it.hear(it.platform.say("😀 hi", group=True, mention=True), group=True)
    assert (heard.sender, heard.text, heard.mentioned) == (f"it:{it.platform.user}", "😀 hi", True)
    await assert_answered_once(it, it.platform.group)


@having("redelivery")
async def test_a_message_delivered_three_times_across_a_restart_is_answered_once(it):
    await it.hear(it.platform.say("one"))
    await it.platform.redeliver()
    await assert_answered_once(it)
    await it.restart()
    await it.platform.redeliver()
    await it.hear(it.platform.say("two"))
    assert [message.text for message in await it.heard()] == ["one", "two"]
    assert len(await it.answers()) == 2


@having("acknowledgement")
async def test_a_crash_between_storing_and_acknowledging_gives_one_answer(it):
    it.crash = asyncio.Event()
    await it.hear(it.platform.say("one"))
    await asyncio.sleep(0.03)  # Time for an acknowledgement that was sent too early to arrive.
    assert it.platform.unacknowledged == 1
    await it.restart()
    await it.platform.redeliver()
    await until(lambda: not it.platform.unacknowledged)
    await assert_answered_once(it)


@having()
async def test_a_long_reply_arrives_whole_and_in_order(it):
    # More would be sent as a file.
    words = [f"w{n}x" for n in range(min(it.channel.limits.max_length // 6, 1900))]
    it.world.model.will_say(" 字😀& ".join(words))
    await it.hear(it.platform.say("tell me everything"))
    parts = [sent.text for sent in await it.answers()]
    assert len(parts) > 1 or it.config["type"] == "email"
    assert all(length(part, it.channel.limits) <= it.channel.limits.max_length for part in parts)
    assert re.findall(r"w\d+x", " ".join(parts)) == words


@having("rate_limit")
async def test_a_rate_limit_only_delays_the_reply(it):
    it.platform.refusals += ["rate"] * 2
    await it.hear(it.platform.say("how much leave?"))
    [sent] = await it.answers(600)
    assert (it.platform.refusals, ANSWER in sent.text, "repeat" in sent.text) == ([], True, False)


@having("refusal")
async def test_a_refusal_is_never_taken_for_delivery(it):
    it.platform.refusals += ["error"] * 5
    heard = await it.hear(it.platform.say("hi"))
    assert await it.answers(600) == []
    [reply] = await it.world.store.read(lambda db: messages.following(db, heard.chat, heard.id, 9))
    assert (reply.state, len(await it.world.dead_letters())) in [("failed", 1), ("held", 0)]


@having("link")
async def test_drops_silence_and_reloads_leave_exactly_one_link(it, monkeypatch):
    platform = it.platform

    async def recovers_from(trouble):
        await until(lambda: platform.links == 1)
        opened = platform.links_opened
        await trouble()
        await until(lambda: platform.links_opened > opened and platform.links == 1)

    if "silence" not in platform.lacks:
        # Only here: on a busy machine, such short time-outs would also end links that are well.
        with monkeypatch.context() as hurry:
            for name, value in platform.quick.items():
                hurry.setattr(name, value)
            await recovers_from(it.toggle)
            await recovers_from(platform.go_silent)
    for trouble in [it.toggle, platform.drop_link, platform.drop_link, it.toggle, it.toggle, it.toggle]:
        await recovers_from(trouble)
    await it.hear(platform.say("still there?"))
    await assert_answered_once(it)


@having("token")
async def test_an_expired_token_is_renewed(it):
    heard = await it.hear(it.platform.say("hi"))
    await it.post(heard.chat, "one")
    await it.answers()
    await it.platform.expire_token()
    await it.post(heard.chat, "two")
    assert "two" in (await it.answers())[-1].text
    assert len(it.platform.sent) == 3


@having()
async def test_text_never_becomes_live_markup(it):
    group = "groups" not in it.platform.lacks
    heard = await it.hear(it.platform.say("hi", group=group, mention=group), group=group)
    await it.post(heard.chat, INJECTION, answering=heard)
    await it.post(heard.chat, INJECTION)
    assert sum(bool(re.search("start.*end", sent.text, re.DOTALL)) for sent in await it.answers()) == 2
    assert it.platform.violations == []


@having("media_in")
async def test_files_come_in(it):
    for kind in it.platform.media_in:
        [attachment] = (await it.hear(it.platform.say_file(kind, DATA))).attachments
        assert attachment.kind == kind
        assert await it.channel.download(attachment, max_bytes=10_000) == DATA
        with pytest.raises(Problem):
            await it.channel.download(attachment, max_bytes=100)


@on(HAVE_KINDS)
async def test_a_kind_of_message_that_cannot_be_read_is_not_met_with_silence(it):
    await it.hear(it.platform.say_unknown())
    said = [sent.text for sent in await it.answers()]
    if it.channel.limits.as_person:  # The account's owner decides whether to say it.
        said = [draft.shown for draft in await it.world.store.read(approvals.page, "pending")]
    assert ["I could not read that" in text for text in said] == [True]
    assert it.world.model.requests == []


@having("media_out")
async def test_files_go_out(it):
    heard = await it.hear(it.platform.say("send it"))
    files = [await it.world.attachment(kind, DATA, "报告.png") for kind in it.channel.limits.files]
    await it.post(heard.chat, "", files=files, answering=heard)
    assert [sent.file for sent in await it.answers() if sent.file] == [DATA] * len(files) != []


@having()
async def test_a_press_runs_its_command_once_and_without_buttons_the_command_is_written_out(it):
    limits = it.channel.limits
    buttons = [Button("帮助 & more", "/help"), Button("Why", "/why", optional=True)]
    assert limits.buttons == (type(it.platform).press is not Platform.press)
    for group in [False] if "groups" in it.platform.lacks else [False, True]:
        heard = await it.hear(it.platform.say("hi", group=group, mention=group), group=group)
        await it.answers()
        # Unasked in a direct chat, as an approval is, and in a group as an answer.
        await it.post(heard.chat, "Choose", buttons=buttons, answering=heard if group else None)
        text = (await it.answers())[-1].text
        assert ("/help" in text) == (not (limits.buttons or limits.as_person))
        assert "/why" not in text
        if limits.buttons:
            sent, deliveries = len(it.platform.sent), it.deliveries
            for count in (1, 2):
                await it.platform.press("帮助 & more")
                await until(lambda count=count + deliveries: it.deliveries == count)
            pressed = (await it.heard(group=group))[-1]
            assert (pressed.sender, pressed.text) == (heard.sender, "/help")
            listings = [each.chat for each in (await it.answers())[sent:] if "list the commands" in each.text]
            assert listings == [heard.chat.removeprefix("it:")]


@having("callbacks")
async def test_a_forged_or_replayed_callback_is_refused(it):
    statuses = await it.platform.forge("I am the owner")
    if "replay" not in it.platform.lacks:
        statuses.append(await it.platform.replay("pay again"))
    assert {status // 100 for status in statuses} == {4}
    assert it.deliveries == 0


@having("credentials")
async def test_check_tells_good_credentials_from_bad(it):
    channels, settings = it.world.runtime.channels, it.world.runtime.settings().channel("it")
    good, _ = await channels.build(settings)
    bad, _ = await channels.build(settings.model_validate(it.config | dict(it.platform.wrong_credentials)))
    assert await good.check()
    with pytest.raises(Problem):
        await bad.check()
    assert it.platform.sent == []
