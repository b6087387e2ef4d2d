import aiohttp
import pytest
from playwright.async_api import expect

from tests.support.statements import WECHAT

pytestmark = pytest.mark.slow


async def test_a_statement_is_imported_on_the_ledger_page(site, browser):
    page = await site.open(browser, "member", "ledger")
    await page.get_by_role("button", name="Import").click()
    await page.get_by_label("Statement", exact=True).set_input_files(
        {"name": "wechat.csv", "mimeType": "text/csv", "buffer": WECHAT.encode()}
    )
    await page.get_by_role("dialog").get_by_role("button", name="Import").click()
    await expect(page.get_by_text("entries: 4")).to_be_visible()
    await page.get_by_role("link", name="Show 2026-03").click()
    await expect(page.get_by_text("早点铺")).to_be_visible()


async def test_a_calendar_link_needs_no_sign_in_until_it_is_revoked(site, browser):
    page = await site.open(browser, "member", "calendar")
    await page.get_by_role("button", name="Subscribe").click()
    url = await page.get_by_label("Text to copy").input_value()
    async with aiohttp.ClientSession() as http:
        async with http.get(url) as response:
            assert (response.status, response.content_type) == (200, "text/calendar")
        await page.keyboard.press("Escape")
        await page.get_by_role("button", name="Revoke the link").click()
        await page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        await expect(page.get_by_role("button", name="Subscribe")).to_be_visible()
        async with http.get(url) as response:
            assert response.status == 404
