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
            group="people",
            order=50,
        )
    ],
)
