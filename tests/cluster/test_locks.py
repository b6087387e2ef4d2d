"""What the locks on chats, people, the budget and the space protect, with two servers on one PostgreSQL.

In a race, one server's transaction is held just before its commit while the other's goes as far as it can. Each race is
also run with its lock taken out, and must then go wrong.
"""

import asyncio
import itertools
import re
import threading
from dataclasses import replace

import pytest
from sqlalchemy import select

from tests.support.model_server import Say
from yizhan.core.model import ModelError, ModelRequest
from yizhan.identity.tables import people
from yizhan.pipeline.tables import budget, messages, spending
from yizhan.plugins.rules.tables import rate_limits
from yizhan.search.tables import entries

pytestmark = pytest.mark.slow

ASK = ModelRequest([{"role": "user", "content": "Go on."}], chat="sim:ada", person="sim:ada")
with_and_without = pytest.mark.parametrize("locked", [True, False], ids=["locked", "lock taken out"])


@pytest.fixture
def two_servers(url, start_world):
    async def start(**config):
        config |= {"database": url, "chat": {"merge_window": 0}}
        worlds = [await start_world(model=True, config=config) for _ in range(2)]
        worlds[1].message_ids = itertools.count(1000)
        for world in worlds:
            world.model.default = Say("A long answer.", usage={"prompt_tokens": 10, "completion_tokens": 900})
            await world.person("warm").asks("describe a heron")
        return worlds

    return start


@pytest.fixture
def race(postgres, url, monkeypatch):
    async def run(world, first, second, *, when, meanwhile=None):
        """Holds the first transaction of `world` in which `when(db)` is true. Returns what `meanwhile` read then."""
        database, reached, go = world.store.database, threading.Event(), threading.Event()
        commit, commit_batch = database.commit, database.commit_batch

        def hold(db):
            if not reached.is_set() and when(db):
                reached.set()
                go.wait(60)

        monkeypatch.setattr(database, "commit", lambda db, *more: (hold(db), commit(db, *more)))
        monkeypatch.setattr(database, "commit_batch", lambda it, *more: (hold(it.db()), commit_batch(it, *more)))
        tasks = [asyncio.ensure_future(first)]
        try:
            assert await asyncio.to_thread(reached.wait, 60)
            tasks.append(asyncio.ensure_future(second))
            while not (tasks[1].done() or postgres.execute("SELECT 1 FROM pg_locks WHERE NOT granted", url)):
                await asyncio.sleep(0.02)
            return await world.store.read(meanwhile) if meanwhile else tasks[1].done()
        finally:
            go.set()
            await asyncio.gather(*tasks)

    return run


async def run_due(world):
    """Only the jobs that are due now, with no claim beside them in their transactions."""
    for dispatcher in world.server.dispatchers:
        await dispatcher.start_due()
    await asyncio.gather(*(task for dispatcher in world.server.dispatchers for task in dispatcher.tasks))


def take_out(world, *names):
    database, begin_in = world.store.database, world.store.database.begin_in
    database.begin_in = lambda batch, locks: begin_in(batch, set(locks) - set(names))


def take_out_space_lock(world):
    world.store.database.begin_write = "BEGIN"


def said_in(chat):
    return lambda db: [(message.id, message.role) for message in messages.latest(db, chat, 100)]


def has_reply_in(chat):
    return lambda db: any(role == "assistant" for _, role in said_in(chat)(db))


async def try_model(world, request):
    try:
        return await world.space.model.complete(request)
    except ModelError:
        return None


async def tokens_spent(*worlds):
    for world in worlds:
        tokens, _ = await world.store.write(spending.between, 0, 2e9)
    return tokens


@with_and_without
@pytest.mark.parametrize("cap", ["total", "person"])
async def test_two_servers_cannot_both_spend_the_last_of_a_budget(two_servers, race, locked, cap):
    """Each cap has room for one more call. The person asks from two linked accounts."""
    most = 910 * (4 if cap == "total" else 2) + 500
    a, b = await two_servers(budget={"answer_tokens": 900, cap: {"tokens": most + 10**6}})
    await a.store.write(people.link, "sim:ada", "sim:ada2")
    for world in (a, b):
        await world.configure(budget={"answer_tokens": 900, cap: {"tokens": most}})
    ask = replace(ASK, max_tokens=900)
    assert await try_model(a, ask)
    before = await tokens_spent(b, a)
    if not locked:
        take_out(b, budget.LOCK)
    # So that neither call has been charged by the time that the other asks.
    granted, reserve = [], budget.reserve

    def noting(db, *more):
        granted.append(fits := reserve(db, *more))
        return fits

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(budget, "reserve", noting)
        other = replace(ask, chat="sim:ada2", person="sim:ada2")
        await race(a, try_model(a, ask), try_model(b, other), when=lambda db: True)

    assert granted[:2] == [True, not locked]
    assert await tokens_spent(a, b) > before


async def test_a_crowd_on_two_servers_stays_under_the_cap(two_servers):
    a, b = await two_servers(budget={"answer_tokens": 900, "total": {"tokens": 12_000}, "chat": {"tokens": 10**6}})
    asks = [(world, replace(ASK, chat=f"sim:{n}", person=f"sim:{n}")) for n, world in enumerate([a, b] * 20)]

    answers = await asyncio.gather(*(try_model(*each) for each in asks))

    assert 5 < sum(map(bool, answers)) < 12
    assert await tokens_spent(a, b) == 910 * (2 + sum(map(bool, answers))) <= 12_000


