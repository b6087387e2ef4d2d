"""Messages, contacts and the organisation."""

from typing import Literal

from pydantic import Field

from yizhan.channels.markup.inert import escape_mentions
from yizhan.channels.signed_in.clis import Dws, LarkCli, WecomCli, beijing_text
from yizhan.plugin import ToolError
from yizhan.plugins.office.action import Action, Id, Period, Search, Text, Write, as_json

WECOM_BYTES = 2048


class SendMessage(Write):
    """Send a chat message as the signed-in person, to a chat or to a user that search_contact found."""

    kind: Literal["user", "chat"]
    to: Id = Field(description="A chat's id, or a user's: openDingTalkId, open_id or userid")
    text: Text

    async def dingtalk(self, dws: Dws) -> object:
        target = "open-dingtalk-id" if self.kind == "user" else "conversation-id"
        return await dws.call("chat message send", {target: self.to, "content": escape_mentions(self.text)})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("im +messages-send", {f"{self.kind}-id": self.to, "text": escape_mentions(self.text)})

    async def wecom(self, wecom: WecomCli) -> object:
        if len(self.text.encode(errors="replace")) > WECOM_BYTES:
            raise ToolError(f"WeCom takes {WECOM_BYTES} bytes a message, so this was not sent.", next_step="Split it.")
        return await wecom.call(
            "message send", {"chat_id": self.to, "msg_type": "text", "text": {"content": self.text}}
        )


class SendDing(Write):
    """Send an urgent DING alert to colleagues. An SMS or a call costs the organisation money."""

    users: list[Id] = Field(min_length=1, max_length=20, description="Each one's openDingTalkId")
    text: Text
    by: Literal["app", "sms", "call"] = "app"

    async def dingtalk(self, dws: Dws) -> object:
        flags = {"users": ",".join(self.users), "content": self.text, "type": self.by}
        return await dws.call("ding message send-personal", flags)


class GetUnread(Action):
    """List the chats that have unread messages."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("chat message list-unread-conversations", {"count": 50})


class GetConversationInfo(Action):
    """Get a group chat's name and details."""

    chat: Id

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("chat conversation-info", {"group": self.chat})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("im chats get", {"params": as_json(chat_id=self.chat)})


class ReadMessages(Period):
    """Read the messages of one chat. On DingTalk it gives the first 50 from `start`."""

    chat: Id

    async def dingtalk(self, dws: Dws) -> object:
        flags = {"group": self.chat, "time": beijing_text(self.start.timestamp()), "direction": "newer", "limit": "50"}
        return await dws.call("chat message list", flags)

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("im +chat-messages-list", {"chat-id": self.chat, **self.span})

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("chat messages list", {"chat_id": self.chat, **self.wecom_span})


class SearchMessages(Period):
    """Search the messages of all the signed-in person's chats by keyword."""

    query: Text

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("chat message search", {"query": self.query, **self.span})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("im +messages-search", {"query": self.query, **self.span})


class SearchContact(Search):
    """Find a colleague's contact details and user id by name."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("contact user search", {"query": self.query})

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("contact +search-user", {"query": self.query})

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("contact users search", {"keywords": [self.query]})


class SearchDepartment(Search):
    """Find a department of the organisation by name."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("contact dept search", {"query": self.query})


class GetMyProfile(Action):
    """Get the signed-in person's own name, user id and profile."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("contact user get-self")

    async def feishu(self, lark: LarkCli) -> object:
        return await lark.call("contact +get-user")

    async def wecom(self, wecom: WecomCli) -> object:
        return await wecom.call("identity whoami", {})


class ListOrgs(Action):
    """List the organisations that are signed in."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("profile list")


class GetCurrentOrg(Action):
    """Get the current organisation, in which the other office tools act."""

    async def dingtalk(self, dws: Dws) -> object:
        return await dws.call("auth status")


ACTIONS: tuple[type[Action], ...] = (
    *(SendMessage, SendDing, GetUnread, GetConversationInfo, ReadMessages, SearchMessages),
    *(SearchContact, SearchDepartment, GetMyProfile, ListOrgs, GetCurrentOrg),
)
