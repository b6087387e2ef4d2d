"""Changing the config from the console."""

import re

import pytest
from playwright.async_api import expect

from tests.support.channels.contract import Surroundings
from tests.support.channels.platforms.telegram import TOKEN, TelegramPolling
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.slow

CONFIG = """\
# Ours.
timezone: UTC   # for now
embedding: {model: none}
web: {port: 0}
models:
  - {name: main, base_url: "https://model.invalid/v1", model: m, api_keys: [sk-first-key]}
"""
LEAVE = b"# Handbook\n\n## Annual leave\n\nEveryone has 15 days of paid annual leave a year.\n"


@pytest.fixture
async def site(site):
    site.world.home.config_file.write_text(CONFIG)
    site.world.runtime.settings.reload()
    return site


async def save(site, file, old, new):
    edited = {"text": file["text"].replace(old, new), "version": file["version"]}
    return await site.call("owner", "PUT", "/api/settings/file", json=edited)


async def test_the_file_keeps_its_comments_and_secrets_and_takes_only_a_valid_edit_of_its_latest_version(site):
    path, file = site.world.home.config_file, await site.get("owner", "/api/settings/file")
    assert file["text"] == CONFIG.replace("sk-first-key", "<secret-1>")
    status, refusal = await save(site, file, "web: {port", "web: {prot")
    assert (status, path.read_text()) == (400, CONFIG)
    assert "line 4: web.prot" in refusal["error"]["message"]

    assert await save(site, file, "UTC", "Asia/Tokyo") == (200, {"needs_restart": False})
    assert path.read_text() == CONFIG.replace("UTC", "Asia/Tokyo")
    assert site.world.runtime.settings().timezone == "Asia/Tokyo"
    assert (await save(site, file, "UTC", "Europe/Paris"))[0] == 409

    general = await site.get("owner", "/api/settings/general")
    await site.call("owner", "PUT", "/api/settings/general", json=general | {"language": "zh"})
    assert site.world.runtime.settings().language == "zh"
    assert "# for now" in path.read_text()
    changes = [change["target"] for change in (await site.get("owner", "/api/audit"))["items"]]
    assert changes == ["/api/settings/general language", "/api/settings/file timezone"]


async def test_a_file_that_is_not_yaml_is_not_shown(site):
    site.world.home.config_file.write_text("a: 1\ntoken: [never-loaded\n")
    file = await site.get("owner", "/api/settings/file")
    assert (file["text"], "line 3" in file["problem"], "never-loaded" in str(file)) == (None, True, False)


@pytest.mark.parametrize("text", ["token: *never-loaded", "web: {token:never-loaded}", "web: {token:never-loaded: 1}"])
async def test_a_mistyped_secret_is_not_quoted_in_its_error(site, text):
    site.world.home.config_file.write_text(text)
    file = await site.get("owner", "/api/settings/file")
    status, refusal = await save(site, file | {"text": file["text"] or ""}, "", "")
    assert (status, "line 1" in file["problem"]) == (400, True)
    assert "never-loaded" not in f"{file} {refusal}"


async def test_every_type_of_channel_has_a_form_and_a_bad_item_is_not_saved(site):
    for kind in (await site.get("owner", "/api/setup"))["channel_types"]:
        fields = await site.get("owner", f"/api/setup/channel-types/{kind}")
        assert {field["kind"] for field in fields if re.search("(token|secret|key)$", field["name"])} <= {"secret"}
        assert fields, kind
    channel = {"id": "tg", "type": "telegram", "keys": {"token": "not a token"}}
    status, refusal = await site.call("owner", "POST", "/api/setup/channels", json=channel)
    assert (status, site.world.home.config_file.read_text()) == (400, CONFIG)
    assert refusal["error"]["message"].startswith("token: copy the whole token")
    assert (await site.call("owner", "DELETE", "/api/setup/models/main"))[0] == 204
    assert site.world.runtime.settings().models == ()


async def test_from_the_first_run_to_a_cited_answer(product, browser, clock, tmp_path):
    product.configure(chat={"merge_window": 0})
    server, telegram = await product.serve(), TelegramPolling(Surroundings(clock, tmp_path, None))
    site, code = (await server.logs(r"(http://\S+)/#/welcome/(\S+)")).groups()
    page = await browser.open(f"{site}/#/welcome/{code}")

    def press(name):
        return page.get_by_role("button", name=name, exact=True).click()

    async with ModelServer(default="Fifteen days [S1].") as model:
        await page.get_by_label("Provider", exact=True).select_option("other")
        await page.get_by_label("Address").fill(model.url)
        await page.get_by_label("Kind of API").select_option("anthropic")
        await press("List the provider's models")
        await expect(page.get_by_text("HTTP 401")).to_be_visible()
        await page.get_by_label("API key").fill("sk-scripted-1")
        model.listed = [{"id": "other"}, {"id": "scripted", "max_input_tokens": 200_000}]
        await press("List the provider's models")
        await page.get_by_label("On offer").select_option("scripted")
        await press("Test")
        await expect(page.locator(".callout.good")).to_contain_text("scripted answers")
        await press("Save")

        await page.get_by_text("More keys").click()
        assert model.requests[0].api == "anthropic"
        assert "context_tokens: 200000" in (product.home / "config.yaml").read_text()
        await page.locator("[name=base_url]").fill((await telegram.start())["base_url"])
        await page.locator("[name=token]").fill("123456:revoked")
        await press("Test")
        await expect(page.get_by_role("alert")).to_contain_text("token")
        await page.locator("[name=token]").fill(TOKEN)
        await press("Test")
        await expect(page.locator(".callout.good")).to_contain_text("No problem found")
        await press("Save")

        await page.locator("[type=file]").set_input_files({"name": "handbook.md", "mimeType": "", "buffer": LEAVE})
        await expect(page.get_by_text("Passages ready to search: 1")).to_be_visible()
        await page.goto(site)
        await page.get_by_role("navigation", name="Steps").get_by_role("link", name="Ask").click()
        await page.get_by_label("Your question").fill("How many days of annual leave do I get?")
        await press("Ask")
        await expect(page.locator(".reply")).to_contain_text("Fifteen days")
        await page.get_by_role("button", name=re.compile("handbook.md")).click()
        await expect(page.get_by_role("dialog")).to_contain_text("Everyone has 15 days")

        await page.goto(site)
        await expect(page.locator(".overview-link", has_text="telegram")).to_contain_text("Connected")
        await page.get_by_role("row", name="annual leave").get_by_role("link").click()
        await page.get_by_label("Your reply").fill("<b>Ask me</b>")
        await press("Send")
        await expect(page.locator("[data-ours]").last).to_contain_text("<b>Ask me</b>")
        await press("Give back")
        await page.get_by_role("button", name="Why?").first.click()
        await expect(page.get_by_role("dialog")).to_contain_text("Source: handbook.md")
        await press("Pin this conversation")
        await expect(page.get_by_text("Kept as pin 1")).to_be_visible()

        await page.goto(f"{site}/#/settings/file")
        editor = page.get_by_role("textbox", name="config.yaml")
        text = await editor.input_value()
        assert ("<secret-2>" in text, TOKEN in text, "sk-scripted" in text) == (True, False, False)
        await editor.fill(text.replace("Asia/Shanghai", "Mars"))
        await press("Save")
        await expect(page.get_by_role("alert")).to_contain_text(re.compile(r"Line \d+ timezone"))
        await press("Discard edits")
        await page.get_by_role("link", name="Logs").click()
        await expect(page.get_by_text("The channel telegram is connected.")).to_be_visible()
        await server.kill()
        await telegram.stop()
