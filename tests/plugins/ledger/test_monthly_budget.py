import pytest

from yizhan.plugins.ledger import tables


async def budgets(world):
    found = await world.store.read(tables.budgets_of, ["sim:ada"])
    return {name: f"{each.amount} {each.currency}" for name, each in found.items()}


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("my monthly budget is 2000", {"": "2000 CNY"}),
        ("set a budget of 800 euros a month for groceries", {"food": "800 EUR"}),
        ("I want to spend at most 1,500 a month", {"": "1500 CNY"}),
        ("把预算改成四千", {"": "4000 CNY"}),
        ("每月预算3000，餐饮预算1000", {"": "3000 CNY", "food": "1000 CNY"}),
        ("my budget is 500", {}),
        ("my budget is 200 a week", {}),
        ("the project budget is 3000", {}),
        ("下个月预算2000", {}),
        ("is my monthly budget 2000?", {}),
    ],
)
async def test_only_what_is_surely_a_monthly_budget_is_kept(start_world, said, kept):
    world = await start_world()
    await world.ada.asks(said)
    assert await budgets(world) == kept
    assert await world.store.read(tables.latest, ["sim:ada"], 1) == []


async def test_an_expense_tells_of_a_budget_that_is_nearly_spent_and_each_month_begins_again(start_world):
    world = await start_world()
    await world.ada.asks("my monthly budget is 100")
    assert "left" not in await world.ada.asks("lunch 50")
    assert "15.00 CNY left" in await world.ada.asks("taxi 35")
    assert "15.00 CNY over" in await world.ada.asks("dinner 30")
    await world.ada.asks("hotel 90 EUR")
    assert "EUR is not counted" in await world.ada.asks("am I over budget?")
    await world.advance(days=31)
    assert "100.00 CNY left" in await world.ada.asks("how much budget is left?")
    await world.ada.asks("remove my budget")
    assert await budgets(world) == {}
    await world.ada.asks("undo")
    assert await budgets(world) == {"": "100 CNY"}
    assert (await world.export("sim:ada"))["ledger_budgets"]
