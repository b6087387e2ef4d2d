"""The three makers' programs, as platforms."""

import re

from tests.support.channels.contract import Platform, Sent, until
from tests.support.workspace_clis.dws import Dws
from tests.support.workspace_clis.lark import LarkCli
from tests.support.workspace_clis.wecom import WecomCli

LACKS = frozenset({"acknowledgement", "link", "silence", "token", "media_out", "callbacks", "replay"})


class SignedInPlatform(Platform):
    lacks = LACKS
    program: type
    send_commands: tuple[str, ...]
    live = r"<at\b|<@"

    def __init__(self, around):
        self.cli = self.program(around.clock)
        super().__init__(around)
        self.cli.failures = dict.fromkeys(self.send_commands, _Refusals(self))
        self.wrong_credentials = {"program": str(around.folder / "absent")}
        deliver = self.cli.deliver

        def noting(room, text, key=None):
            known = len(self.cli.said)
            said = deliver(room, text, key)
            self.violations += re.findall(self.live, text)
            self.sent += [Sent(room.partner or room.id, text)] * (len(self.cli.said) - known)
            return said

        self.cli.deliver = noting

    async def start(self):
        await self.cli.start(self.around.folder)
        return {"type": self.name, "program": str(self.cli.path), "poll_interval": 0.03}

    async def say(self, text, *, group=False, mention=False):
        room = self.cli.group(self.group) if group else self.cli.direct(self.user)
        self.cli.say(room, self.user, text, mentions_owner=mention)

    async def say_unknown(self):
        self.cli.say(self.cli.direct(self.user), self.user)

    async def say_file(self, kind, data):
        self.cli.say(self.cli.direct(self.user), self.user, media=(kind, "report.png", data))

    async def redeliver(self):
        """Every poll lists the latest message again, since polls overlap."""
        calls = len(self.cli.calls)
        await until(lambda: len(self.cli.calls) > calls + 2)

    async def stop(self):
        await self.cli.stop()
        self.violations += self.cli.misuses
        await super().stop()


class _Refusals:
    """Shows the contract's refusals to the program as its own queue of failures."""

    def __init__(self, platform):
        self.platform = platform

    def pop(self, _):
        return {"rate": "rate", "error": "refused"}.get(self.platform.next_refusal())


class DingTalkUser(SignedInPlatform):
    name, program, send_commands = "dingtalk-user", Dws, ("chat message send",)
    user, group = "Dli", "cidOps=="
    media_in = ("image", "voice")


class FeishuUser(SignedInPlatform):
    name, program, send_commands = "feishu-user", LarkCli, ("im +messages-send", "im +messages-reply")
    user, group = "ou_li", "oc_ops"
    media_in = ("image", "file")


class WeComUser(SignedInPlatform):
    name, program, send_commands = "wecom-user", WecomCli, ("message send",)
    user, group = "woLi", "wrOps"
    media_in = ("image", "file")
    live = r"(?!)"  # its plain text has no markup

    async def start(self):
        return {**await super().start(), "contacts": [{"id": self.user}]}


STAND_INS = [DingTalkUser, FeishuUser, WeComUser]
