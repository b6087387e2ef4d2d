"""DingTalk's `dws`."""

from pathlib import Path

from tests.support.workspace_clis.base import Failure, WorkspaceCli, beijing, command, iso, one_of, shown

MARKERS = {"image": "图片", "voice": "语音", "video": "视频"}


class Dws(WorkspaceCli):
    name, owner = "dws", "Downer"

    def direct_id(self, partner):
        return f"cid{partner}=="

    def flags_of(self, flags):
        if flags.pop("format", None) != "json":
            raise Failure("usage", "the output would be a table")
        flags.pop("yes", None)
        return flags

    def succeed(self, result):
        return 0, {"success": True, "result": result}, ""

    def fail(self, failure):
        if failure.kind == "not_enabled":
            hints = {"friendly_hint": "请联系组织主管理员开启。", "action_url": "https://example.com/settings"}
            return 1, "", {"error": {"code": 1, "message": "business error", **hints}}
        code = {"usage": 3, "signed_out": 2, "rate": 1, "refused": 4}[failure.kind]
        return code, "", {"error": {"code": code, "message": failure.message, "retryable": failure.kind == "rate"}}

    @command("contact user get-self")
    def get_self(self):
        return [{"orgEmployeeModel": {"userId": "1001", "orgUserName": self.owner_name}}]

    @command("contact user search", "query")
    def search_users(self, query):
        namesake = {"name": self.owner_name, "userId": "1002", "openDingTalkId": "Dnamesake"}
        owner = {"name": self.owner_name, "userId": "1001", "openDingTalkId": self.owner}
        return [namesake, owner] if query in self.owner_name else []

    @command("chat message list-all", "start end limit cursor")
    def list_all(self, start, end, limit, cursor):
        return self._grouped([s for s in self.between(beijing(start), beijing(end)) if not s.room.outside], cursor)

    @command("chat message list-mentions", "start end", "limit cursor")
    def list_mentions(self, start, end, limit=None, cursor="0"):
        return self._grouped([said for said in self.between(iso(start), iso(end)) if said.mentions_owner], cursor)

    @command("chat message list", "time direction", "group open-dingtalk-id limit")
    def list_one(self, time, direction, group=None, open_dingtalk_id=None, limit=None):
        one_of(group, open_dingtalk_id)
        room = self.known(group) if group else self.direct(open_dingtalk_id)
        rows, more, _ = self.paged(self.between(beijing(time), float("inf"), room), 0)
        return {"messages": [self._message(said) for said in rows], "hasMore": more}

    @command("chat message list-unread-conversations", "", "count exclude-muted")
    def list_unread(self, count=20, exclude_muted=False):
        return {"conversations": [self._chat(room) for room in self.rooms.values() if room.unread][: int(count)]}

    @command("chat message send", "content", "conversation-id open-dingtalk-id idempotency-key title")
    def send(self, content, conversation_id=None, open_dingtalk_id=None, idempotency_key=None, title=None):
        one_of(conversation_id, open_dingtalk_id)
        room = self.known(conversation_id) if conversation_id else self.direct(open_dingtalk_id)
        return {"openTaskId": f"task-{self.deliver(room, content, idempotency_key).id}"}

    @command("chat mark-read", "conversation-id message-id")
    def mark_read(self, conversation_id, message_id):
        room = self.known(conversation_id)
        ids = [said.id for said in self.said if said.room is room]
        if message_id not in ids:
            raise Failure("refused", "no such message")
        room.unread = room.unread and message_id != ids[-1]
        return True

    @command("chat message download-media", "type resource-id message-id open-conversation-id output")
    def download_media(self, type, resource_id, message_id, open_conversation_id, output):
        if (type, resource_id) != ("mediaId", f"@lQ{message_id}"):
            raise Failure("refused", "no such resource")
        _, name, data = self.media_of(message_id)
        (Path(output) / name).write_bytes(data)

    def _grouped(self, rows, cursor):
        rows, more, following = self.paged(rows, cursor)
        chats = {}
        for said in rows:
            chat = chats.setdefault(said.room.id, {**self._chat(said.room), "messages": []})
            chat["messages"].append(self._message(said))
        return {"hasMore": more, "nextCursor": following, "conversationMessagesList": list(chats.values())}

    def _chat(self, room):
        return {"openConversationId": room.id, "title": room.partner or "Ops", "singleChat": bool(room.partner)}

    def _message(self, said):
        content = f"@{self.owner_name}(Fang) {said.text}" if said.mentions_owner else said.text
        if said.media:
            content += f"[{MARKERS[said.media[0]]}消息](mediaId=@lQ{said.id})"
            content += " 注意：如需下载使用dws chat message download-media命令下载"
        return {
            "openMessageId": said.id,
            "openConversationId": said.room.id,
            "sender": said.author.title(),
            "senderOpenDingTalkId": said.author,
            "content": content,
            "createTime": None if said.garbled else shown(said.at),
        }
