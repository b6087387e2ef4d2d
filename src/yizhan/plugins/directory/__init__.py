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
            group="know",
            order=25,
            icon="M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
        )
    ],
)
