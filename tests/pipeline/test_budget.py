import asyncio
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.linking import link
from tests.support.model_server import Fail, Say
from yizhan.app.doctor import run_checks
from yizhan.app.runtime import open_runtime
from yizhan.app.simulation import simulate
from yizhan.config.budget import Cap
from yizhan.core.events import Event
from yizhan.core.model import ModelError, ModelRefused, ModelRequest, ModelsDown, estimate_tokens
from yizhan.core.secrets import Secrets
from yizhan.pipeline.budget import reservations
from yizhan.pipeline.budget.caps import Amount, BudgetUsage, CostEstimate, Grant, decide
from yizhan.pipeline.tables import spending

ASK = ModelRequest([{"role": "user", "content": "Go on."}], chat="sim:ada", person="sim:ada")


def to_the_limit(request):
    """A model that writes as much as it is allowed to."""
    prompt = estimate_tokens(request.text + str(request.tools))
    return Say(
        "A long answer.", usage={"prompt_tokens": prompt, "completion_tokens": request.body.get("max_tokens", 900)}
    )


@pytest.fixture
def capped(start_world):
    async def start(**caps):
        config = {"people": {"owners": ["sim:hana"]}, "budget": {"answer_tokens": 900, **caps}}
        world = await start_world(model=True, config=config)
        world.model.default = to_the_limit
        return world

    return start


async def spent(world):
    return await world.store.write(spending.between, 0, 2e9)


async def calls_until_refused(model, request=ASK):
    for made in range(50):
        try:
            await model.complete(request)
        except ModelRefused:
            return made
    raise AssertionError("it was never refused")


async def test_twelve_idle_days_cost_nothing(start_world):
    world = await start_world(model=True, config={"digest": {"at": "09:00"}, "people": {"owners": ["sim:hana"]}})
    world.model.default = "Noted."
    await world.ada.asks("describe a heron")
    await world.advance(hours=2)
    calls = len(world.model.requests)

    await world.advance(days=12)

    assert len(world.model.requests) == calls


async def test_twenty_at_once_stay_under_the_cap_and_the_rest_carries_on(capped):
    world = await capped(total={"tokens": 15_000})
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of annual leave a year.")
    await world.ada.asks("remind me in 2 hours to stretch")
    askers = [world.person(f"p{n}") for n in range(20)]
    for asker in askers:
        await asker.says("how many days of annual leave do staff get?")

    await world.advance(hours=3)

    assert 10_000 < (await spent(world))[0] <= 15_000
    answers = [text for asker in askers for text in asker.received]
    assert len(answers) == 20 and sum("12 days" in text for text in answers) == 20 - len(world.model.requests) > 0
    (notice,) = world.hana.received
    assert "budget.total" in notice
    assert "stretch" in world.ada.received[1]

    await world.advance(hours=11)
    assert "A long answer" in await world.bo.asks("describe a heron")


async def test_two_processes_share_a_cap_in_money(capped):
    world = await capped(total={"cost": 0.05})
    await world.configure(models=[world.model.settings(price={"input": 2, "output": 10})])
    async with open_runtime(world.home, Secrets(), clock=world.clock) as other:
        models = [world.space.model, (await other.space()).model]
        results = await asyncio.gather(*(m.complete(ASK) for m in models * 10), return_exceptions=True)
    assert sum(isinstance(result, ModelError) for result in results) == 15
    assert 0.04 < (await spent(world))[1] <= 0.05


async def test_a_person_s_cap_follows_them_across_chats_links_and_erasure(capped):
    world = await capped(person={"tokens": 2000}, chat={"tokens": 3000})
    model = world.space.model
    await link(world.ada, world.person("ada2"))

    assert await calls_until_refused(model, replace(ASK, chat="sim:team")) == 2
    assert await calls_until_refused(model, replace(ASK, chat="sim:ada2", person="sim:ada2")) == 0
    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")
    assert await calls_until_refused(model) == 0

    assert await calls_until_refused(model, replace(ASK, chat="sim:team", person="sim:bo")) == 2
    assert await calls_until_refused(model, replace(ASK, chat="sim:team", person="sim:cy")) == 0
    assert (await spent(world))[0] <= 3000


