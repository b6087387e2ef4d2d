"""The Calendar and the Ledger in a real browser."""

import csv
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.async_api import expect

from tests.support.browser import axe_findings, go

pytestmark = pytest.mark.slow

LUNCH = {"day": "2026-02-03", "item": "lunch", "amount": "12.50", "currency": "CNY", "category": "food"}


async def remind(site, text, when):
    status, made = await site.call("ada", "POST", "/api/me/reminders", json={"text": text, "when": when})
    assert status == 201, made
    return made[0]


async def test_a_frequent_reminder_is_on_every_day_and_hides_no_other(site, browser):
    await remind(site, "drink water", "every 2 hours")
    await remind(site, "blink", "every minute")
    await remind(site, "dentist", "2026-04-28 at 11pm")
    page = await site.open(browser, "ada", "calendar//2026-04")
    await expect(page.locator(".calendar-ring", has_text="12× drink water")).to_have_count(30)
    await expect(page.locator(".calendar-ring", has_text="24+× blink")).to_have_count(30)
    await page.locator(".calendar-day", has_text="23:00 dentist").click()
    await expect(page.get_by_role("dialog").locator("strong")).to_have_text(["dentist", "drink water", "blink"])
    assert await axe_findings(page) == []

    _, link = await site.call("ada", "POST", "/api/me/reminders/feed")
    feed = await site.get(None, link["url"])
    assert (feed.count(b"SUMMARY:dentist"), feed.count(b"SUMMARY:drink water") > 400) == (1, True)


async def test_a_reminder_is_edited_and_its_time_follows_a_change_of_zone(site, browser):
    await remind(site, "dentist", "2026-03-20 at 9am")
    page = await site.open(browser, "ada", "calendar", timezone_id="Asia/Shanghai")
    await page.get_by_role("button", name="Edit").click()
    await page.get_by_label("What").fill("the vet")
    await page.get_by_label("New time").fill("whenever")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("New time")).to_have_attribute("aria-invalid", "true")
    await page.get_by_label("New time").fill("6am")
    await page.keyboard.press("Enter")
    day, row = page.locator("button.calendar-day"), page.get_by_role("row", name="the vet")
    await expect(day).to_have_text("2006:00 the vet")

    await site.call("ada", "PUT", "/api/me/timezone", json={"zone": "Europe/London"})
    await expect(day).to_have_text("1922:00 the vet")
    await expect(row).to_contain_text("19 Mar 2026, 22:00")

    (reminder,) = (await site.get("ada", "/api/me/reminders"))["pending"]
    site.world.clock.move_to(reminder["due"] + 1)
    await site.world.settle()
    await expect(page.locator(".notice")).to_contain_text("the vet")


async def test_an_edit_keeps_what_it_does_not_mention_and_is_for_the_reminders_own_person(site):
    path = f"/api/me/reminders/{quote((await remind(site, 'report', 'every Friday at 3pm'))['key'])}"

    async def change(**body):
        status, changed = await site.call("ada", "PATCH", path, json=body)
        assert status == 200, changed
        return changed["html"]

    assert "summary (every week Friday 15:00)" in await change(text="summary")
    assert "summary (every week Friday 16:00)" in await change(when="4pm")
    assert "every" not in await change(when="tomorrow at 9am")
    for other in ("bo", "owner"):
        assert (await site.call(other, "PATCH", path, json={"text": "mine"}))[0] == 404


async def test_a_slip_in_the_year_is_refused_rmb_is_cny_and_any_period_is_exported(site, browser):
    for day in ("2025-12-30", "2025-12-31", "2026-02-04"):
        await site.call("ada", "POST", "/api/me/ledger/entries", json=LUNCH | {"day": day})
    status, refusal = await site.call("ada", "POST", "/api/me/ledger/entries", json=LUNCH | {"day": "0026-02-03"})
    assert (status, list(refusal["error"]["fields"])) == (422, ["day"])

    page = await site.open(browser, "ada", "ledger")
    dialog = page.get_by_role("dialog")
    await page.get_by_role("button", name="Add an entry").click()
    await page.get_by_label("Amount").fill("8")
    await page.get_by_label("Currency").fill("rmb")
    await dialog.get_by_label("Day").fill("0026-02-03")
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog.get_by_role("alert")).to_contain_text("1970")
    assert await axe_findings(page) == []
    await dialog.get_by_label("Day").fill("2026-02-03")
    await dialog.get_by_role("button", name="Save").click()
    await expect(page.locator(".ledger-totals strong").first).to_contain_text("20.50")

    async def exported(period, **days):
        await page.get_by_role("button", name="Export").click()
        await page.get_by_label("Period").select_option(label=period)
        await page.get_by_label("Format").select_option("csv")
        for end, day in days.items():
            await page.get_by_label(f"{end} day").fill(day)
        async with page.expect_download() as download:
            await dialog.get_by_role("button", name="Export").click()
        text = Path(await (await download.value).path()).read_text("utf-8-sig")
        return [(row["date"], row["currency"]) for row in csv.DictReader(text.splitlines())]

    chosen = await exported("Choose the days", first="2025-12-31", last="2026-02-03")
    assert chosen == [("2025-12-31", "CNY"), ("2026-02-03", "CNY")]
    assert len(await exported("Everything")) == 4
    await go(page, "#/ledger//2025-12")
    await expect(page.get_by_role("heading", name="December 2025")).to_be_visible()
    assert len(await exported("All of 2025")) == 2
    assert (await site.call("ada", "GET", "/api/me/ledger/export?first=2026-02-03&last=2026-02-02"))[0] == 400


async def test_rmb_is_cny_in_chat_too(site):
    assert "CNY" in await site.world.ada.asks("/ledger currency rmb")
