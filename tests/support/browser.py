"""One real Chromium for the whole run. Each test gets fresh profiles in it, and fails on any script error."""

import os
import re
import subprocess
from contextlib import asynccontextmanager, contextmanager

from playwright.async_api import async_playwright, expect

from tests.support.programs import need_program

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-port=0"
)
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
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


VISIT_EVERY_TAB = """async () => {
  const main = document.querySelector("main"), seen = {};
  const links = (within) => [...document.querySelectorAll(`${within} a`)].map((link) => link.hash);
  const addresses = new Set(links(".sidebar nav"));
  for (const address of addresses) {
    await new Promise((shown) => {
      new MutationObserver(() => main.ariaBusy || shown()).observe(main, { attributeFilter: ["aria-busy"] });
      location.assign(address);
    });
    seen[address] = { title: document.title, text: main.innerText, fits: main.scrollWidth <= main.clientWidth };
    for (const tab of links(":is(.tabs, .setup-steps)")) addresses.add(tab);
  }
  return seen;
}"""
