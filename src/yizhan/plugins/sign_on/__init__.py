"""Single sign-on (SSO) to the console: OpenID Connect, Feishu, DingTalk and WeCom."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="sign_on",
    about=Phrase("Single sign-on: OpenID Connect, Feishu, DingTalk and WeCom"),
    setup=".hooks:setup",
    tables=".tables",
    routes=".routes:router",
    pages=[
        Page(
            "sign-on",
            Phrase("Single sign-on"),
            group="system",
            order=25,
            icon="M14 4h5v16h-5M4 12h10M10 8l4 4-4 4",
        )
    ],
)
