"""The browser's tools. Looking and typing are free within the rule on what may go outside; sending is approved."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field
from yarl import URL

from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.db.tables import blobs
from yizhan.plugin import Call, Db, Effect, Tool, ToolError, Who, tool
from yizhan.plugins.browser.service import Browser
from yizhan.tools.tool import Outgoing, Result, sends_nothing

if TYPE_CHECKING:
    from yizhan.plugins.browser.session import Session

# Each step depends on the one before, so even those that only look are run in order and never repeated.
browser_tool = partial(
    tool, effect=Effect.WRITES, who=Who.TRUSTED, outside=True, listed=False, seconds=120, per_minute=60
)
GUIDE = (
    "Next, through use_tool: browser_click {ref}, browser_fill {fields: [{ref, value}], press_enter}, "
    "browser_submit {site, fields: [{ref, name, value}], button: {ref, name}}, browser_read {back}, "
    "browser_screenshot, browser_close."
)


class Entered(BaseModel):
    ref: str
    value: str


class Named(BaseModel):
    ref: str
    name: str


class NamedValue(Named):
    value: str


def _typed_text(_db: Db, _call: Call, values: Json) -> Outgoing:
    texts = [field.value for field in values["fields"] if field.value.lower() not in ("true", "false")]
    return Outgoing(texts, anywhere=True)


def build(browser: Browser) -> list[Tool]:
    return [*_looking(browser), *_acting(browser)]


def _looking(browser: Browser) -> list[Tool]:
    @browser_tool(sends=lambda _db, _call, values: Outgoing([values["url"]], anywhere=True, verbatim=True))
    async def browser_open(call: Call, url: str) -> Result:
        """Open a web page in a real browser (浏览器), to run its scripts, click, sign in or fill in a form.

        To only read a page, fetch_page is quicker."""
        address = _web_address(url)
        async with browser.session(call.turn, start=True) as session:
            session.chat = call.turn.chat.id
            await session.open(address)
            return await _shown(browser, call, session, GUIDE)

    @browser_tool(sends=sends_nothing)
    async def browser_read(call: Call, back: bool = False) -> Result:
        """Read the browser's page again, or go back to the page before."""
        async with browser.session(call.turn) as session:
            if back:
                await session.back()
            return await _shown(browser, call, session)

    @browser_tool(sends=sends_nothing)
    async def browser_screenshot(call: Call) -> Result:
        """Send a screenshot (网页截图) of the browser's page with your reply."""
        async with browser.session(call.turn) as session:
            ref = await call.job.commit(blobs.put, await session.page.screenshot(), call.turn.now)
        return Result("It will be sent with your reply.", files=(Attachment("image", ref, "screenshot.png"),))

    @browser_tool(sends=sends_nothing)
    async def browser_close(call: Call) -> Result:
        """Close the browser, which forgets its cookies and sign-ins."""
        await browser.end_session(call.turn.asker.identity)
        return Result("It is closed.", audience=EVERYONE)

    return [browser_open, browser_read, browser_screenshot, browser_close]


def _acting(browser: Browser) -> list[Tool]:
    @browser_tool(sends=sends_nothing)
    async def browser_click(call: Call, ref: str) -> Result:
        """Click a link, tab or button in the browser, by its ref, such as e12. It sends no form: see browser_submit."""
        async with browser.session(call.turn) as session:
            await session.click(ref)
            return await _shown(browser, call, session)

    @browser_tool(sends=_typed_text)
    async def browser_fill(
        call: Call, fields: Annotated[list[Entered], Field(min_length=1)], press_enter: bool = False
    ) -> Result:
        """Type into fields in the browser, such as a search box. A list takes an option's text, a checkbox "true"."""
        async with browser.session(call.turn) as session:
            for field in fields:
                await session.fill(field.ref, field.value)
            if press_enter:
                await session.press_enter(fields[-1].ref)
            return await _shown(browser, call, session)

    @browser_tool(effect=Effect.RISKY, sends=_typed_text)
    async def browser_submit(call: Call, site: str, fields: list[NamedValue], button: Named) -> Result:
        """Fill in a form (填写表单) in the browser and press the button that sends, buys, saves or deletes.

        A person approves it, so give the page's host as `site`, each name exactly as the page quotes it, and every
        field, even those that you filled before."""
        async with browser.session(call.turn) as session:
            await session.snapshot()
            _check_is_what_was_approved(session, site, fields, button)
            for field in fields:
                await session.fill(field.ref, field.value, approved=True)
            await session.click(button.ref, approved=True)
            return await _shown(browser, call, session)

    return [browser_click, browser_fill, browser_submit]


def _check_is_what_was_approved(session: "Session", site: str, fields: list[NamedValue], button: Named) -> None:
    remedy = "Nothing was sent. Call browser_read, and ask again."
    if (host := URL(session.page.url).host) != URL(_web_address(site)).host:
        raise ToolError(f"The page is on {host}, not on {site}.", next_step=remedy)
    for element in (*fields, button):
        if (name := session.name_of(element.ref)) != element.name:
            raise ToolError(f"{element.ref} is named {name!r}, not {element.name!r}.", next_step=remedy)
    if unlisted := session.typed.keys() - {field.name for field in fields}:
        raise ToolError(f"These were filled, but not listed for approval: {sorted(unlisted)}.", next_step=remedy)


async def _shown(browser: Browser, call: Call, session: "Session", *more: str) -> Result:
    text = "\n".join([*more, await session.snapshot()])
    private = session.is_personal or session.chat != call.turn.chat.id or browser.space.settings().tools.allow_private
    return Result(text, audience=None if private else EVERYONE)


def _web_address(given: str) -> str:
    try:
        url = URL(given.strip() if "://" in given else f"https://{given.strip()}")
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolError("That is not a web address.", next_step="Give one that begins with http:// or https://.")
    return str(url)
