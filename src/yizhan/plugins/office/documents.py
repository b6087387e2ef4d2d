"""Documents, the wiki and uploads."""

from pathlib import PurePosixPath

from pydantic import Field

from yizhan.channels.signed_in.clis import Dws, LarkCli, WecomCli
from yizhan.plugins.office.action import Action, Id, Search, Text, Write


class SearchDoc(Search):
    """Search online documents in the office drive."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("drive search", {"query": self.query})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("docs +search", {"query": self.query})

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("doc search", {"keywords": [self.query], "limit": 10})


class GetDocContent(Action):
    """Read an online document or wiki page, by its id."""

    document: Id

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("doc read", {"node": self.document})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("docs +fetch", {"doc": self.document, "doc-format": "markdown"})

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("doc contents get", {}, {"docid": self.document})


class WikiSpaceList(Action):
    """List the wiki spaces."""

    cursor: Id | None = None

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("wiki space list", {"cursor": self.cursor})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("wiki +space-list", {"page-token": self.cursor})


class WikiSpaceSearch(Search):
    """Find a wiki space by name."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("wiki space search", {"query": self.query})


class WikiNodeList(Action):
    """List the pages and folders at the top of a wiki space, or under one of its nodes."""

    space: Id
    parent: Id | None = None
    cursor: Id | None = None

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("wiki node list", {"workspace": self.space, "folder": self.parent, "cursor": self.cursor})

    async def feishu(self, lark: LarkCli) -> object:
        flags = {"space-id": self.space, "parent-node-token": self.parent, "page-token": self.cursor}
        return await lark.call("wiki +node-list", flags)


class WikiNodeSearch(Search):
    """Search the pages of one wiki space."""

    space: Id

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("wiki node search", {"workspace": self.space, "query": self.query})


class UploadImage(Write):
    """Upload an image, or another file, from the workspace to the signed-in person's drive."""

    path: Text = Field(description="In the workspace")

    @property
    def name(self) -> str:
        """That of its copy in `folder`."""
        return PurePosixPath(self.path).name

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("drive upload", {"file": f"./{self.name}"}, folder=self.folder)

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("drive +upload", {"file": f"./{self.name}"}, folder=self.folder)


ACTIONS: tuple[type[Action], ...] = (
    *(SearchDoc, GetDocContent, UploadImage),
    *(WikiSpaceList, WikiSpaceSearch, WikiNodeList, WikiNodeSearch),
)
