"""The Directory page, with a platform's stand-in."""

import pytest
from playwright.async_api import expect

from tests.support.console_api import do, every
from yizhan.identity.tables import people

pytestmark = pytest.mark.slow


async def test_many_leavers_are_confirmed_listed_by_name_and_let_back_in(start_site, browser, company):
    company.people |= dict.fromkeys(("p1", "p2", "p3", "p4"), 4)
    site = await start_site(config={"channels": [company.channel("wecom", company.url)]})
    setup = {"keys": {"channel": "work", "groups": {"hr": ["HR"]}}}
    tried = await do(site, "POST", "directory/wecom/test", setup, headers={"Accept-Language": "zh"})
    assert tried == {"found": "共 7 人。各分组人数：hr: 1"}
    await do(site, "PUT", "directory/wecom", setup)
    await do(site, "POST", "directory/sync", {})
    await site.world.store.write(people.set_detail, ["work:p2"], "name", "Pat Lee")
    company.people = {"li": 3, "wu": 4, "zhao": 4}

    page = await site.open(browser, "owner", "directory")
    await page.get_by_role("button", name="Sync now").click()
    await expect(page.locator("main .card").first).to_contain_text("Needs confirming")
    await page.get_by_role("button", name="Confirm").click()
    await page.get_by_role("button", name="Shut them out").click()
    await page.get_by_role("row", name="Pat Lee").get_by_role("button", name="Let back in").click()
    await page.get_by_role("dialog").get_by_role("button", name="Let back in").click()

    await expect(page.get_by_text("Pat Lee")).to_have_count(0)
    assert [each["identity"] for each in await every(site, "directory/leavers")] == ["work:p1", "work:p3", "work:p4"]
