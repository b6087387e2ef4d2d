"""The built-in types of source."""

from yizhan.plugins.sources.types import confluence, dingtalk, feishu, folders, git, notion, website, yuque

BUILT_IN = (
    website.SOURCE,
    git.SOURCE,
    *folders.SOURCES,
    confluence.SOURCE,
    notion.SOURCE,
    yuque.SOURCE,
    feishu.SOURCE,
    dingtalk.SOURCE,
)
