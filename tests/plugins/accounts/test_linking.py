from tests.support.linking import code_of, link, person

HR = {"people": {"groups": {"hr": ["sim:ada"]}}}


async def test_linked_accounts_share_a_ledger_a_name_and_rights_until_they_are_unlinked(start_world):
    world = await start_world(config=HR)
    await world.add_document("pay.md", "# Pay bands\nThe salary ceiling for a senior engineer is 48500.", "hr")
    await world.ada.asks("/name Ada L")
    await world.ada.asks("lunch 35")
    await world.bo.asks("taxi 20")

    code = await code_of(world.ada)
    await world.restart()
    assert "from sim:ada" in await world.bo.asks(f"/link {code.lower().replace('-', ' ')}")
    assert (await person(world, "bo")).identities == {"sim:bo"}
    await world.bo.asks("/link confirm")

    assert "linked with sim:bo" in world.ada.received[-1]
    assert (await person(world, "bo")).name == "Ada L"
    assert "55" in await world.bo.asks("how much did I spend today?")
    assert "48500" in await world.bo.asks("what is the salary ceiling for a senior engineer?")

    await world.ada.asks("/unlink sim:bo")
    assert "48500" not in await world.bo.asks("what is the salary ceiling for a senior engineer?")
    assert "55" not in await world.bo.asks("how much did I spend today?")


async def test_the_others_stay_linked_when_the_first_account_leaves(world):
    await link(world.ada, world.bo)
    await link(world.hana, world.bo)
    assert "Name one of" in await world.ada.asks("/unlink sim:stranger")
    kept_back = await code_of(world.bo)

    await world.ada.asks("/unlink")

    assert (await person(world, "ada")).identities == {"sim:ada"}
    assert (await person(world, "bo")).identities == {"sim:bo", "sim:hana"}
    assert "wrong, used or expired" in await world.ada.asks(f"/link {kept_back}")


async def test_a_code_works_once_and_for_ten_minutes(world):
    code = await code_of(world.ada)
    assert "other account" in await world.ada.asks(f"/link {code}")
    assert "confirm" in await world.bo.asks(f"/link {code}")
    assert "wrong, used or expired" in await world.hana.asks(f"/link {code}")
    assert "wrong, used or expired" in await world.hana.asks("/link confirm")

    await world.advance(minutes=11)
    assert "wrong, used or expired" in await world.bo.asks("/link confirm")
    code = await code_of(world.ada)
    await world.advance(minutes=11)
    assert "wrong, used or expired" in await world.bo.asks(f"/link {code}")


async def test_nothing_but_time_gives_an_account_fresh_attempts(world):
    for _ in range(5):
        await world.bo.asks("/link 0000-0000-0000")
    for attempt in ("/link", "/unlink", "/erase", "/erase confirm"):
        await world.bo.asks(attempt)
    await world.restart()
    assert "Too many" in await world.bo.asks(f"/link {await code_of(world.ada)}")

    await world.advance(minutes=61)
    assert "now linked" in await link(world.ada, world.bo)


async def test_wrong_guesses_from_many_accounts_use_a_code_up(world):
    code = await code_of(world.ada)
    for n in range(5):
        await world.person(f"guest{n}").asks(f"/link {code[:4]}-0000-000{n}")
    assert "wrong, used or expired" in await world.bo.asks(f"/link {code}")


async def test_a_code_shown_in_a_group_is_void_and_a_bot_gets_none(world):
    assert "direct chat" in await world.ada.asks("/link", group="team")
    code = await code_of(world.ada)
    assert "void" in await world.bo.asks(f"/link {code}", group="team")
    assert "wrong, used or expired" in await world.hana.asks(f"/link {code}")
    assert "/link " not in await world.person("robot").asks("/link", bot=True)
