"""WeCom's `wecom-cli`, version 1. A command's flags are the fields of its `--json` body."""

import json
from pathlib import Path

from tests.support.workspace_clis.base import Failure, WorkspaceCli, beijing, command, shown

WEEK = 7 * 86400


class WecomCli(WorkspaceCli):
    name, owner = "wecom-cli", "woOwner"

    def direct_id(self, partner):
        return partner

    def flags_of(self, flags):
        return {**json.loads(flags.pop("json", "{}")), **flags}

    def succeed(self, result):
        return 0, result, ""

    def fail(self, failure):
        if failure.kind == "usage":
            return 2, {"error": {"type": "usage", "code": 2, "message": failure.message}}, ""
        if failure.kind == "no_sign_in":
            return 1, {"error": {"type": "AuthError", "code": 893201, "message": "not authorized"}}, ""
        code = {"signed_out": 850003, "rate": 45009, "refused": 853006}[failure.kind]
        return 1, {"errcode": code, "errmsg": failure.message}, ""

    @command("identity whoami")
    def whoami(self):
        robot = "当前机器人身份：\n  名字： 小驿\n  ID： aibRobot\n"
        return {
            "extra_identity_context": f"{robot}授权真人用户身份：\n  名字： {self.owner_name}\n  ID： {self.owner}\n"
        }

    @command("chat groups list", "begin_time end_time", "cursor")
    def list_groups(self, begin_time, end_time, cursor=None):
        active = dict.fromkeys(said.room.id for said in self._window(begin_time, end_time) if not said.room.partner)
        rows, more, following = self.paged(list(active), cursor)
        chats = [{"chat_id": room, "chat_name": "Ops"} for room in rows]
        return {"chats": chats, "has_more": more, "next_cursor": following}

    @command("chat messages list", "chat_id begin_time end_time", "cursor")
    def list_messages(self, chat_id, begin_time, end_time, cursor=None):
        room = self.rooms.get(chat_id) or self.direct(chat_id)
        rows, more, following = self.paged(self._window(begin_time, end_time, room)[::-1], cursor)
        return {"messages": [self._message(said) for said in rows[::-1]], "has_more": more, "next_cursor": following}

    @command("message send", "chat_id msg_type text")
    def send(self, chat_id, msg_type, text):
        if msg_type != "text" or len(text["content"].encode()) > 2048:
            raise Failure("usage", "only text, of 2048 bytes at most")
        self.deliver(self.rooms.get(chat_id) or self.direct(chat_id), text["content"])
        return {"success": True}

    @command("message files get", "media_id output-dir")
    def get_file(self, media_id, output_dir):
        kind, name, data = self.media_of(media_id.removeprefix("media-"))
        item = {"media_type": kind, "file_name": name}
        if data.isascii():
            return {"media_item": {**item, "content": data.decode()}}
        (Path(output_dir) / name).write_bytes(data)
        return {"media_item": {**item, "file_path": str(Path(output_dir) / name)}}

    def _window(self, begin_time, end_time, room=None):
        begin, end = beijing(begin_time), beijing(end_time)
        if end <= begin:
            raise Failure("usage", "the end must be later than the beginning")
        return [] if begin < self.clock.now() - WEEK else self.between(begin, end, room)

    def _message(self, said):
        sent = None if said.garbled else shown(said.at)
        message = {"userid": said.author, "user_name": said.author.title(), "send_time": sent}
        if said.media:
            kind, name, _ = said.media
            media = {"media_id": f"media-{said.id}", **({"file_name": name} if kind == "file" else {})}
            return {**message, "msg_type": kind, kind: media}
        text = f"@{self.owner_name}\u2005{said.text}" if said.mentions_owner else said.text
        return {**message, "msg_type": "text", "text": {"content": text}}
