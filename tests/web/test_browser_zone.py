"""A web account's time zone is its browser's."""

import pytest
from playwright.async_api import expect

from yizhan.identity.tables import people

pytestmark = pytest.mark.slow

LUNCH = {"day": "2026-03-02", "item": "lunch", "amount": "12.50", "currency": "USD", "category": "food"}


async def test_the_zone_follows_the_browser_until_one_is_chosen_and_a_used_ledger_keeps_its_currency(site, browser):
    async def zone_and_currency(browser_zone):
        page = await site.open(browser, "ada", "calendar", timezone_id=browser_zone)
        await expect(page.get_by_role("heading", name="Calendar")).to_be_visible()
        calendar, ledger = [await site.get("ada", f"/api/me/{part}") for part in ("reminders", "ledger")]
        return calendar["timezone"], ledger["currency"]

    assert await zone_and_currency("UTC") == ("Asia/Shanghai", "CNY")
    assert await zone_and_currency("America/New_York") == ("America/New_York", "USD")
    await site.call("ada", "POST", "/api/me/ledger/entries", json=LUNCH)
    assert await zone_and_currency("Europe/Paris") == ("Europe/Paris", "USD")
    await site.world.store.write(people.set_detail, ["web:ada"], "timezone", "Asia/Tokyo")
    assert await zone_and_currency("Europe/London") == ("Asia/Tokyo", "USD")
    assert (await site.call("ada", "PUT", "/api/session/timezone", json={"zone": "../etc"}))[0] == 400
