"""A group chat listed under `people.chats` hears restricted text only while the platform bears the list out."""

import pytest

from tests.support.channels.platforms import discord, feishu, matrix, onebot, slack, telegram
from tests.support.channels.wired import Wired
from yizhan.app.relay import RemoteChannel
from yizhan.core.channel import Members
from yizhan.core.readers import groups_audience
from yizhan.core.sources import Provenance
from yizhan.identity.tables import chats
from yizhan.pipeline.tables import messages

pytestmark = pytest.mark.slow

STAND_INS = [
    matrix.MatrixServer,
    telegram.TelegramPolling,
    onebot.OneBotForward,
    slack.Slack,
    discord.Discord,
    feishu.STAND_INS[0],
]
COLLEAGUES = [str(7_000_000 + number) for number in range(120)]
FOR_HR = Provenance(audiences=frozenset({groups_audience(["hr"])}))


@pytest.fixture(params=STAND_INS, ids=lambda stand_in: stand_in.name)
async def it(request, start_world, clock, tmp_path, monkeypatch):
    wired = Wired(request.param, clock, tmp_path, monkeypatch)
    try:
        await wired.start(start_world)
        platform, wired.room = wired.platform, f"it:{wired.platform.group}"
        platform.members = [platform.user, *COLLEAGUES[5:]]
        hr = [f"it:{user}" for user in (platform.user, *COLLEAGUES)]
        await wired.world.configure(models=[], people={"groups": {"hr": hr}, "chats": {wired.room: ["hr"]}})
        await wired.world.add_document("pay.md", "# Pay\nThe salary ceiling is 48500.", "hr")
        yield wired
    finally:
        await wired.world.stop()
        await wired.platform.stop()
    assert wired.platform.violations == []


async def where_answered(it):
    known = len(it.platform.sent)
    await it.hear(it.platform.say("What is the salary ceiling?", group=True, mention=True), group=True)
    return [sent.chat for sent in (await it.answers(60))[known:] if "48500" in sent.text]


async def test_an_outsider_or_a_failed_check_sends_the_answer_to_the_asker_alone(it, caplog):
    platform = it.platform
    members = platform.members
    assert await where_answered(it) == [platform.group]
    platform.members = [*members, "9990001"]
    assert await where_answered(it) == [platform.user]
    assert f"What is for hr is no longer said in {it.room}" in caplog.text
    platform.members = members
    assert await where_answered(it) == [platform.group]
    platform.members = None
    assert await where_answered(it) == [platform.user]


async def test_a_message_that_waited_is_checked_when_it_is_sent(it):
    await where_answered(it)
    it.platform.members.append("9990001")
    waited = await it.post(it.room, "The ceiling rises to 51000.", provenance=FOR_HR)
    await it.post(it.room, "Lunch is at noon.")
    assert [sent.text for sent in (await it.answers())[1:]] == ["Lunch is at noon."]
    assert "did not confirm" in (await it.world.store.read(messages.get, waited)).details["called_off"]

    it.platform.members.pop()
    await it.world.advance(minutes=6)
    assert not (await it.world.store.read(chats.get, it.room)).unconfirmed


async def test_a_worker_asks_the_process_that_holds_the_channel(it):
    elsewhere = it.world.runtime.channels._elsewhere["it"]
    assert isinstance(elsewhere, RemoteChannel)
    it.platform.members = [it.platform.user]
    assert await elsewhere.members(it.platform.group, [it.platform.user]) == Members([it.platform.user], complete=True)


@pytest.mark.parametrize("it", STAND_INS[-1:], indirect=True, ids=["feishu"])
async def test_a_list_that_the_platform_cut_short_confirms_nothing(it):
    it.platform.members.append("9990001")
    it.platform.most_members_shown = 50
    assert await where_answered(it) == [it.platform.user]
