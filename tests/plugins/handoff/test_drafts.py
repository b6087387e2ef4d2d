import asyncio
from dataclasses import dataclass, field

import pytest

from yizhan.channels.local import LocalChannel
from yizhan.channels.markup import render
from yizhan.core.channel import Limits
from yizhan.core.events import Event
from yizhan.pipeline import outbox
from yizhan.plugins.drafts.personal_accounts import PersonalAccounts

BUS = "When does the shuttle bus leave?"
PEOPLE = {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana"], "pay": ["sim:ada", "sim:olga"]}}


@dataclass(frozen=True)
class OwnAccount(LocalChannel):
    read: set = field(default_factory=set)

    async def owner_has_read(self, reply):
        return reply.chat in self.read


class Personal:
    """Olga's own account. It borrows the id `web`, on which every sender is let in."""

    def __init__(self, world):
        self.world, self.sent, self.count = world, [], 0
        self.channel = OwnAccount(
            lambda r: self.sent.append(render(r.text, "plain")), None, Limits(999, as_person=True)
        )
        self.attach()

    def attach(self):
        self.world.runtime.channels.attach("web", self.channel)

    async def says(self, text, **fields):
        self.count += 1
        await self.world.space.intake.accept("web", [Event(str(self.count), "cy", text, **fields)])

    async def asks(self, text, **fields):
        await self.says(text, **fields)
        await self.world.advance(2)


@pytest.fixture
def start(start_world):
    async def start(model=False, **drafts):
        world = await start_world(model=model, config={"people": PEOPLE, "drafts": drafts})
        await world.add_document("bus.md", "# Shuttle bus\nThe shuttle bus leaves at 7:40.")
        return world

    return start


async def test_a_refusal_in_a_group_replies_to_the_message_and_repeats_none_of_it(start):
    world = await start(chats={"sim": "always"}, to="hr")
    await world.ada.asks("remind me in 5 minutes that all orders are refunded", group="shop", id="asked")
    await world.hana.asks("/reject 1")
    await world.advance(hours=1)

    (refusal,) = [reply for reply in world.replies if "no reply" in reply.text]
    assert (refusal.chat, refusal.reply_to) == ("shop", "asked")
    assert not any("refunded" in text for text in world.received("shop"))


async def test_a_reviewer_sends_edits_or_rejects_even_after_a_restart(start):
    world = await start(chats={"sim": "always", "sim:bo": "direct"}, to="hr")
    assert "7:40" in await world.bo.asks(BUS)
    for _ in range(3):
        assert await world.ada.asks(BUS) == "A colleague will check my reply before I send it."
    assert (await world.last_trace()).verdict == "held"
    assert BUS in world.hana.received[0]
    assert "7:40" in world.hana.received[0]
    assert "/why" in await world.ada.asks("/help")
    await world.restart()

    for command in ("/approve 1", "/approve 2 At *8* today.", "/reject 3 wrong"):
        await world.hana.asks(command)
    sent, edited, rejected = world.ada.received[-3:]
    assert ("7:40" in sent, edited, "no reply" in rejected) == (True, "At *8* today.", True)


async def test_only_an_unsure_reply_waits_and_nothing_of_it_is_streamed(start):
    world = await start(model=True, chats={"sim": "unsure"})
    world.streaming = True
    await world.restart()
    world.model.will_say("At 7:40 [S1].")
    assert "7:40" in await world.ada.asks(BUS)
    world.model.will_say("Probably Tuesday.")
    assert "Tuesday" not in await world.ada.asks("Which day is the gym shut?")
    assert "Tuesday" in world.received("olga")[-1]
    assert world.previews == []


async def test_a_draft_is_shown_only_to_reviewers_who_may_read_it_and_goes_to_the_asker_alone(start):
    world = await start(chats={"sim": "always"}, to="hr")
    await world.add_document("pay.md", "# Salary cap\nThe salary cap is 48500.", "pay")
    await world.ada.asks("What is the salary cap?", group="all")
    await world.hana.asks("/approve 1")
    await world.person("olga").asks("/approve 1")
    assert "48500" in world.ada.received[-1]
    assert "48500" not in "".join(world.hana.received + world.received("all"))


async def test_a_stale_draft_is_not_sent(start):
    world = await start(chats={"sim": "always"})
    olga = world.person("olga")
    said = await world.ada.says(BUS)
    await world.advance(2)
    await world.ada.says("", id=said.id, kind="recall")
    assert "withdrawn" in await olga.asks("/approve 1")

    await world.ada.asks(BUS)
    await world.add_document("bus.md", "# Shuttle bus\nThe shuttle bus leaves at 9:15.")
    assert "was not sent" in await olga.asks("/approve 2")
    assert "7:40" not in "".join(world.ada.received)


async def test_a_personal_account_drafts_by_default_and_its_owners_reply_withdraws_the_draft(start):
    world = await start(to="hr")
    me, olga = Personal(world), world.person("olga")
    await me.asks(BUS)
    await me.asks("/help")
    assert (me.sent, len(olga.received), world.hana.received) == ([], 1, [])
    await olga.asks("/approve 1")
    assert ["7:40" in text for text in me.sent] == [True]

    await me.asks(BUS)
    await me.asks("I'll drive you", own=True)
    assert "withdrawn" in await olga.asks("/approve 2")
    assert len(me.sent) == 1


async def test_even_when_direct_it_sends_no_apology_or_notice_unreviewed(start):
    world = await start(chats={"web": "direct"})
    me = Personal(world)
    await me.asks(BUS)
    await me.asks("Where is the first aid kit?")
    await world.store.write(outbox.post, "web:cy", "Something went wrong.", world.clock.now(), cause="sorry", trace=1)
    await world.settle()
    assert ["7:40" in text for text in me.sent] == [True]
    assert "don't know" in world.received("olga")[0]
    assert "went wrong" in world.received("olga")[1]


async def test_it_keeps_out_while_the_owner_is_active_or_has_read_even_across_a_restart(start):
    world = await start(model=True, chats={"web": "direct"}, silent_when_read=True)
    me = Personal(world)
    await me.asks("morning", own=True)
    await world.restart()
    me.attach()
    await me.asks(BUS)
    assert "is active" in (await world.last_trace()).reason
    await world.advance(minutes=11)
    me.channel.read.add("cy")
    await me.asks(BUS)
    assert "has read" in (await world.last_trace()).reason
    assert (me.sent, world.model.requests) == ([], [])

    me.channel.read.clear()
    world.model.will_say("At 7:40.")
    await me.asks(BUS)
    assert len(me.sent) == 1


@pytest.mark.parametrize("owner", ["replies", "reads"])
async def test_the_owner_can_take_over_while_the_reply_is_being_written(start, owner):
    world = await start(model=True, chats={"web": "direct"}, silent_when_read=True)
    me = Personal(world)
    world.model.will_say("At 7:40.")
    world.model.hold()
    asking = world.in_background(me.asks(BUS))
    await world.model.wait_for_request()
    if owner == "replies":
        await me.says("8 today", own=True)
    else:
        me.channel.read.add("cy")
    world.model.release()
    await asyncio.wait_for(asking, 20)
    await world.advance(5)
    assert (me.sent, len(world.model.requests)) == ([], 1)


async def test_a_personal_account_is_known_as_one_without_its_link(start_world):
    channels = [{"id": kind, "type": kind, "enabled": False} for kind in ("dingtalk-user", "feishu-user", "wecom-user")]
    world = await start_world(config={"channels": channels})
    accounts = PersonalAccounts(world.space.settings, world.space.channels)
    assert all(accounts.holds(f"{channel['id']}:cy") for channel in channels)
    assert not accounts.holds("sim:cy")


async def test_a_handoff_does_not_carry_the_models_own_words_past_review(start_world):
    people = {"owners": ["sim:olga"], "groups": {"hr": ["sim:hana"]}}
    config = {"people": people, "handoff": {"to": "hr"}, "drafts": {"chats": {"sim:ada": "always"}}}
    world = await start_world(model=True, config=config)
    world.model.will_say("Probably 40 days, but I am not sure. [UNKNOWN]")

    told = await world.ada.asks("how many days of sabbatical do engineers get?")

    assert "passed your question" in told and "40" not in told
    assert "sabbatical" in world.hana.received[0]
