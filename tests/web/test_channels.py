"""Adding Slack and Discord in the console, and pressing a button in the web chat."""

import pytest
from playwright.async_api import expect

from tests.support.channels.contract import Surroundings
from tests.support.channels.platforms.discord import Discord
from tests.support.channels.platforms.slack import Slack
from tests.support.web_chat import ask
from yizhan.channels.registry import BUILT_IN
from yizhan.web.channel_forms import fields_of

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
        await expect(page.locator(".callout.good")).to_contain_text("No problem found: @yizhan")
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


async def test_an_allow_list_is_changed_in_place_and_a_newer_one_is_not_overwritten(site):
    await site.world.configure(channels=[{"id": "wx", "type": "ilink", "enabled": False, "allow": ["li"]}])

    async def change(name="wx", **body):
        return (await site.call("owner", "PATCH", f"/api/setup/channels/{name}", json=body))[0]

    assert await change(allow=["li", "42"], seen=["li"]) == 204
    assert await change(allow=["li", "77"], seen=["li"]) == 409
    assert await change(allow=["${HOME}"]) == await change("qq", allow=[]) == 400
    assert (await site.get("owner", "/api/setup"))["channels"][0]["allow"] == ["li", "42"]
    assert await change(allow=[]) == 204
    assert site.world.runtime.settings().channel("wx").allow == ()


@pytest.mark.slow
async def test_people_are_let_in_from_the_list_of_channels(site, browser):
    await site.world.configure(channels=[{"id": "wx", "type": "ilink", "enabled": False}])
    page = await site.open(browser, "owner", "settings/channels")
    await page.get_by_role("button", name="Let people in").click()
    await page.locator("[name=allow]").fill("42，-100 li")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("cell", name="42, -100, li")).to_be_visible()
    assert site.world.runtime.settings().channel("wx").allow == ("42", "-100", "li")


@pytest.mark.slow
async def test_a_tall_forms_buttons_and_its_result_are_in_sight(site, browser):
    page = await site.open(browser, "owner", "settings/channels", viewport={"width": 900, "height": 420})
    await page.get_by_role("button", name="Add a channel").click()
    await page.get_by_label("Platform").select_option("wecom-robot")
    await page.locator("[name=bot_id]").fill("aib1")
    await page.locator("[name=secret]").fill("secret")
    await page.locator("[name=id]").focus()
    await expect(page.get_by_role("button", name="Test")).to_be_in_viewport(ratio=1)
    await page.get_by_role("button", name="Test").dispatch_event("click")
    await expect(page.locator(".callout.good")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("kind", [name for name in BUILT_IN if name != "sensor"])
def test_every_field_of_a_channels_form_has_a_label(kind):
    assert [field.name for field in fields_of(kind) if field.label.en == field.name] == []


async def test_a_test_that_could_not_try_the_secret_says_so_in_the_pages_language(site):
    robot = {"id": "w", "type": "wecom-robot", "keys": {"bot_id": "aib1", "secret": "s"}}
    _, body = await site.call("owner", "POST", "/api/setup/channels/test?language=zh", json=robot)
    assert body["found"].startswith("企业微信机器人 aib1（密钥只能在连接时验证")
