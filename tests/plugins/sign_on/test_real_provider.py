"""In a browser, against oidc-provider-mock, which has an environment of its own as it needs an older Authlib."""

import time

import pytest
from playwright.async_api import expect

from tests.support.programs import need_program
from tests.support.servers import free_port, running

pytestmark = pytest.mark.slow


@pytest.fixture
async def issuer(tmp_path):
    program, port = need_program("oidc-provider-mock"), free_port()
    async with running([program, "--host", "127.0.0.1", "--port", str(port)], port, tmp_path / "provider.log"):
        yield f"http://127.0.0.1:{port}"


async def test_an_owner_sets_it_up_and_a_newcomer_reads_what_their_claim_allows(start_site, browser, issuer, clock):
    clock.move_to(time.time())
    site = await start_site(config={"people": {"groups": {"hr": []}}})
    await site.world.add_document("pay.md", "# Pay bands\nA senior engineer's pay band is 91000.", "hr")
    await site.http.put(f"{issuer}/users/hana", json={"preferred_username": "hana", "groups": ["hr"]})

    page = await site.open(browser, "owner", "sign-on")
    typed = {
        "Issuer": issuer,
        "Client ID": "yizhan",
        "Client secret": "secret-8841",
        "Name on the sign-in page": "Acme",
    }
    for label, value in typed.items():
        await page.get_by_label(label).fill(value)
    await page.get_by_role("button", name="Test", exact=True).click()
    await expect(page.get_by_text("No problem found")).to_be_visible()
    await page.get_by_role("button", name="Save", exact=True).click()
    await expect(page.get_by_role("button", name="Turn off")).to_be_visible()

    page = await browser.open(site.url)
    # The provider's own page asks for a style sheet from outside.
    await page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
    await page.get_by_role("link", name="Sign in with Acme").click()
    await page.locator("input[name=sub]").fill("hana")
    await page.keyboard.press("Enter")
    await page.locator("textarea").fill("senior engineer pay band")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("91000")).to_be_visible()
