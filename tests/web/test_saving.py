"""Saving in the console loses nothing, makes nothing twice, and does not claim an effect that it has not."""

import pytest
from playwright.async_api import expect

from yizhan.config.template import starter_config

LUNCH = {"day": "2026-03-02", "item": "lunch", "amount": "12.50", "currency": "EUR", "category": "food"}
FLOW = "nodes: [{id: start, type: task_input}, {id: end, type: task_output}]\nedges: [start -> end]\n"


async def test_adding_a_model_and_removing_it_leaves_the_file_as_it_was(site):
    path, text = site.world.home.config_file, starter_config("Asia/Tokyo", [])
    path.write_text(text)
    model = {"name": "main", "base_url": "http://127.0.0.1:9/v1", "model": "m"}
    assert (await site.call("owner", "POST", "/api/setup/models", json=model))[0] == 204
    assert "127.0.0.1:9" in path.read_text()
    assert (await site.call("owner", "DELETE", "/api/setup/models/main"))[0] == 204
    assert path.read_text() == text


async def test_an_open_form_keeps_newer_changes_and_refuses_a_clash(site, browser):
    page, settings = await site.open(browser, "owner", "settings"), site.world.runtime.settings
    await page.get_by_label("Default language").select_option("zh")
    await site.world.configure(timezone="Europe/Paris")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text("Saved")).to_be_visible()
    assert (settings().language, settings().timezone) == ("zh", "Europe/Paris")

    await page.get_by_label("Time zone").fill("Asia/Tokyo")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("changed timezone")
    assert settings().timezone == "Europe/Paris"


async def test_an_open_rule_or_intent_does_not_overwrite_a_newer_one(start_site):
    seen = {"match": "exact", "pattern": "wifi", "reply": "Old"}
    site = await start_site(config={"rules": [seen]})
    path = f"/api/rules/configured/{(await site.get('owner', '/api/rules'))['items'][0]['key']}"
    await site.world.configure(rules=[seen | {"reply": "Newer"}], screening={"intents": {"domain.pay": ["wage"]}})

    assert (await site.call("owner", "PUT", path, json=seen | {"reply": "Mine", "seen": seen}))[0] == 409
    assert (await site.call("owner", "PUT", path, json=seen | {"pattern": "wlan", "seen": seen}))[0] == 204
    assert await site.world.ada.asks("wlan") == "Newer"
    phrases = {"name": "domain.pay", "phrases": ["salary"], "seen": []}
    assert (await site.call("owner", "PUT", "/api/rules/intents", json=phrases))[0] == 409


@pytest.mark.parametrize(
    ("path", "body", "listed_at", "key"),
    [
        ("/api/me/ledger/entries", LUNCH, "/api/me/ledger/entries", "items"),
        ("/api/me/reminders", {"text": "tea", "when": "tomorrow at 3pm"}, "/api/me/reminders", "pending"),
        ("/api/flows/runs", {"flow": "empty"}, "/api/flows/runs", "items"),
    ],
)
async def test_a_request_with_the_same_key_creates_one_thing(site, path, body, listed_at, key):
    (site.world.home.path / "flows").mkdir()
    (site.world.home.path / "flows/empty.yaml").write_text(FLOW)
    for given, count in (("a", 1), ("a", 1), ("b", 2), ("", 3), ("", 4)):
        status, answer = await site.call("owner", "POST", path, json=body, headers={"Idempotency-Key": given})
        assert status == 201, answer
        assert len((await site.get("owner", listed_at))[key]) == count


async def test_one_persons_key_does_not_reach_anothers_entry(site):
    for name in ("ada", "bo"):
        await site.call(name, "POST", "/api/me/ledger/entries", json=LUNCH, headers={"Idempotency-Key": "a"})
    assert len((await site.get("ada", "/api/me/ledger/entries"))["items"]) == 1


async def lose_one_answer(page, path):
    async def lose(route):
        await route.fetch()
        await route.abort()

    await page.route(f"**{path}?*", lose, times=1)


async def test_an_entry_saved_again_after_a_lost_answer_is_recorded_once(site, browser):
    page = await site.open(browser, "ada", "ledger")
    await page.get_by_role("button", name="Add an entry").first.click()
    await lose_one_answer(page, "/api/me/ledger/entries")
    await page.get_by_label("Amount").fill("12")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    await page.get_by_label("Amount").fill("13")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert [entry["amount"] for entry in (await site.get("ada", "/api/me/ledger/entries"))["items"]] == ["13.00"]


async def test_a_token_asked_for_again_after_a_lost_answer_leaves_no_unknown_one(site, browser):
    page = await site.open(browser, "ada", "me")
    await page.get_by_role("button", name="New token").click()
    await page.get_by_label("What is it for?").fill("laptop")
    await lose_one_answer(page, "/api/me/tokens")
    await page.get_by_role("button", name="Make token").click()
    await expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    await page.get_by_role("button", name="Make token").click()
    bearer = {"Authorization": f"Bearer {await page.get_by_label('Text to copy').input_value()}"}
    _, listed = await site.call(None, "GET", "/api/me/tokens", headers=bearer)
    assert [token["label"] for token in listed["items"]] == ["laptop"]


async def test_an_account_is_found_however_it_is_typed_and_a_stranger_is_flagged(start_site, browser):
    config = {"people": {"groups": {"hr": ["web:Ada", "sim:hana"]}}, "screening": {"block": [{"person": "web:Ada"}]}}
    site = await start_site(config=config)
    await site.secret("ada")
    await site.world.hana.asks("hello")
    for subject in ("web:ADA", "web:adda"):
        entry = {"kind": "person", "subject": subject, "blocked": True}
        await site.call("owner", "POST", "/api/rules/lists/entries", json=entry)
    await site.call("owner", "POST", "/api/people/groups/join", json={"group": "it", "identity": "web:Ada"})

    listed = (await site.get("owner", "/api/rules/lists/entries"))["items"]
    assert {each["subject"]: each["unmatched"] for each in listed} == {"web:ada": False, "web:adda": True}
    groups = await site.get("owner", "/api/people/groups")
    assert (groups["groups"]["it"], groups["unmatched"]) == (["web:ada"], ["web:Ada"])
    page = await site.open(browser, "owner", "people/groups")
    await expect(page.get_by_role("listitem").filter(has_text="Matches nobody")).to_contain_text(["web:Ada"])
    page = await site.open(browser, "owner", "rules/lists")
    await expect(page.get_by_text("Block matches nobody")).to_have_count(2)
    await expect(page.get_by_text("Blocked", exact=True)).to_have_count(1)


async def test_a_block_in_chat_says_when_it_matches_nobody(start_world):
    world = await start_world(config={"people": {"owners": ["sim:hana"]}})
    await world.ada.asks("hello")
    assert "matches nobody" in await world.hana.asks("/block person sim:Ada")
    assert "matches nobody" not in await world.hana.asks("/block person sim:ada")
    assert (await world.hana.asks("/block")).count("matches nobody") == 1
