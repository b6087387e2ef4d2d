"""Feishu's `lark-cli`."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tests.support.workspace_clis.base import Failure, WorkspaceCli, command, iso, one_of

TYPES = {"image": "image", "file": "file", "voice": "audio", "video": "media"}


class LarkCli(WorkspaceCli):
    name, owner = "lark-cli", "ou_owner"
    ids_only = False
    """A search falls back to this when it cannot fetch the messages that it found."""

    withheld = ()
    """Scopes that the sign-in did not grant."""

    def direct_id(self, partner):
        return f"oc_{partner}"

    def flags_of(self, flags):
        if self.call.words != "auth check" and flags.pop("as", None) != "user":
            raise Failure("usage", "this would run as the bot")
        return flags

    def succeed(self, result):
        if self.call.words == "auth check":
            return int(not result["ok"]), result, ""
        return 0, {"ok": True, "identity": "user", "data": result}, "warning: a newer version is available\n"

    def fail(self, failure):
        kinds = {"usage": (2, 0), "signed_out": (3, 99991668), "rate": (1, 230020), "refused": (1, 230001)}
        if failure.kind == "scope":
            hint = f'run `lark-cli auth login --scope "{failure.message}"`'
            return 3, "", {"ok": False, "error": {"type": "authorization", "message": "missing scope", "hint": hint}}
        exit_code, code = kinds[failure.kind]
        return exit_code, "", {"ok": False, "error": {"type": failure.kind, "code": code, "message": failure.message}}

    @command("auth check", "scope")
    def check_scopes(self, scope):
        missing = [each for each in scope.split() if each in self.withheld]
        return {"ok": not missing, "missing": missing or None}

    @command("contact +get-user")
    def get_user(self):
        return {"user": {"open_id": self.owner, "name": self.owner_name}}

    @command("im +messages-search", "start end", "page-size page-token")
    def search(self, start, end, page_size=20, page_token=None):
        page = self._page(self.between(iso(start), iso(end)), page_token, self._found)
        if self.ids_only:
            page["message_ids"] = [message["message_id"] for message in page.pop("messages")]
        return page

    @command("im +chat-messages-list", "start", "end chat-id user-id page-size page-token")
    def list_one(self, start, end=None, chat_id=None, user_id=None, page_size=50, page_token=None):
        rows = self.between(iso(start), iso(end) if end else float("inf"), self._room(chat_id, user_id))
        return self._page(rows, page_token, self._message)

    @command("im +messages-send", "text", "chat-id user-id idempotency-key")
    def send(self, text, chat_id=None, user_id=None, idempotency_key=None):
        if "im:message.send_as_user" in self.withheld:
            raise Failure("scope", "im:message.send_as_user")
        said = self.deliver(self._room(chat_id, user_id), text, idempotency_key)
        return {"message_id": said.id, "chat_id": said.room.id}

    @command("im +messages-reply", "message-id text", "idempotency-key")
    def reply(self, message_id, text, idempotency_key=None):
        asked = next((said for said in self.said if said.id == message_id), None)
        if asked is None:
            raise Failure("refused", "no such message")
        return self.send(text, asked.room.id, None, idempotency_key)

    @command("im +messages-resources-download", "message-id file-key type", "output")
    def download(self, message_id, file_key, type, output="file"):
        kind, _, data = self.media_of(message_id)
        if (type, file_key) != (("image", "img_v3_a-1") if kind == "image" else ("file", "file_v3_a-1")):
            raise Failure("refused", "the resource does not match the message")
        (self.call.folder / output).write_bytes(data)
        return {"saved_path": str(self.call.folder / output), "size_bytes": len(data)}

    def _room(self, chat_id, user_id):
        one_of(chat_id, user_id)
        return self.known(chat_id) if chat_id else self.direct(user_id)

    def _page(self, rows, token, describe):
        rows, more, following = self.paged(rows[::-1], token)
        return {"total": len(rows), "has_more": more, "page_token": following, "messages": list(map(describe, rows))}

    def _found(self, said):
        message = {**self._message(said), "chat_id": said.room.id}
        if said.room.outside:
            return message
        if said.room.partner:
            return {**message, "chat_type": "p2p", "chat_partner": {"open_id": said.room.partner}}
        return {**message, "chat_type": "group", "chat_name": "Ops"}

    def _message(self, said):
        local = ZoneInfo(self.call.zone or "Asia/Tokyo")
        message = {
            "message_id": said.id,
            "msg_type": "text",
            "content": said.text,
            "sender": {"id": said.author, "sender_type": "user", "name": said.author.title()},
            "create_time": None if said.garbled else f"{datetime.fromtimestamp(said.at, local):%Y-%m-%d %H:%M}",
            "deleted": said.recalled,
            "updated": said.edited,
        }
        if said.mentions_owner:
            message["content"] = f"@{self.owner_name} {said.text}"
            message["mentions"] = [{"key": "@_user_1", "id": self.owner, "name": self.owner_name}]
        if said.media:
            kind, name, _ = said.media
            marker = "[Image: img_v3_a-1]" if kind == "image" else f'<file key="file_v3_a-1" name="{name}"/>'
            message |= {"msg_type": TYPES[kind], "content": marker}
        return message
