"""The pages People, Memory, Ledger and Calendar, and their routes."""

import asyncio
from urllib.parse import quote

import pytest
from playwright.async_api import expect
from ruamel.yaml import YAML

from yizhan.config import membership
from yizhan.core.errors import Problem
from yizhan.identity.tables import people

LUNCH = {"day": "2026-02-03", "item": "=lunch", "amount": "0.10", "currency": "CNY", "category": "food"}


@pytest.fixture
async def site(start_site):
    return await start_site(config={"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}})


async def tell(site, speaker, text):
    before = len(speaker.received)
    await speaker.says(text)
    await site.world.until(lambda: len(speaker.received) > before)


async def status(site, name, method, path, **body):
    return (await site.call(name, method, path, json=body))[0]


async def test_groups_and_owners_are_edited_in_the_config_which_keeps_its_comments(site, monkeypatch):
    async def change(how, group, identity):
        return await status(site, "owner", "POST", f"/api/people/groups/{how}", group=group, identity=identity)

    monkeypatch.setenv("BOSS", "sim:boss")
    file = site.world.home.config_file
    file.write_text("people:\n  groups:\n    hr:\n      - ${BOSS}  # on leave\nhandoff: {to: hr}\n")
    for group in ("hr", "财务", None):
        assert await change("join", group, "sim:ada") == 204
    assert await change("leave", "hr", "sim:ada") == 204
    refused = [("join", "hr", "typo:1"), ("join", "hr", "sim:${BOSS}"), ("join", "everyone", "sim:bo")]
    assert [await change(*each) for each in [*refused, ("leave", "hr", "sim:boss")]] == [400] * 4
    assert await status(site, "owner", "DELETE", "/api/people/groups/hr") == 400

    groups = {"hr": ["sim:boss"], "财务": ["sim:ada"]}
    listed = await site.get("owner", "/api/people/groups")
    assert (listed["owners"], listed["groups"]) == (["sim:ada"], groups)
    assert "${BOSS}  # on leave" in file.read_text()
    assert await status(site, "owner", "DELETE", "/api/people/groups/财务") == 204
    ada = await site.get("owner", "/api/people/person?person=sim:ada")
    assert (ada["owner"], ada["groups"]) == (True, [])


def test_joining_a_list_that_yaml_shares_changes_only_that_list():
    document = YAML().load("people: {owners: &core [tg:1], groups: {2026: *core, it: '${IT}'}}")
    membership.add_member(document, "2026", "tg:2")
    assert (document["people"]["owners"], document["people"]["groups"][2026]) == (["tg:1"], ["tg:1", "tg:2"])
    with pytest.raises(Problem, match="Edit it there"):
        membership.add_member(document, "it", "tg:2")


async def test_people_are_paged_found_unlinked_exported_and_erased(site):
    world = site.world
    for speaker in (world.ada, world.bo):
        await tell(site, speaker, f"remember that my locker code is {speaker.name}4711")
    await world.store.write(people.link, "sim:ada", "tg:7")
    first = await site.get("owner", "/api/people?limit=1")
    rest = await site.get("owner", f"/api/people?limit=1&cursor={quote(first['next'])}")
    assert [(p["name"], p["linked"]) for p in first["items"] + rest["items"]] == [("bo", []), ("ada", ["tg:7"])]
    assert (await site.get("owner", "/api/people?name=ADA"))["items"] == rest["items"]

    _, held = await site.call("owner", "POST", "/api/people/export", json={"identity": "tg:7"})
    assert ("ada4711" in str(held), "bo4711" in str(held)) == (True, False)
    assert [await status(site, "owner", "POST", "/api/people/unlink", identity="tg:7") for _ in "12"] == [204, 404]
    assert await status(site, "owner", "POST", "/api/people/erase", identity="sim:ada") == 204
    assert (await site.get("owner", "/api/me/memory/facts?person=sim:ada"))["items"] == []
    assert [each["name"] for each in (await site.get("owner", "/api/people"))["items"]] == ["bo"]
    actions = [each["action"] for each in (await site.get("owner", "/api/audit"))["items"]]
    assert actions == ["erase_person", "unlink_account", "export_person"]


async def test_an_owner_who_is_erased_stays_an_owner(site):
    assert await status(site, "owner", "POST", "/api/people/erase", identity="web:owner") == 204
    assert (await site.get("owner", "/api/people/person?person=web:owner"))["owner"]


async def test_only_an_owner_reaches_another_persons_data(site):
    await tell(site, site.world.ada, "remember that I live in Hangzhou")
    await tell(site, site.world.ada, "remind me tomorrow at 3pm to call the dentist")
    await tell(site, site.world.ada, "lunch 35")
    for path, word in (
        ("memory", "Hangzhou"),
        ("memory/facts", "Hangzhou"),
        ("reminders", "dentist"),
        ("ledger", "35"),
        ("ledger/entries", "lunch"),
    ):
        assert word in str(await site.get("owner", f"/api/me/{path}?person=sim:ada"))
        for name in ("ada", "staff"):
            assert await status(site, name, "GET", f"/api/me/{path}?person=sim:ada") == 403
            assert word not in str(await site.get(name, f"/api/me/{path}"))
    for method, path in (("PUT", "profile"), ("POST", "forget"), ("POST", "forget/preview")):
        body = {"person": "sim:ada", "markdown": "", "words": "Hangzhou"}
        assert await status(site, "staff", method, f"/api/me/memory/{path}", **body) == 403

    (entry,) = (await site.get("owner", "/api/me/ledger/entries?person=sim:ada"))["items"]
    (reminder,) = (await site.get("owner", "/api/me/reminders?person=sim:ada"))["pending"]
    spent, rings = f"/api/me/ledger/entries/{quote(entry['key'])}", f"/api/me/reminders/{quote(reminder['key'])}"
    changes = (("PUT", spent), ("DELETE", spent), ("DELETE", rings))
    assert [await status(site, "ada", *each, **LUNCH) for each in changes] == [404] * 3
    await site.world.store.write(people.link, "sim:ada", "web:ada")
    assert [await status(site, "ada", *each, **LUNCH) for each in changes] == [204] * 3


async def test_an_owner_cancels_another_persons_reminder_in_a_browser(site, browser):
    await site.world.ada.asks("remind me every day at 9am to water the ferns")
    page = await site.open(browser, "owner", "calendar/sim%3Aada")
    await page.get_by_role("button", name="Delete").click()
    await page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    await expect(page.get_by_text("No reminders")).to_be_visible()


async def test_the_ledger_adds_exactly_and_keeps_currencies_apart(site):
    others = ({"amount": "0.20"}, {"currency": "USD", "amount": "5"}, {"category": "income"}, {"day": "2026-03-01"})
    for change in ({}, *others):
        assert await status(site, "ada", "POST", "/api/me/ledger/entries", **LUNCH | change) == 201
    for wrong in ({"amount": "0"}, {"category": "toys"}):
        assert await status(site, "ada", "POST", "/api/me/ledger/entries", **LUNCH | wrong) == 400

    yuan, dollars = (await site.get("ada", "/api/me/ledger?month=2026-02"))["totals"]
    assert (yuan["spent"], yuan["earned"], yuan["by_category"], dollars["spent"]) == (
        "0.30",
        "0.10",
        {"food": "0.30"},
        "5",
    )
    assert (len(yuan["by_day"]), yuan["by_day"][2]) == (28, "0.30")
    first = await site.get("ada", "/api/me/ledger/entries?month=2026-02&limit=3")
    rest = await site.get("ada", f"/api/me/ledger/entries?month=2026-02&cursor={quote(first['next'])}")
    assert len(rest["items"]) == 1
    assert len({entry["key"] for entry in first["items"] + rest["items"]}) == 4
    assert b"'=lunch" in await site.get("ada", "/api/me/ledger/export?month=2026-03&format=csv")


async def test_a_reminder_is_shown_on_the_persons_own_clock_and_rings_in_web_chat(site):
    world = site.world
    await world.store.write(people.set_detail, ["web:ada"], "timezone", "America/Los_Angeles")
    assert await status(site, "ada", "POST", "/api/me/reminders", text="stretch", when="whenever") == 400
    assert await status(site, "ada", "POST", "/api/me/reminders", text="stretch", when="every Monday at 11pm") == 201
    rings = (await site.get("ada", "/api/me/reminders?month=2030-09"))["rings"]
    assert [(ring["day"][8:], ring["time"]) for ring in rings] == [(f"{day:02}", "23:00") for day in range(2, 31, 7)]

    world.clock.move_to(world.clock.now() + 7 * 86400)
    await world.settle()
    async with asyncio.timeout(30):
        while "stretch" not in str(await site.get("ada", "/api/chat/messages")):
            await asyncio.sleep(0.02)


async def test_a_member_edits_their_profile_forgets_records_and_plans_in_a_browser(site, browser):
    page = await site.open(browser, "ada", "memory")
    dialog = page.get_by_role("dialog")
    await page.get_by_role("button", name="Edit").click()
    await page.get_by_label("One fact a line").fill(
        "I live in Hangzhou\nI like <b>tea</b>\nI live in Hangzhou, by a lake"
    )
    await dialog.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("img", name="Memory graph")).to_contain_text("Hangzhou")
    await page.get_by_role("row", name="Hangzhou").filter(has_not_text="lake").get_by_label("Forget").click()
    await dialog.get_by_role("button", name="Forget").click()
    await expect(page.locator(".memory-lines li")).to_have_text(["I like <b>tea</b>", "I live in Hangzhou, by a lake"])

    await page.get_by_role("link", name="Ledger").click()
    await page.get_by_role("button", name="Add an entry").click()
    await page.get_by_label("Amount").fill("12.5")
    await page.keyboard.press("Enter")
    await expect(page.locator(".legend")).to_contain_text("12.50")

    await page.get_by_role("link", name="Calendar").click()
    await page.get_by_role("button", name="Add a reminder").click()
    await page.get_by_label("What").fill("stretch")
    await page.get_by_label("When").fill("in 5 minutes")
    await page.keyboard.press("Enter")
    await expect(page.locator(".calendar-day[aria-current]")).to_contain_text("stretch")


async def test_an_owner_makes_a_group_exports_and_erases_in_a_browser(site, browser):
    await tell(site, site.world.ada, "remember that I live in Hangzhou")
    page = await site.open(browser, "owner", "people/groups")
    await page.get_by_role("button", name="New group").click()
    await page.get_by_label("Name", exact=True).fill("sales")
    await page.get_by_label("First member").fill("sim:ada")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="sim:ada").click()
    await expect(page.locator(".facts").first).to_contain_text("sales")

    async with page.expect_download() as download:
        await page.get_by_role("button", name="Export").click()
    assert (await download.value).suggested_filename == "yizhan-export.json"
    await page.get_by_role("button", name="Erase").click()
    await page.get_by_label("Type sim:ada to confirm").fill("sim:ada")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("Nobody to show")).to_be_visible()
