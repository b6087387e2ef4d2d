import pytest
from fastapi import APIRouter

from yizhan.plugin import Member, Page, Phrase, Plugin

pytestmark = pytest.mark.slow

unguarded, taken = APIRouter(), APIRouter()


@unguarded.get("/api/tea")
async def pour() -> str:
    return "tea"


@taken.get("/api/overview/health")
async def usurp(ctx: Member) -> str:
    return "tea"


def with_routes(name):
    return Plugin("tea", routes=f"{__name__}:{name}")


@pytest.mark.parametrize(("router", "why"), [("unguarded", "needs one parameter"), ("taken", "is taken")])
async def test_routes_that_cannot_be_served_are_left_out_and_reported(start_site, router, why):
    site = await start_site(plugins=[with_routes(router)])
    assert (await site.call("owner", "GET", "/api/tea"))[0] == 404
    assert why in (await site.get("owner", "/api/overview/health"))["plugins"]["tea"]


@pytest.mark.slow
async def test_the_console_names_a_failed_plugin_and_has_no_page_of_a_disabled_one(start_site, browser):
    site = await start_site(plugins=[with_routes("unguarded")], config={"plugins": {"disabled": ["ledger"]}})
    page = await site.open(browser, "owner", "overview")
    await page.get_by_text("The plugin tea could not be loaded.").wait_for()
    await page.get_by_role("link", name="Personal").click()
    await page.get_by_role("link", name="Calendar").wait_for()
    assert await page.get_by_role("link", name="Ledger").count() == 0


async def test_a_page_that_names_no_place_is_listed_under_automation(start_site):
    site = await start_site(plugins=[Plugin(name="tea", pages=[Page("tea", Phrase("Tea"))])])
    listed = (await site.get("owner", "/api/session"))["pages"]
    assert [page["group"] for page in listed if page["name"] == "tea"] == ["automation"]