@with_and_without
async def test_a_chat_s_messages_appear_in_the_order_of_their_ids(two_servers, race, locked):
    """Whatever follows a chat by id, as the web chat and memory do, would otherwise miss the reply for good."""
    a, b = await two_servers()
    await a.ada.says("describe a heron", group="team", mentioned=True)
    await a.store.write(lambda db: db.control("UPDATE chats SET language = 'en'"))
    if not locked:
        take_out(b, "sim:team")

    chat = "sim:team"
    seen = await race(a, run_due(a), b.bo.says("hm", group="team"), when=has_reply_in(chat), meanwhile=said_in(chat))

    in_the_end = await a.store.read(said_in(chat))
    assert len(in_the_end) == 3
    assert (in_the_end[: len(seen)] == seen) == locked


@with_and_without
async def test_linked_accounts_in_two_chats_are_both_charged_to_one_rate_limit(two_servers, race, locked):
    a, b = await two_servers(screening={"per_minute": 6})
    await a.store.write(people.link, "sim:ada", "sim:ada2")
    await a.ada.says("describe a heron", group="one", mentioned=True)
    if not locked:
        take_out(b, "sim:ada", "sim:ada2")

    second = b.person("ada2").asks("describe a stork", group="two")
    await race(a, run_due(a), second, when=has_reply_in("sim:one"))

    owed = (await a.store.read(rate_limits.get, "person", "sim:ada")).free_at - a.clock.now()
    assert owed == pytest.approx(20 if locked else 10)


@with_and_without
async def test_two_links_confirmed_at_once_make_one_person(two_servers, race, locked):
    a, b = await two_servers(screening={"per_minute": 0})
    for claimant in ("bo", "cy"):
        code = re.search(r"/link (\S+)", await a.person("ada" if claimant == "bo" else "bo").asks("/link"))[1]
        await a.person(claimant).asks(f"/link {code}")
    if not locked:
        take_out_space_lock(b)
        b.store.database._sharing["space"] += 1
    await a.bo.says("/link confirm")

    await race(a, run_due(a), b.person("cy").asks("/link confirm"), when=lambda db: people.linked(db, "sim:ada"))

    assert len(await a.store.read(people.linked, "sim:bo")) == (3 if locked else 2)


@with_and_without
async def test_erasure_reaches_words_that_are_being_indexed_on_another_server(two_servers, race, locked):
    def indexed(db):
        return [row.text for row in db.all(select(entries.entries)) if "quokka" in row.text]

    a, b = await two_servers(memory={"digest": False})
    await a.advance(hours=1)
    await a.ada.asks("the quokka is in the second drawer", group="team")
    if not locked:
        take_out_space_lock(b)

    a.clock.move_to(a.clock.now() + 3600)
    await race(a, a.settle(), b.erase("sim:ada"), when=indexed)

    assert (await a.store.read(indexed) == []) == locked


async def test_one_chat_s_transaction_does_not_hold_up_another_chat(two_servers, race):
    a, b = await two_servers()
    await a.ada.says("describe a heron")

    assert await race(a, run_due(a), b.bo.asks("describe a stork"), when=has_reply_in("sim:ada"))
    assert b.bo.received == ["A long answer."]


@pytest.mark.parametrize("config", [{}, {"budget": {"total": {"tokens": 10**7}, "person": {"tokens": 10**6}}}])
async def test_a_plain_answer_never_takes_the_lock_on_the_space(two_servers, config, caplog):
    world, _ = await two_servers(**config, rules=[{"match": "exact", "pattern": "wifi", "reply": "Guest-5G"}])
    taken, commit = [], world.store._commit

    def noting(group, *more):
        taken.extend(write.work for write in group)
        return commit(group, *more)

    world.store._commit = noting
    world.model.will_call(("list_reminders", {}))
    world.model.will_say("You have none.")

    assert "none" in await world.ada.asks("is anything planned for me at all, do you think")
    assert "long answer" in await world.bo.asks("describe a stork", group="team")
    assert await world.bo.asks("the lift is slow today", group="team", mentioned=False) == ""
    assert await world.hana.asks("wifi") == "Guest-5G"
    assert taken == [] and "batch" not in caplog.text


async def test_many_chats_on_two_servers_are_each_answered_once_and_in_order(two_servers):
    worlds = await two_servers(screening={"per_minute": 0})
    for world in worlds:
        world.model.default = lambda request: " ".join(re.findall(r"heron\d+", request.user_text))

    async def talk(chat):
        for n in range(6):
            world = worlds[(chat + n) % 2]
            # Each person is in two chats, so that batches want their locks in different orders.
            await world.person(f"p{(chat + n % 2) % 8}").says(f"describe heron{n}", group=f"g{chat}", mentioned=True)
            await asyncio.gather(*(dispatcher.start_due() for dispatcher in world.server.dispatchers))

    await asyncio.gather(*map(talk, range(8)))
    for world in worlds * 8:
        await world.settle()

    for chat in range(8):
        said = await worlds[0].store.read(messages.latest, f"sim:g{chat}", 100)
        replies = [(each.text.split()[-1], each.state) for each in said if each.role == "assistant"]
        assert replies == [(f"heron{n}", "sent") for n in range(6)]
    assert await worlds[0].dead_letters() == []
