"""The product works with any plugin left out. That no import reaches for it is import-linter's to check."""

import pytest

from tests.support.browser import every_address
from yizhan.approvals import service as approvals
from yizhan.plugin_system.discovery import installed_plugins

pytestmark = pytest.mark.slow

PLUGINS = installed_plugins()


@pytest.fixture
def start_without(start_site, monkeypatch):
    def start(*names):
        """As if their folders were deleted. Those that require them go too."""
        kept = {name: each for name, each in PLUGINS.items() if name not in names}
        for _ in PLUGINS:
            kept = {name: each for name, each in kept.items() if set(each.manifest.requires) <= set(kept)}
        monkeypatch.setattr("yizhan.testing.installed_plugins", lambda: kept)
        return start_site()

    return start


@pytest.mark.parametrize("names", [*([name] for name in PLUGINS), list(PLUGINS)], ids=[*PLUGINS, "all"])
async def test_it_starts_answers_and_serves_the_console(start_without, names):
    site = await start_without(*names)
    assert not site.world.space.failed
    assert not set(names) & set((await site.get("owner", "/api/session"))["plugins"])
    assert "/why" in await site.world.person("ada").asks("/help")
    assert await site.world.person("ada").asks("Where is the office?")
    for path in ("overview/health", "inbox", "tools", "quality/routing", "conversations/chat?chat=sim:ada"):
        await site.get("owner", f"/api/{path}")
    lines = (await site.get("owner", "/api/conversations/messages?chat=sim:ada"))["items"]
    assert "Where is the office?" in [line["text"] for line in lines]


async def test_without_handoffs_staff_read_no_chat_and_nobody_approves_what_cannot_be_done(start_without):
    site = await start_without("handoff")
    world, request = (
        site.world,
        approvals.ApprovalRequest("handoff", "earlier", "sim:ada", "sim:ada", lambda _: "Who pays?"),
    )
    await world.person("ada").asks("hello")
    waiting = await world.store.write(
        approvals.open_approval, world.space.settings(), request, approvals.ExpireApproval, world.clock.now()
    )

    assert (await site.call("staff", "GET", "/api/conversations/messages?chat=sim:ada"))[0] == 404
    decision = {"approve": True, "text": "We do."}
    status, body = await site.call("owner", "POST", f"/api/inbox/{waiting.id}/decision", json=decision)
    assert status >= 400 and "not running" in str(body)
    assert [item["state"] for item in (await site.get("owner", "/api/inbox"))["items"]] == ["pending"]


@pytest.mark.slow
async def test_every_page_and_tab_opens_with_no_plugin_at_all(start_without, browser):
    site = await start_without(*PLUGINS)
    page = await site.open(browser, "owner", "me")
    seen = set()
    async for address in every_address(page):
        assert await page.locator("main").inner_text() and not await page.locator(".failure").count(), address
        seen.add(address)
    assert {"#/inbox", "#/quality", "#/rehearsal", "#/setup/channel"} <= seen
