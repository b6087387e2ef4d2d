"""A website's visitors: who they are, what they can reach, and the widget in a real browser on another origin."""

import json
import re
import secrets

import jwt
import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support.browser import PHONE
from yizhan.app.doctor import run_checks
from yizhan.plugins.widget.config import WidgetSettings

SECRET = "s" * 32
HOURS = "# Opening hours\nThe shop opens at nine and closes at six."
SALARIES = "# Salary bands\nThe salary band for engineers is 9000."
STAFF = {"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}


def config(**keys):
    return {"channels": [{"id": "site", "type": "widget", "secret": SECRET, **keys}]}


class Visitor:
    def __init__(self, site, token=None):
        self.site = site
        self.headers = {"Authorization": f"Bearer {token}" if token else f"Visitor {secrets.token_hex(16)}"}

    async def call(self, method, path, **options):
        return await self.site.call(None, method, f"/widget/site{path}", headers=self.headers, **options)

    async def says(self, text, key=None):
        return (await self.call("POST", "/messages", json={"key": key or secrets.token_hex(16), "text": text}))[0]

    async def thread(self):
        while (thread := (await self.call("GET", "/messages"))[1])["busy"]:
            await self.site.world.advance(0.5)
        return thread["messages"]

    async def asks(self, text):
        assert await self.says(text) == 204
        return (await self.thread())[-1]["html"]


def token_for(site, subject, *, secret=SECRET, seconds=600, **claims):
    return jwt.encode({"sub": subject, "exp": site.world.clock.now() + seconds, **claims}, secret, "HS256")


async def test_a_visitor_reads_public_documents_alone_whatever_the_config_says_of_them(start_site):
    site = await start_site(
        config=config() | {"people": {"owners": ["site:user-7"], "groups": {"hr": ["site:user-7"]}}}
    )
    await site.world.add_document("hours.md", HOURS)
    await site.world.add_document("pay.md", SALARIES, "hr")
    for visitor in (Visitor(site), Visitor(site, token_for(site, 7))):
        assert "nine" in await visitor.asks("What are the opening hours of the shop?")
        assert "9000" not in await visitor.asks("What is the salary band for engineers?")
    [finding, _] = [each async for each in run_checks(site.world.runtime) if each.subject == "widget site"]
    assert finding.text == "Documents that its visitors can read: 1."


async def test_visitors_have_no_personal_features_and_only_their_own_commands(start_site):
    site = await start_site(config=config(per_minute=99) | {"rules": [{"pattern": "wifi", "reply": "Guest-5G"}]})
    visitor = Visitor(site)
    assert "Guest-5G" in await visitor.asks("wifi")
    for command in ("/link", "/remind 10m tea", "/flow", "/skill", "/share 1 everyone"):
        assert "There is no command" in await visitor.asks(command)
    for request in (
        "remind me in 10 minutes to stretch",
        "spent 30 on lunch",
        "remember that I like tea",
        "hello",
        "what can you do?",
    ):
        reply = await visitor.asks(request)
        assert re.search("know|Hello!|Ask me", reply) and "remind" not in reply
    listed = await visitor.asks("/help")
    assert "/erase" in listed and "/remind" not in listed
    await visitor.asks("/erase")
    await visitor.says("/erase confirm")
    await site.world.advance(120)
    assert "wifi" not in str(await visitor.thread())


@pytest.mark.parametrize("granted", [[], ["list_rem*"]])
async def test_a_tool_runs_only_if_it_is_granted(start_site, granted):
    site = await start_site(model=True, config=config(tools=granted))
    model = site.world.model
    await site.world.add_document("hours.md", HOURS)
    model.will_call(("list_reminders", {}), ("use_tool", {"name": "ledger_query"}))
    model.will_say("Done.")
    await Visitor(site).asks("what is on my list?")
    assert ["may not use" in result for result in model.requests[1].tool_results] == [not granted, True]
    assert granted or model.requests[0].tool_names == ["search_knowledge", "read_more"]


async def test_tokens_and_secrets_each_open_one_chat(start_site):
    site = await start_site(config=config())
    ada, stranger = Visitor(site, token_for(site, "ada@example.com", name="Ada")), Visitor(site)
    for _ in range(2):
        await ada.says("/export", key="a" * 32)
    question, reply = await ada.thread()
    assert await Visitor(site, token_for(site, "ada@example.com")).thread() == [question, reply]
    assert await stranger.thread() == []
    status, export = await ada.call("GET", f"/messages/{reply['id']}/files/0")
    assert (status, "site:user-ada@example.com" in json.dumps(json.loads(export))) == (200, True)
    assert (await stranger.call("GET", f"/messages/{reply['id']}/files/0"))[0] == 404
    for bad in (
        token_for(site, "ada", secret="x" * 32),
        token_for(site, "ada", seconds=-1),
        token_for(site, ""),
        jwt.encode({"sub": "ada"}, SECRET, "HS256"),
        jwt.encode({"sub": "ada", "exp": 2**40}, None, "none"),
        await site.secret("owner"),
    ):
        assert await Visitor(site, bad).says("hi") == 401
    await site.world.configure(**config(anonymous=False))
    assert (await stranger.says("hi"), await ada.says("hi"), await ada.says("x" * 2001)) == (401, 204, 422)
    await site.world.configure(**config(enabled=False))
    assert await ada.says("hi") == 404


async def test_the_rate_limit_holds_for_a_visitor_and_for_an_address_that_makes_up_visitors(start_site):
    site = await start_site(config=config(per_minute=2))
    visitor = Visitor(site)
    assert [await visitor.says("hi") for _ in range(3)] == [204, 204, 429]
    assert [await Visitor(site).says("hi") for _ in range(9)] == [204] * 8 + [429]
    await site.world.advance(60)
    assert await visitor.says("hi") == 204


async def test_visitors_share_a_daily_cap_that_leaves_everyone_else_alone(start_site):
    site = await start_site(model=True, config=config(daily_tokens=4000) | {"people": {"owners": ["sim:bo"]}})
    world = site.world
    await world.add_document("hours.md", HOURS)
    world.model.default = "From the model. " * 200
    replies = [await Visitor(site).asks("What are the opening hours of the shop?") for _ in range(8)]
    assert "From the model" in replies[0]
    assert "nine" in replies[-1] and "From the model" not in replies[-1]
    assert "From the model" in await world.ada.asks("What are the opening hours of the shop?")
    assert sum("visitors of site" in text for text in world.bo.received) == 1
    await world.advance(days=1)
    assert "From the model" in await Visitor(site).asks("What are the opening hours of the shop?")


async def test_doctor_says_when_the_plugin_is_off(start_world):
    world = await start_world(config=config() | {"plugins": {"disabled": ["widget"]}})
    [finding] = [each async for each in run_checks(world.runtime) if each.subject.endswith(" site")]
    assert (finding.state, finding.text.startswith("The plugin widget is not running.")) == ("failed", True)


@pytest.mark.parametrize(
    ("written", "origin"),
    [
        ("HTTPS://Example.com:443/", "https://example.com"),
        ("http://例子.cn:8080", "http://xn--fsqu00a.cn:8080"),
        *(
            (bad, None)
            for bad in ("example.com", "*", "https://*.a.cn", "https://a.cn/shop", "https://a.cn; img-src *")
        ),
    ],
)
def test_an_origin_is_kept_as_a_browser_writes_it(written, origin):
    if origin:
        assert WidgetSettings(id="a", type="widget", origins=[written]).origins == (origin,)
    else:
        with pytest.raises(ValueError):
            WidgetSettings(id="a", type="widget", origins=[written])


@pytest.fixture
async def shop():
    """Somebody's website, which is one origin as `localhost` and another as `127.0.0.1`. It shows what is asked for."""

    async def page(request):
        head = '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        return web.Response(text=f"<!doctype html>{head}<h1>Shop</h1>{request.query['body']}", content_type="text/html")

    app = web.Application()
    app.router.add_get("/", page)
    await (runner := web.AppRunner(app, shutdown_timeout=0.01)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield runner.addresses[0][1]
    await runner.cleanup()


async def ask(chat, text):
    await chat.get_by_role("textbox").fill(text)
    await chat.get_by_role("textbox").press("Enter")


@pytest.mark.slow
async def test_a_visitor_on_an_allowed_site_asks_rates_and_returns_to_a_staff_answer(start_site, browser, shop):
    site = await start_site(config=config(origins=[f"http://localhost:{shop}"], title="Ask <us>") | STAFF)
    await site.world.add_document("hours.md", HOURS)
    address = f"http://localhost:{shop}/?body=<script src={site.url}/widget/site/embed.js async></script>"
    page = await browser.open(address)
    chat = page.frame_locator("iframe")
    await page.get_by_role("button", name="Ask <us>").click()
    await ask(chat, "What are the opening hours of the shop?")
    await expect(chat.get_by_role("log")).to_contain_text("opens at nine")
    await chat.get_by_role("button", name="Helpful", exact=True).click()
    await expect(chat.get_by_role("button", name="Helpful", exact=True)).to_be_disabled()
    await ask(chat, "Do you deliver <b>pianos</b> to Iceland?")
    await expect(chat.get_by_role("log")).to_contain_text("<b>pianos</b>")
    await site.world.until(lambda: any("pianos" in text for text in site.world.hana.received))
    await expect(chat.get_by_role("log")).to_contain_text("colleague")
    await page.goto("about:blank")
    await site.world.hana.asks("/answer 1 Yes, by ship.")
    await page.goto(address)
    await page.get_by_role("button", name="new reply").click()
    await expect(chat.get_by_role("log")).to_contain_text("Yes, by ship.")
    await chat.get_by_role("button", name="Close").click()
    await expect(page.locator("iframe")).to_be_hidden()
    await expect(page.get_by_role("button", name="Ask <us>", exact=True)).to_be_visible()


@pytest.mark.slow
async def test_a_site_that_is_not_allowed_gets_no_button_no_frame_and_no_answer(start_site, browser, shop):
    site = await start_site(config=config(origins=[f"http://localhost:{shop}"]))
    link = f"{site.url}/widget/site"
    body = f"<script src={link}/embed.js></script><iframe src={link}></iframe>"
    allowed = await browser.open(f"http://localhost:{shop}/?body={body}")
    await expect(allowed.frame_locator("body > iframe").get_by_role("textbox")).to_be_visible()
    page = await browser.open(f"http://127.0.0.1:{shop}/?body={body}")
    assert await page.locator("yizhan-widget").count() == 0
    assert not any([await frame.get_by_role("textbox").count() for frame in page.frames])
    assert any("frame-ancestors" in error for error in browser.errors)
    browser.errors.clear()
    visitor = Visitor(site)
    visitor.headers["Origin"] = f"http://127.0.0.1:{shop}"
    assert await visitor.says("hi") == 403


@pytest.mark.slow
async def test_on_a_phone_in_chinese_with_the_sites_token(start_site, browser, shop):
    site = await start_site(config=config(origins=[f"http://localhost:{shop}"], anonymous=False))
    token = token_for(site, "42", name="李雷")
    tag = f"<script src={site.url}/widget/site/embed.js data-lang=zh-CN data-token={token}></script>"
    page = await browser.open(f"http://localhost:{shop}/?body={tag}", **PHONE)
    chat = page.frame_locator("iframe")
    await page.get_by_role("button", name="在线咨询").tap()
    await chat.get_by_label("请输入问题").fill("你好")
    await chat.get_by_role("button", name="发送").tap()
    await expect(chat.get_by_role("log")).to_contain_text("可以直接向我提问")
    assert await page.locator("iframe").bounding_box() == {"x": 0, "y": 0, **PHONE["viewport"]}
    assert (await site.world.last_trace()).asker == "site:user-42"
    await page.evaluate("delete document.querySelector('script').dataset.token")
    await expect(chat.get_by_role("alert")).to_contain_text("请先登录")
    await expect(chat.get_by_role("log")).to_be_empty()


@pytest.mark.slow
async def test_an_owner_adds_one_in_the_console_tries_it_and_hands_out_its_link(site, browser):
    await site.world.add_document("hours.md", HOURS)
    page = await site.open(browser, "owner", "widget")
    await expect(page.get_by_text("Documents that visitors can read: 1")).to_be_visible()
    await page.get_by_role("button", name="Add a widget").click()
    await page.get_by_label("Sites that may show it").fill("example.com")
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator(".field-error")).to_contain_text("Write a site's address")
    await page.get_by_label("Sites that may show it").fill("https://example.com")
    await page.get_by_role("button", name="Save").click()
    await page.get_by_role("button", name="Edit").click()
    await page.get_by_label("Greeting").fill("Welcome to the shop.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await site.world.server.apply_config()  # As a real server's watcher does.
    await page.get_by_role("button", name="Try it").click()
    await ask(page.frame_locator("iframe"), "What are the opening hours of the shop?")
    await expect(page.frame_locator("iframe").get_by_role("log")).to_contain_text("opens at nine")
    guest = await browser.open(await page.get_by_label("Text to copy").last.input_value())
    await expect(guest.get_by_text("Welcome to the shop.")).to_be_visible()
    await ask(guest, "hello")
    await expect(guest.get_by_role("log")).to_contain_text("Hello!")
    await guest.reload()
    await expect(guest.get_by_role("log").locator(".message")).to_have_count(2)
