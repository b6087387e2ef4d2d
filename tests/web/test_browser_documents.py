"""The Knowledge page in a real browser."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.slow

PRICES = "# Prices\n\nA desk costs ~~$80~~$95."


@pytest.mark.slow
async def test_the_console_shows_a_document_as_it_was_read(product, browser):
    server = await product.serve()
    page = await browser.open((await server.logs(r"(http://127.0.0.1:\d+/#/welcome/\S+)"))[1])
    await page.get_by_role("link", name="Knowledge").click()
    upload = {"name": "prices.md", "mimeType": "text/markdown", "buffer": PRICES.encode()}
    await page.locator(".knowledge-drop input").set_input_files(upload)

    await expect(page.locator(".knowledge-name")).to_contain_text("Left out: struck-out text: 1")
    await page.get_by_role("button", name="prices.md").click()
    await expect(page.get_by_role("dialog")).to_contain_text("struck-out text: 1 (Prices)")
    await expect(page.get_by_role("dialog")).to_contain_text("A desk costs $95.")