async def test_what_was_spent_while_the_cap_was_off_counts(capped):
    world = await capped(total={"tokens": 2800})
    await world.space.model.complete(ASK)
    await world.configure(budget={})
    for _ in range(2):
        await world.space.model.complete(ASK)
    assert "max_tokens" not in world.model.requests[-1].body

    await world.configure(budget={"total": {"tokens": 2800}})
    assert await calls_until_refused(world.space.model) == 0


async def test_a_dead_process_s_reservation_lapses_and_a_failure_costs_nothing(capped):
    world = await capped(total={"tokens": 1000})
    settings = world.space.settings()
    await world.store.write(
        reservations.reserve, settings, "lost", ASK, reservations.estimate_max_cost(ASK, settings), world.clock.now()
    )
    with pytest.raises(ModelsDown):
        await world.space.model.complete(ASK)

    await world.advance(minutes=20)
    world.model.will(Fail(400))
    with pytest.raises(ModelError):
        await world.space.model.complete(ASK)
    assert await calls_until_refused(world.space.model) == 1


async def test_stopping_a_call_does_not_make_its_prompt_free(capped):
    world = await capped(total={"tokens": 3000})
    long = replace(ASK, messages=[{"role": "user", "content": "word " * 1000}])
    world.model.hold()
    call = asyncio.create_task(world.space.model.complete(long))
    await world.model.wait_for_request()
    call.cancel()
    world.model.release()
    await asyncio.wait([call])
    assert await calls_until_refused(world.space.model, long) == 0


@pytest.mark.parametrize(("offset", "calls"), [(-3600, 1), (3600, 0), (86400, 1)])
async def test_a_simulation_counts_only_what_was_spent_earlier_on_its_own_day(capped, offset, calls):
    world = await capped(total={"tokens": 8000})
    await calls_until_refused(world.space.model)
    real = await spent(world)

    async with simulate(world.space, world.clock.now() + offset) as simulation:
        trace = await simulation.play(Event("1", "bo", "describe a heron"))

    assert trace.model_calls == calls
    assert await spent(world) == real


@given(st.integers(0, 9000), st.floats(0, 0.1), st.integers(0, 5000), st.integers(0, 5000), st.integers(1, 5000))
def test_whatever_is_granted_fits(tokens, cost, used, reserved, prompt):
    quote = CostEstimate(prompt, 1000, 1e-6, 1e-5)
    standing = BudgetUsage("total", Cap(tokens=tokens, cost=cost), Amount(used, used * 5e-6), Amount(reserved, 0.001))
    if isinstance(decision := decide(quote, [standing]), Grant):
        then = standing.spent + standing.reserved + quote.with_answer(decision.answer_tokens)
        assert then.tokens <= tokens and then.cost <= cost + 1e-12


async def test_under_a_cap_on_cost_a_model_elsewhere_with_no_price_is_not_called(capped, monkeypatch):
    world = await capped(total={"cost": 5})
    await world.hana.asks("hello")
    await world.space.model.complete(ASK)  # A model on this machine needs no price.
    calls = len(world.model.requests)

    monkeypatch.setattr("yizhan.config.settings.is_this_machine", lambda host: False)
    for _ in range(2):
        assert "A long answer." not in await world.ada.asks("describe a heron")
    assert len(world.model.requests) == calls
    assert sum("no price is not called: main" in text for text in world.hana.received) == 1
    (finding,) = [finding async for finding in run_checks(world.runtime) if finding.subject == "model main"]
    assert finding.state == "failed" and "no `price`" in finding.text

    (model,) = world.runtime.settings().models
    unpriced = {"base_url": model.base_url, "model": model.model, "api_keys": model.api_keys[0].get_secret_value()}
    await world.configure(models=[unpriced, unpriced | {"name": "spare", "price": {"input": 1, "output": 1}}])
    assert (await world.space.model.complete(ASK)).usage.cost > 0
