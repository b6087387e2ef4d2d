"""Groups, linked accounts and leavers from the company's directory: LDAP, Feishu, DingTalk, WeCom and Slack."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="directory",
    about=Phrase("Groups and leavers from LDAP, Feishu, DingTalk, WeCom and Slack"),
    setup=".hooks:setup",
    guards_access=True,
    config={"directory": ".config:DirectorySettings"},
    tables=".tables",
    routes=".routes:router",
    cli={"directory": ".cli:app"},
    pages=[
        Page(
            "directory",
            Phrase("Directory"),
            group="people",
            order=40,
        )
    ],
)
