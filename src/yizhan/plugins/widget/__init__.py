"""A chat for a website's visitors. Its `channel.py` is the channel type `widget`."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="widget",
    about=Phrase("A chat for your website's visitors"),
    setup=".hooks:setup",
    routes=".routes:router",
    pages=[
        Page(
            "widget",
            title=Phrase("Website"),
            group="settings",
            order=20,
        )
    ],
)
