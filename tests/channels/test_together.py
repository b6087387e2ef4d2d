"""What the shared path adds to any channel, shown with Telegram and QQ side by side."""

import logging

import pytest

from tests.support.channels.contract import Surroundings, until
from tests.support.channels.platforms.onebot import OneBotForward, failed
from tests.support.channels.platforms.telegram import TOKEN, TelegramPolling
from tests.support.channels.wired import Wired
from yizhan.pipeline.tables import messages


@pytest.fixture
async def qq(start_world, clock, tmp_path, monkeypatch):
    wired = Wired(OneBotForward, clock, tmp_path, monkeypatch)
    await wired.start(start_world)
    wired.world.model.default = "Ten days."
    yield wired
    await wired.world.stop()
    await wired.platform.stop()
    assert wired.platform.violations == []


@pytest.fixture
async def telegram(clock, tmp_path):
    platform = TelegramPolling(Surroundings(clock, tmp_path, None))
    platform.config = {"id": "tg", "allow": ["*"], **await platform.start()}
    yield platform
    await platform.stop()


async def test_a_failing_channel_disturbs_no_other_and_says_why(qq, telegram, caplog):
    caplog.set_level(logging.DEBUG)
    await qq.world.configure(channels=[qq.config, telegram.config | {"token": f"{TOKEN}-old"}])
    await until(lambda: len(telegram.calls) > 2)
    await qq.hear(qq.platform.say("leave?"))
    assert (len(await qq.answers()), qq.platform.links_opened) == (1, 1)
    health = await qq.world.runtime.channels.health(qq.world.runtime.settings().channel("tg"))
    assert "Check `token`" in health.error
    assert TOKEN not in caplog.text


async def test_nothing_crosses_between_spaces(qq, telegram):
    await qq.world.add_document("leave.md", "# Leave\nAnnual leave is twelve days.")
    await qq.world.configure(models=[], channels=[qq.config, telegram.config | {"space": "club"}])
    await telegram.say("How long is annual leave?")
    await qq.hear(qq.platform.say("How long is annual leave?"))
    await until(lambda: not telegram.unacknowledged)
    [answer], [other] = await qq.answers(), telegram.sent
    assert ("twelve" in answer.text, "twelve" in other.text) == (True, False)
    assert await qq.world.store.read(messages.latest, f"tg:{telegram.user}", 9) == []


async def test_a_recall_cancels_the_answer(qq):
    await qq.hear(qq.platform.say("wrong chat"))
    recall = {"notice_type": "friend_recall", "user_id": 20002, "message_id": max(qq.platform.known)}
    await qq.platform.push(qq.platform.report("notice", **recall))
    await until(lambda: qq.deliveries > 1)
    assert await qq.answers() == []
    assert [message.text for message in await qq.heard()] == [""]


async def test_an_edit_is_what_gets_answered(qq, telegram):
    await qq.world.configure(channels=[telegram.config])
    message = telegram.message(text="sick leave?")
    await telegram.push(message)
    await telegram.push(message | {"text": "annual leave?"}, "edited_message")
    await until(lambda: not telegram.unacknowledged)
    await qq.world.advance(30)
    [request] = qq.world.model.requests
    assert ("annual leave?" in request.text, "sick leave?" in request.text) == (True, False)


async def test_a_send_with_an_unknown_outcome_is_repeated_with_a_mark(qq):
    qq.platform.results["send_private_msg"] = failed(1200, "Timeout")
    await qq.hear(qq.platform.say("how much leave do I get?"))
    assert [sent.text for sent in await qq.answers()] == ["(possible repeat)\n\nTen days."]


async def test_messages_to_one_chat_keep_the_platforms_pace(qq):
    heard = await qq.hear(qq.platform.say("lunch?", group=True), group=True)
    for text in "abc":
        await qq.post(heard.chat, text)
    assert [len(await qq.answers(seconds)) for seconds in (0, 1.9, 0.2, 2)] == [1, 1, 2, 3]


async def test_a_forward_with_no_words_of_its_own_is_asked_about(start_world):
    world = await start_world()
    assert await world.ada.asks("", quoted="The office shuts on Friday.") == "What would you like to know about that?"
    assert await world.ada.asks("", group="ops", mentioned=False, quoted="Lunch?") == ""
