"""Writes a reply as a mail, and hands it to the SMTP server."""

import asyncio
import mimetypes
import textwrap
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate

import aiosmtplib

from yizhan.channels.email.mailbox import ANSWER_SECONDS, WRONG_PASSWORD
from yizhan.channels.email.settings import ADDRESS, EmailSettings, Server
from yizhan.channels.markup import render, render_html
from yizhan.channels.wire import NoAnswer
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.errors import describe
from yizhan.core.events import UNVERIFIED, Reply
from yizhan.core.language import Phrase

LONGEST_SUBJECT = 60


async def deliver(reply: Reply, settings: EmailSettings, now: float) -> str:
    """It goes to the chat's own address. A `Reply-To` is whatever the sender liked, and is never used."""
    to = reply.chat.removesuffix(UNVERIFIED)
    if not ADDRESS.fullmatch(to):
        raise Undeliverable("{to!r} is not a mail address.", to=to)
    key = f"<{reply.key}@{settings.address.partition('@')[2]}>"
    data = await asyncio.to_thread(_compose, reply, settings, to, key, now)
    async with connect(settings) as smtp:
        try:
            await smtp.sendmail(settings.address, [to], data, mail_options=[] if to.isascii() else ["SMTPUTF8"])
        except aiosmtplib.SMTPRecipientsRefused as error:
            raise _refusal(error.recipients[0]) from None
        except aiosmtplib.SMTPResponseException as error:
            raise _refusal(error) from None
        except aiosmtplib.SMTPNotSupported as error:
            raise Undeliverable("The SMTP server cannot send to {to}: {reason:phrase}", to=to, reason=error) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise NoAnswer("The SMTP server did not answer ({reason:phrase}).", reason=describe(error)) from None
    return key


@asynccontextmanager
async def connect(settings: EmailSettings) -> AsyncIterator[aiosmtplib.SMTP]:
    server = Server.at(settings.smtp)
    smtp = aiosmtplib.SMTP(
        hostname=server.host, port=server.port, use_tls=server.tls, start_tls=server.starttls, timeout=ANSWER_SECONDS
    )
    try:
        try:
            await smtp.connect()
            await smtp.ehlo()
            if smtp.supports_extension("auth"):
                await smtp.login(settings.login, settings.password.get_secret_value())
        except aiosmtplib.SMTPAuthenticationError as error:
            raise SendLater(
                "The SMTP server {server} refused the sign-in: {message} {wrong_password:phrase}",
                server=server,
                message=error.message,
                wrong_password=WRONG_PASSWORD,
            ) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            what = Phrase(
                "The link to the SMTP server {server} failed ({reason:phrase}).", server=server, reason=describe(error)
            )
            raise SendLater("{what:phrase} Check `smtp` and the network.", what=what) from None
        yield smtp
        with suppress(aiosmtplib.SMTPException, OSError):
            await smtp.quit(timeout=2)
    finally:
        smtp.close()


def _refusal(error: aiosmtplib.SMTPResponseException) -> Exception:
    what = Phrase("The SMTP server refused: {code} {message}", code=error.code, message=error.message)
    return Undeliverable(what) if error.code >= 500 else SendLater(what)


def _compose(reply: Reply, settings: EmailSettings, to: str, key: str, now: float) -> bytes:
    mail = EmailMessage(SMTP.clone(cte_type="7bit", utf8=not to.isascii(), refold_source="none"))
    text = reply.file.name if reply.file else render(reply.text, "plain")
    thread = reply.route if reply.reply_to else {}
    mail["From"] = Address(_one_line(settings.name), addr_spec=settings.address)
    mail["Subject"] = _one_line(thread.get("subject") or _subject_for(text))
    mail["Date"] = formatdate(now, usegmt=True)
    # As they are: folding would encode a long id, and mail programs would no longer find the thread.
    for name, value in (("To", to), ("Message-ID", key), *_threading(thread.get("references", "").split())):
        mail.set_raw(name, value)
    mail["Auto-Submitted"] = "auto-replied" if reply.reply_to else "auto-generated"
    mail["X-Auto-Response-Suppress"] = "All"
    mail.set_content(text.encode(errors="replace").decode())
    if reply.file:
        kind, _, subtype = (mimetypes.guess_type(reply.file.name)[0] or "application/octet-stream").partition("/")
        if kind in ("message", "multipart"):
            kind, subtype = "application", "octet-stream"
        mail.add_attachment(reply.file.data, maintype=kind, subtype=subtype, filename=_one_line(reply.file.name))
    else:
        mail.add_alternative(render_html(reply.text).encode(errors="replace").decode(), subtype="html")
    return mail.as_bytes()


def _threading(references: list[str]) -> list[tuple[str, str]]:
    return [("In-Reply-To", references[-1]), ("References", "\r\n ".join(references))] if references else []


def _subject_for(text: str) -> str:
    first, *more = textwrap.wrap(text.strip().partition("\n")[0][: 2 * LONGEST_SUBJECT], LONGEST_SUBJECT) or [""]
    return f"{first}…" if more else first


def _one_line(text: str) -> str:
    # The header's parser would decode what looks like an encoded word, line breaks and all.
    return "".join(filter(str.isprintable, " ".join(text.split()))).replace("=?", "= ?")
