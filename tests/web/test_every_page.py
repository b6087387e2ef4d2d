"""Walks every page and tab that the running product lists."""

import re

import pytest

from tests.support.browser import PHONE, axe_findings, every_address, scrolls_sideways

pytestmark = pytest.mark.slow

LEAVE = "# Handbook\n\n## Annual leave\n\nEveryone has 15 days of paid annual leave a year.\n"
BROKEN = re.compile(r"undefined|NaN|\[object")
LOOKS = {
    "english-light-desktop": {"color_scheme": "light"},
    "chinese-dark-phone": {"locale": "zh-CN", "color_scheme": "dark", **PHONE},
}


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("look", LOOKS)
async def test_every_page_opens_fits_and_passes_axe(site, browser, look):
    await site.world.add_document("handbook.md", LEAVE)
    for text in ("How many days of annual leave do I get?", "Is there bicycle parking?"):
        await site.world.ada.asks(text)
    page, faults = await site.open(browser, "owner", "me", **LOOKS[look]), {}

    async for address in every_address(page):
        text = await page.locator("main").inner_text()
        found = BROKEN.findall(text)
        if not text or await page.locator(".failure").count():
            found.append("could not be loaded")
        if await scrolls_sideways(page):
            found.append("scrolls sideways")
        found += await axe_findings(page)
        faults[address] = found

    assert {"#/accounts/audit", "#/settings/file", "#/setup/channel", "#/ledger"} <= faults.keys()
    assert {address: found for address, found in faults.items() if found} == {}
