"""Signing in, the account's own settings, forms and the keyboard, in a real browser."""

import re

import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, axe_findings, go, settled

pytestmark = pytest.mark.slow


def press(page, name):
    return page.get_by_role("button", name=name, exact=True).click()


async def test_someone_elses_link_asks_before_it_swaps_accounts_and_ones_own_does_not(site, browser):
    page, theirs = await site.open(browser, "ada", "me"), await site.secret("bo", "link")
    who = page.locator(".who strong")
    await page.goto(f"{site.url}/#/welcome/{theirs}")
    await expect(page.get_by_text("You are signed in as ada, and this link is for bo.")).to_be_visible()
    assert await axe_findings(page) == []
    await press(page, "Cancel")
    await expect(who).to_have_text("ada")

    await page.goto(f"{site.url}/#/welcome/{theirs}")
    await press(page, "Switch")
    await expect(who).to_have_text("bo")

    async with page.expect_response(lambda response: "/api/session/link" in response.url) as used:
        await page.goto(f"{site.url}/#/welcome/{await site.secret('bo', 'link')}")
    assert (await used.value).status == 204
    await expect(who).to_have_text("bo")


async def test_my_account_sets_the_zone_of_reminders_and_dates_follow_in_every_tab(site, browser):
    await site.secret("ada")  # A token made at 10:00 in Shanghai.
    page = await site.open(browser, "ada", "me", timezone_id="Europe/London")
    other = await page.context.new_page()
    await other.goto(page.url)
    made, made_in_other, zone = page.locator("td time"), other.locator("td time"), page.get_by_label("Time zone")
    await expect(made).to_contain_text("02:00")

    await zone.fill("Mars")
    await press(page, "Save time zone")
    await expect(zone).to_have_accessible_description(re.compile("^There is no time zone 'Mars'"))
    await zone.fill(" tokyo ")
    await press(page, "Save time zone")
    await expect(zone).to_have_value("Asia/Tokyo")
    await expect(made).to_contain_text("11:00")
    await expect(made_in_other).to_contain_text("11:00")
    assert (await site.get("ada", "/api/me/reminders"))["timezone"] == "Asia/Tokyo"

    await site.call("ada", "POST", "/api/chat/messages", data={"key": "1", "text": "/timezone America/New_York"})
    await expect(zone).to_have_value("America/New_York")
    await expect(made.first).to_contain_text("21:00")
    await zone.fill("")
    await press(page, "Save time zone")
    await expect(made.first).to_contain_text("02:00")


async def test_a_model_is_added_with_its_prices_and_no_stray_spaces_and_errors_sit_by_their_fields(site, browser):
    page = await site.open(browser, "owner", "settings/models")
    await press(page, "Add a model")
    await page.get_by_label("Provider", exact=True).select_option("other")
    address, name = page.get_by_label("Address"), page.get_by_label("Model name")
    price_in, price_out = (page.get_by_label(label, exact=True) for label in ("Input", "Output"))
    await name.fill("  ")
    await price_in.fill("-1")
    await press(page, "Save")
    await expect(name).to_have_accessible_description("Fill this in.")
    await expect(price_in).to_have_accessible_description("Give 0 or more.")
    await expect(address).to_be_focused()
    assert await axe_findings(page) == []

    await address.fill("127.0.0.1:9")
    await name.fill(" small ")
    await page.get_by_label("API key").fill(" sk-pasted-1 ")
    await price_in.fill("0.25")
    await press(page, "Save")
    await expect(price_out).to_have_accessible_description(re.compile("both the input and the output"))
    await price_out.fill("2")
    await press(page, "Save")
    await expect(address).to_have_accessible_description(re.compile("http"))
    assert not re.search(r"\^|config\.yaml|models\.0", await page.get_by_role("alert").inner_text())
    await address.fill(" http://127.0.0.1:9/v1 ")
    await press(page, "Save")
    await expect(page.get_by_role("row", name="small")).to_contain_text("0.25 / 2")
    (model,) = site.world.runtime.settings().models
    assert (model.base_url, model.model) == ("http://127.0.0.1:9/v1", "small")
    assert model.api_keys[0].get_secret_value() == "sk-pasted-1"

    await press(page, "Prices")
    await price_out.fill("3.5")
    await press(page, "Save")
    await expect(page.get_by_role("row", name="small")).to_contain_text("0.25 / 3.5")
    assert site.world.runtime.settings().models[0].price.output == 3.5


async def test_the_keyboard_reaches_a_page_and_a_dialog_keeps_and_returns_the_focus(site, browser):
    page = await site.open(browser, "owner", "logs")
    await page.get_by_role("link", name="People").press("Enter")
    await page.get_by_role("link", name="Accounts").press("Enter")
    await expect(page.get_by_role("main")).to_be_focused()
    await expect(page).to_have_title("Accounts · Yizhan")
    await page.get_by_role("button", name="Skip to the page").press("Enter")
    await settled(page)
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Name", exact=True)).to_be_focused()
    for _ in range(7):
        await page.keyboard.press("Tab")
        assert await page.evaluate("document.activeElement.matches('body, dialog *')")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("button", name="Add account")).to_be_focused()


async def test_a_member_on_a_phone_is_offered_only_what_is_theirs(start_site, browser):
    site = await start_site(config={"plugins": {"disabled": ["ledger"]}})
    page = await site.open(browser, "ada", "accounts", **PHONE)
    await expect(page.get_by_text("There is no such page")).to_be_visible()
    await press(page, "Menu")
    await expect(page.get_by_role("navigation", name="Places").get_by_role("link")).to_have_text(["Chat", "Personal"])
    await page.get_by_role("link", name="Personal").click()
    tabs = page.get_by_role("navigation", name="Pages in Personal").get_by_role("link")
    await expect(tabs).to_have_text(["Memory", "Calendar", "My account"])

    await press(page, "Menu")
    await page.get_by_role("dialog").get_by_label("Language").select_option("zh")
    await expect(page.get_by_role("link", name="我的账号")).to_be_visible()


async def test_tables_page_both_ways_charts_are_to_scale_and_only_the_open_pages_code_loads(site, browser):
    for number in range(50):
        await site.secret(f"member{number:02}")
    await site.world.add_document("leave.md", "# Annual leave\n\nEveryone has 15 days of annual leave.\n")
    for _ in range(3):
        await site.world.ada.asks("How many days of annual leave do I get?")
    page = await site.open(browser, "owner", "accounts")
    await press(page, "Next")
    await expect(page.locator("tbody strong")).to_have_text(["owner"])
    await press(page, "Previous")
    await expect(page.locator("tbody tr")).to_have_count(50)

    await go(page, "#/overview")
    turns = page.locator(".chart").first
    await expect(turns.locator(".scale span")).to_have_text(["4", "3", "2", "1", "0"])
    await expect(turns.locator("g.series-0 rect").last).to_have_attribute("height", "75")
    fetched = await page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name).join()")
    assert set(re.findall(r"/page/([\w-]+)\.js", fetched)) == {"accounts", "overview"}
