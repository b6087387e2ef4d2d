"""As much of an IMAP server as a reader needs (RFC 3501 and 2177), and aiosmtpd for what is sent."""

import asyncio
import imaplib
import itertools
import re
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import ClassVar

from aiosmtpd.smtp import SMTP, AuthResult

from tests.support.channels.contract import Platform, Sent

BOT, PASSWORD, SERVER = "bot@example.com", "app-password", "mx.example.com"
FILES = {"image": "image/png", "voice": "audio/ogg", "video": "video/mp4", "file": "application/pdf"}
_ids = itertools.count(1)


def passed(sender, server=SERVER):
    return f"{server}; dmarc=pass (p=reject) header.from={sender.partition('@')[2]}"


def mail(text, sender="li@example.com", **headers):
    """Authenticated, unless a header says otherwise. None leaves a header out."""
    given = {"Authentication-Results": passed(sender), "From": sender, "To": BOT, "Subject": "Question"}
    given |= {"Message-ID": f"<{next(_ids)}@example.com>"} | {k.replace("_", "-"): v for k, v in headers.items()}
    message = EmailMessage(policy.SMTP.clone(max_line_length=998))
    for name, value in given.items():
        if value is not None:
            message[name] = value
    message.set_content(text)
    return message


class SmtpKeeper:
    """Takes mail only from the bot, once it has signed in."""

    def __init__(self, refusal=lambda: None):
        self.mails, self._refusal = [], refusal

    async def start(self, **options):
        def check(_server, _session, _envelope, _mechanism, given):
            return AuthResult(success=tuple(given) == (BOT.encode(), PASSWORD.encode()), handled=False)

        def protocol():
            signing_in = {"authenticator": check, "auth_require_tls": False}
            return SMTP(self, hostname="localhost", **signing_in, **options)

        self.server = await asyncio.get_running_loop().create_server(protocol, "127.0.0.1", 0)
        return self.server.sockets[0].getsockname()[1]

    async def handle_DATA(self, _server, session, envelope):  # noqa: N802 (the library's name)
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        if refusal := self._refusal():
            return {"rate": "451 4.7.1 Slow down", "error": "550 5.7.1 Rejected"}[refusal]
        [to] = envelope.rcpt_tos
        self.mails.append((to, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


class MailServer(Platform):
    name = "email"
    lacks = frozenset({"groups", "token", "callbacks", "acknowledgement"})
    quick: ClassVar = {
        "yizhan.channels.email.channel.SHORTEST_WAIT": 0.1,
        "yizhan.channels.email.channel.LONGEST_WAIT": 0.1,
        "yizhan.channels.email.mailbox.ANSWER_SECONDS": 0.6,
    }
    wrong_credentials: ClassVar = {"password": "revoked"}
    media_in = tuple(FILES)
    user, group = "li@example.com", ""
    capabilities = "IMAP4rev1 IDLE ID"

    def __init__(self, around):
        super().__init__(around)
        self.smtp = SmtpKeeper(self.next_refusal)
        self.validity, self.folder = 7, []
        """A mail's UID is its place, from 1."""
        self._open, self._idle, self._muted = set(), set(), set()

    @property
    def links(self):
        return len(self._open)

    async def start(self):
        self._imap = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        imap, smtp = self._imap.sockets[0].getsockname()[1], await self.smtp.start()
        servers = {"imap": f"imap://127.0.0.1:{imap}", "smtp": f"smtp://127.0.0.1:{smtp}"}
        return {"type": "email", "address": BOT, "password": PASSWORD, "authserv_id": SERVER} | servers

    async def stop(self):
        self._imap.close()
        self.smtp.server.close()
        await super().stop()

    async def deliver(self, message):
        self.folder.append((message if isinstance(message, bytes) else message.as_bytes(), self.around.clock.now()))
        for link in self._idle - self._muted:
            link.write(b"* %d EXISTS\r\n" % len(self.folder))

    async def say(self, text, *, group=False, mention=False):
        await self.deliver(mail(text))

    async def say_file(self, kind, data):
        message = mail("See this")
        message.add_attachment(data, *FILES[kind].split("/"), filename="文件.bin")
        await self.deliver(message)

    async def say_unknown(self):
        message = mail("MIAGCSqGSIb3DQEHA6CAMIACAQAx")
        message.set_type("application/pkcs7-mime")
        await self.deliver(message)

    async def redeliver(self):
        await self.deliver(self.folder[-1][0])

    async def settle(self):
        for to, message in self.smtp.mails[len(self.sent) :]:
            file = next((part.get_payload(decode=True) for part in message.iter_attachments()), None)
            self.sent.append(Sent(to, "" if file else message.get_body("plain").get_content(), file))
            if not message["Auto-Submitted"] or message["To"] != to or message.defects:
                self.violations.append(f"headers: {message.items()}")
            if page := message.get_body("html"):
                self.violations += re.findall(
                    r'<(?:img|script|at|think)\b|<a href="(?!http|mailto)', page.get_content()
                )

    async def drop_link(self):
        for link in self._open:
            link.transport.abort()

    async def go_silent(self):
        self._muted |= self._open

    async def _serve(self, reader, link):
        link.write(b"* OK ready\r\n")
        state = {"told": len(self.folder)}
        with suppress(ConnectionError):
            while line := await reader.readline():
                if link not in self._muted:
                    link.write(self._answer(line.decode().strip(), link, state))
        self._open.discard(link)
        self._idle.discard(link)
        link.close()

    def _answer(self, line, link, state):
        if line == "DONE":
            self._idle.discard(link)
            return f"{state['tag']} OK done\r\n".encode()
        tag, command, *rest = line.replace("UID ", "", 1).split(" ", 2)
        given, data = "".join(rest), b""
        if command == "IDLE" and "IDLE" in self.capabilities:
            self._idle.add(link)
            state["tag"] = tag
            return b"+ idling\r\n" + (b"* %d EXISTS\r\n" % len(self.folder)) * (state["told"] < len(self.folder))
        if command == "CAPABILITY":
            data = f"* CAPABILITY {self.capabilities}\r\n".encode()
        elif command == "LOGIN":
            if given.replace('"', "") != f"{BOT} {PASSWORD}":
                return f"{tag} NO [AUTHENTICATIONFAILED] Authentication failed.\r\n".encode()
        elif command == "ID":
            state["named"], data = True, b"* ID NIL\r\n"
        elif command == "EXAMINE":
            if "named" not in state or given != '"INBOX"':
                return f"{tag} NO Unsafe login, or no such folder\r\n".encode()
            self._open.add(link)
            self.links_opened += 1
            data = b"* %d EXISTS\r\n* OK [UIDVALIDITY %d] ok\r\n" % (len(self.folder), self.validity)
        elif command == "SEARCH":
            state["told"], data = len(self.folder), self._search(given)
        elif command == "FETCH":
            data = self._fetch(given)
        elif command != "NOOP":
            self.violations.append(line)
        return data + f"{tag} OK done\r\n".encode()

    def _search(self, given):
        last = len(self.folder)
        first = 1 if given.startswith("SINCE") else int(re.sub(r"\D", "", given) or last)
        return " ".join(["* SEARCH", *map(str, range(max(1, min(first, last)), last + 1))]).encode() + b"\r\n"

    def _fetch(self, given):
        uid = int(given.split()[0])
        data, at = self.folder[uid - 1]
        if "RFC822.SIZE" in given:
            item = f"RFC822.SIZE {len(data)} INTERNALDATE {imaplib.Time2Internaldate(at)}".encode()
        elif "BODY.PEEK[HEADER]" in given:
            head = data.partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
            item = b"BODY[HEADER] {%d}\r\n%s" % (len(head), head)
        else:
            self.violations += [] if "BODY.PEEK[]" in given else [given]
            item = b"BODY[] {%d}\r\n%s" % (len(data), data)
        return b"* %d FETCH (UID %d %s)\r\n" % (uid, uid, item)


STAND_INS = [MailServer]
