"""The test set on the Quality page."""

import pytest
from playwright.async_api import expect

from tests.support.question_sheets import LEAVE, SHEET, WIFI

pytestmark = pytest.mark.slow


async def test_questions_are_imported_added_from_a_chat_scored_and_compared(site, browser):
    world = site.world
    await world.add_document("leave.md", LEAVE)
    await world.ada.says("Where is the bicycle parking?")
    await world.until(lambda: world.ada.received)
    page = await site.open(browser, "owner", "quality/tests")
    dialog = page.get_by_role("dialog")

    await page.get_by_role("button", name="Import").click()
    await page.get_by_label("Spreadsheet").set_input_files({"name": "t.csv", "mimeType": "", "buffer": SHEET.encode()})
    await dialog.get_by_role("button", name="Import").click()
    await page.get_by_role("button", name="Add to the test set").click()
    await page.get_by_label("The documents have no answer").check()
    await dialog.get_by_role("button", name="Add").click()
    await page.get_by_role("button", name="Run").click()
    await expect(page.locator("td .badge")).to_have_text(["Right", "Missed", "Wrong", "Declined", "Declined"])

    await world.add_document("wifi.md", WIFI)
    await page.get_by_role("button", name="Run").click()
    await expect(page.get_by_text("1 better and 0 worse")).to_be_visible()
    await page.get_by_label("Only misses").check()
    await expect(page.locator("td .badge")).to_have_text(["Wrong"])
    await page.get_by_role("button", name="Remove").click()
    await dialog.get_by_role("button", name="Remove").click()
    await expect(page.get_by_text("No misses")).to_be_visible()
