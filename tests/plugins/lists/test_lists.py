import pytest

from yizhan.plugins.lists import tables


@pytest.fixture
async def world(start_world):
    return await start_world()


async def items(world, chat="sim:ada"):
    return [item.text for item in await world.store.read(tables.in_chats, [chat])]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("add milk, eggs and bread to the shopping list", ["milk", "eggs", "bread"]),
        ("can you put coffee on my grocery list please?", ["coffee"]),
        ("shopping list:\nmilk\n2 kg rice", ["milk", "2 kg rice"]),
        ("todo: call Mum and Dad, pay rent", ["call Mum and Dad", "pay rent"]),
        ("把牛奶和鸡蛋加到购物清单", ["牛奶", "鸡蛋"]),
        ("购物清单加上两斤苹果、和牛", ["两斤苹果", "和牛"]),
        ("午饭35，牛奶加到购物清单", ["牛奶"]),
        ("购物清单加酸奶，明天上午9点提醒我去超市", ["酸奶"]),
        ("we're out of coffee, add it to the shopping list", ["coffee"]),
        ("家里没纸巾了，加到购物清单", ["纸巾"]),
        ("加个待办，给客户回邮件", ["给客户回邮件"]),
        ("待办加一条 整理发票", ["整理发票"]),
        ("add shampoo to shopping", ["shampoo"]),
        ("add 20 to shopping", []),
        ("also onions", []),
        ("add jam to the shopping list, and book a table", []),
        ("add oil to the shopping list if we are out", []),
        ("don't add milk to the shopping list", []),
        ("should I add milk to the shopping list?", []),
        ("translate: add milk to the shopping list", []),
        ("add me to the mailing list", []),
        ("add Bo to the waiting list", []),
        ("别把牛奶加到购物清单", []),
        ("他把牛奶加到购物清单", []),
        ("不要把牛奶加入购物清单", []),
    ],
)
async def test_only_a_whole_request_adds_items(world, said, kept):
    await world.ada.asks(said)
    assert await items(world) == kept


async def test_items_are_crossed_off_by_name_or_number_and_that_can_be_undone(world):
    await world.ada.asks("add milk, oat milk, eggs, jam and tea to the shopping list")
    assert "Already" in await world.ada.asks("add Milk to the list")
    await world.ada.asks("got the milk")
    assert "changed nothing" in await world.ada.asks("take jam and cheese off the list")
    await world.ada.asks("remove 1")
    await world.ada.asks("remove 3")
    assert await items(world) == ["eggs", "tea"]
    await world.ada.asks("清空购物清单")
    assert await items(world) == []
    await world.ada.asks("undo")
    assert await items(world) == ["eggs", "tea"]


async def test_more_items_follow_only_an_addition(world):
    for said in ("add rice to the shopping list", "also onions", "再加个香蕉", "got the rice", "and beans"):
        await world.ada.asks(said)
    assert await items(world) == ["onions", "香蕉"]


async def test_which_list_is_asked(world):
    assert "Which list" in await world.ada.asks("add socks to the list")
    assert "socks (your shopping list)" in await world.ada.asks("shopping")


async def test_a_group_shares_its_list_and_sees_nobodys_own(world):
    await world.ada.asks("add milk to the shopping list", group="home")
    await world.bo.asks("add beer to our shopping list", group="home")
    assert "socks" not in await world.ada.asks("add socks to my shopping list", group="home")
    assert "socks" not in await world.ada.asks("what do I have tomorrow", group="home")
    assert "milk" not in await world.bo.asks("show the shopping list", group="work")
    assert "Shall I" in await world.bo.asks("clear the shopping list", group="home")
    assert (await items(world, "sim:home"), await items(world)) == (["milk", "beer"], ["socks"])
    await world.erase("sim:ada")
    assert (await items(world, "sim:home"), await items(world)) == (["beer"], [])


async def test_the_agenda_has_that_days_reminders_and_the_to_dos(world):
    await world.ada.asks("remind me tomorrow at 3pm to swim, add pay rent to my to-do list")
    await world.ada.asks("remind me on Friday at 3pm to run")
    agenda = await world.ada.asks("what do I have tomorrow?")
    assert ("swim" in agenda, "pay rent" in agenda, "run" in agenda) == (True, True, False)
