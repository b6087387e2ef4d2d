"""A real browser, for pages that need scripts, clicks or forms."""

from yizhan.plugin import Context, Hooks, Phrase, Plugin, ordered


def setup(context: Context) -> Hooks:
    from yizhan.plugins.browser import service, tools

    browser = service.Browser(context)
    return Hooks(tools=[ordered(200, each) for each in tools.build(browser)], closers=[browser.close])


PLUGIN = Plugin(
    name="browser",
    about=Phrase("A real browser, for pages that need scripts, clicks or forms"),
    setup=setup,
    config={"browser": ".config:BrowserSettings"},
)
