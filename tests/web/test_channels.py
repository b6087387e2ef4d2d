"""Adding Slack and Discord in the console, and pressing a button in the web chat."""

import pytest
from playwright.async_api import expect

from tests.support.channels.contract import Surroundings
from tests.support.channels.platforms.discord import Discord
from tests.support.channels.platforms.slack import Slack
from tests.support.web_chat import ask

LEAVE = "# Annual leave\n\nEveryone has 15 days of paid annual leave a year."
QUESTION = "How many days of annual leave do I get?"


@pytest.mark.slow
@pytest.mark.parametrize("stand_in", [Slack, Discord])
async def test_the_form_tries_a_channel_and_saves_it(site, browser, clock, tmp_path, stand_in):
    platform = stand_in(Surroundings(clock, tmp_path, None))
    keys = await platform.start()
    page = await site.open(browser, "owner", "setup/channel")

    async def submit(button, values):
        for name, value in values.items():
            await page.locator(f"[name={name}]").fill(value)
        await page.get_by_role("button", name=button, exact=True).click()

    try:
        await page.get_by_label("Platform").select_option(keys.pop("type"))
        await expect(page.get_by_role("link", name="Create the app")).to_be_visible()
        await page.get_by_text("More keys").click()
        await submit("Test", keys | platform.wrong_credentials)
        await expect(page.get_by_role("alert")).to_contain_text(next(iter(platform.wrong_credentials)))
        await submit("Test", keys)
        await expect(page.locator(".callout.good")).to_contain_text("It works: @yizhan")
        await submit("Save", {})
        await expect(page.get_by_text("Saved")).to_be_visible()
        assert site.world.runtime.settings().channel(platform.name).base_url == keys["base_url"]
    finally:
        await platform.stop()


@pytest.mark.slow
async def test_a_pressed_button_is_marked_and_answered(site, browser):
    await site.world.add_document("leave.md", LEAVE)
    await ask(site, "ada", QUESTION)
    page = await site.open(browser, "ada", "chat")
    await page.get_by_role("button", name="Not helpful").click()
    await expect(page.locator(".reply").last).to_contain_text("that is noted")
    await expect(page.get_by_role("button", name="✓ Not helpful")).to_be_disabled()


async def test_only_its_reader_can_press_a_button_and_only_once(site):
    await site.world.add_document("leave.md", LEAVE)
    reply, _ = await ask(site, "ada", QUESTION)
    buttons = f"/api/chat/messages/{reply['id']}/buttons"
    presses = [("bo", 0), ("ada", 2), ("ada", 0), ("ada", 0)]
    assert [(await site.call(who, "POST", f"{buttons}/{n}"))[0] for who, n in presses] == [404, 404, 204, 204]
    said = [item["text"] for item in await ask(site, "ada", "/help", key="k2") if item["mine"]]
    assert [text.partition(" ")[0] for text in said] == ["/help", "/good", "How"]
