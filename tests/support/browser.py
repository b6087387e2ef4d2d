"""One real Chromium for the whole run. Each test gets fresh profiles in it, and fails on any script error."""

import os
import re
import subprocess
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from playwright.async_api import async_playwright, expect

from tests.support.programs import need_program

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-port=0"
)
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
PATIENCE = 30_000
REFUSALS = re.compile(r"Failed to load resource: .*(status of 4\d\d|net::)|WebSocket connection to")
"""What the browser itself logs of a refusal or an outage, which pages handle."""


@contextmanager
def chromium(profile):
    """Yields its debugging address."""
    program = need_program("chromium", "chromium-browser", "google-chrome")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [program, *FLAGS.split(), *as_root, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = next(filter(None, (re.search(r"listening on (ws://\S+)", line) for line in process.stderr)))
            # Nobody reads any further, and a full pipe would stall it.
            process.stderr.close()
            yield found[1]
        finally:
            process.terminate()


class Browser:
    def __init__(self, connection):
        self._connection = connection
        self.errors = []

    async def open(self, url, *, cookies=(), **options):
        """A page in a profile of its own. `options` are Playwright's, such as `locale`, `color_scheme` or **PHONE."""
        defaults = {"locale": "en-GB", "viewport": {"width": 1280, "height": 800}}
        context = await self._connection.new_context(**defaults | options)
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda thrown: self.errors.append(thrown.error.stack or thrown.error.message))
        context.on("console", self._note)
        await context.add_cookies(list(cookies))
        page = await context.new_page()
        await page.goto(url)
        return page

    def _note(self, message):
        if message.type == "error" and not REFUSALS.search(message.text):
            self.errors.append(message.text)


@asynccontextmanager
async def browser_at(address):
    expect.set_options(timeout=PATIENCE)
    async with async_playwright() as playwright:
        connection = await playwright.chromium.connect_over_cdp(address)
        browser = Browser(connection)
        yield browser
        await connection.close()
    assert not browser.errors, "\n".join(browser.errors)


async def settled(page):
    """Waits until the console has drawn its page, and nothing in it is loading."""
    await page.evaluate(_SETTLE)


async def go(page, address):
    """Moves an open console to an address such as `#/me`."""
    await page.evaluate(_GO, address)
    await settled(page)


async def every_address(page, names=None):
    """Opens each page that the product lists, and each tab found on one, and yields its address."""
    listed = await page.evaluate("fetch('/api/session').then((response) => response.json())")
    addresses = [f"#/{name}" for name in names or [each["name"] for each in listed["pages"]]]
    for address in addresses:
        await go(page, address)
        yield address
        addresses += [tab for tab in await page.evaluate(_TABS) if tab not in addresses]


async def axe_findings(page):
    """What axe-core rates serious or critical on the page as it is now."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(f"() => {{ {AXE.read_text()} }}")
    return await page.evaluate(_RUN_AXE)


async def scrolls_sideways(page):
    return await page.evaluate(
        "[...document.querySelectorAll('html, main, dialog')].some((box) => box.scrollWidth > box.clientWidth)"
    )


_TABS = "[...new Set([...document.querySelectorAll('main :is(.tabs, .setup-steps) a')].map((link) => link.hash))]"
_GO = """(address) => location.hash === address || new Promise((moved) => {
  addEventListener("hashchange", () => moved(), { once: true });
  location.assign(address);
})"""
_SETTLE = f"""async () => {{
  const deadline = Date.now() + {PATIENCE};
  for (let calm = 0; calm < 3; ) {{
    await new Promise((resolve) => setTimeout(resolve, 20));
    calm = document.querySelector("main") && !document.querySelector("[aria-busy=true]") ? calm + 1 : 0;
    if (Date.now() > deadline) throw new Error(`${{location.hash}} is still loading.`);
  }}
}}"""
_RUN_AXE = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}"""
