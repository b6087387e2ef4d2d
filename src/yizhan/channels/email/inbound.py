"""Turns a mail into an event."""

import hashlib
import mimetypes
import re
from collections.abc import Iterator
from email.message import Message

from yizhan.channels.email import mime
from yizhan.channels.email.authentication import Results, parse_results
from yizhan.channels.email.html_text import html_to_text
from yizhan.channels.email.mailbox import StoredMail
from yizhan.channels.email.settings import ADDRESS, EmailSettings
from yizhan.channels.email.trimming import Body, trim, without_images
from yizhan.core.errors import Problem
from yizhan.core.events import UNVERIFIED, Attachment, Event, MediaKind, unreadable
from yizhan.core.frozen import frozen

LONGEST_BODY = 2_000_000
MOST_REFERENCES = 10
FORWARDED, FORWARDED_NAME = "forwarded", "forwarded.txt"

_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_REPLY = re.compile(r"(?i)(re|aw|sv|回复|回覆|答复)\s?[:：]\s*")
_FORWARD = re.compile(r"(?i)(fwd?|wg|tr|转发|轉寄)\s?[:：]\s*")
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:((a |quick )?question|hi|hello|help|request|inquiry|enquiry|no subject"
    r"|你好|您好|咨询|请教|问题|求助|无主题)\W*)?"
)
_NOBODY = re.compile(r"(mailer-daemon|postmaster|(.*[._-])?((no|do[._-]?not)[._-]?reply|bounces?)([._+-].*)?)@.*")
_AUTO_REPLY_HEADERS = ("X-Autoreply", "X-Autorespond", "X-Failed-Recipients", "X-QQ-AUTO-REPLY")
_AUTO_REPLY_SUBJECT = re.compile(r"(?i)(auto(matic)?[ -]?(reply|response)|out of office|自[动動][回答][复覆]) ?[:：]")
_LIST_HEADERS = ("List-Id", "List-Unsubscribe", "List-Post", "Mailing-List")
_KINDS: dict[str, MediaKind] = {"image": "image", "audio": "voice", "video": "video"}
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


@frozen
class Skipped:
    reason: str


def read_mail(stored: StoredMail, settings: EmailSettings, *, place: str) -> Event | Skipped:
    """`place` says where it is kept, for fetching its files later."""
    head = mime.parse_header(stored.data)
    senders = mime.addresses(head, "From")
    if len(senders) != 1 or not ADDRESS.fullmatch(senders[0][1]):
        return Skipped("its From is not one address")
    [(name, address)] = senders
    if reason := _why_automatic(head, address, settings):
        return Skipped(f"it is from {address}, and {reason}")
    subject = _subject(head)
    text, attachments = _content(stored, head, subject, name, place)
    own_id = _MESSAGE_ID.findall(mime.raw_header(head, "Message-ID"))[:1]
    earlier = _MESSAGE_ID.findall(mime.raw_header(head, "References") or mime.raw_header(head, "In-Reply-To"))
    return Event(
        id=own_id[0] if own_id else hashlib.sha256(stored.data).hexdigest(),
        sender=address if _is_verified(head, address, settings) else address + UNVERIFIED,
        text=text,
        at=stored.at,
        sender_name=name,
        attachments=attachments,
        route={
            "subject": subject if _REPLY.match(subject) else f"Re: {subject}".strip(),
            "references": " ".join([*earlier[:1], *earlier[1:][-MOST_REFERENCES:], *own_id] if own_id else []),
        },
    )


def results_of(head: Message) -> Results:
    """The topmost alone: any below it may have come with the mail."""
    return parse_results(mime.raw_header(head, "Authentication-Results"))


def read_part(stored: StoredMail, which: str) -> bytes:
    mail = mime.parse(stored.data)
    parts = list(mime.leaves(mail))
    if which == FORWARDED:
        return without_images(trim(_text(parts), is_reply=_is_reply(mail)).forwarded).encode(errors="replace")
    part = parts[int(which)]
    if not part.is_multipart():
        return mime.bytes_of(part)
    if not isinstance(attached := part.get_payload(0), Message):
        raise Problem("The attached mail is empty.")
    lines = [f"{name}: {mime.decode_words(mime.raw_header(attached, name))}" for name in ("From", "Date", "Subject")]
    return "\n".join([*lines, "", without_images(_text(list(mime.leaves(attached))))]).encode(errors="replace")


def _why_automatic(head: Message, address: str, settings: EmailSettings) -> str:
    """Empty for a mail that a person wrote to us (RFC 3834)."""
    precedence = mime.raw_header(head, "Precedence").lower()
    if address == settings.address.lower():
        return "that is our own address"
    if mime.raw_header(head, "Return-Path") == "<>" or head.get_content_type() == "multipart/report":
        return "is a bounce, a receipt or an automatic reply"
    if _NOBODY.fullmatch(address):
        return "that address takes no replies"
    if precedence in ("bulk", "list", "junk") or any(name in head for name in _LIST_HEADERS):
        return "came through a mailing list"
    if (
        not re.match(r"(?i)no\b|$", mime.raw_header(head, "Auto-Submitted"))
        or precedence == "auto_reply"
        or any(name in head for name in _AUTO_REPLY_HEADERS)
        or _AUTO_REPLY_SUBJECT.match(_subject(head))
    ):
        return "was sent automatically"
    return ""


def _is_verified(head: Message, address: str, settings: EmailSettings) -> bool:
    results = results_of(head)
    # Whoever once got a signed mail from this person could send it on to us, with its signature still good.
    to_us = settings.address.lower() in (each for _, each in mime.addresses(head, "To", "Cc"))
    trusted = bool(results.server) and results.server == (settings.authserv_id or "").strip().lower()
    return trusted and to_us and len(mime.raw_headers(head, "From")) == 1 and results.verify(address)


def _content(
    stored: StoredMail, head: Message, subject: str, name: str, place: str
) -> tuple[str, tuple[Attachment, ...]]:
    if not stored.whole:
        return "", (unreadable("a mail that is too large"),)
    if head.get_content_type() in _ENCRYPTED:
        return "", (unreadable("an encrypted mail"),)
    try:
        parts = list(mime.leaves(mime.parse(stored.data)))
    except Problem:
        return "", (unreadable("a mail with too many parts"),)
    body = trim(_text(parts), is_reply=_is_reply(head), sender_name=name)
    text = without_images(body.written)
    if not (_FORWARD.match(subject) or _is_reply(head)) and _adds_to(text, subject):
        text = f"{subject}\n{text}".strip()
    return text, tuple(_attachments(parts, body, name, place))


def _subject(head: Message) -> str:
    return mime.decode_words(mime.raw_header(head, "Subject"))[:250]


def _is_reply(head: Message) -> bool:
    return not _FORWARD.match(_subject(head)) and bool(_REPLY.match(_subject(head)) or "In-Reply-To" in head)


def _adds_to(text: str, subject: str) -> bool:
    """A subject is often half of the question, and as often a label that would only be in a request's way."""
    if not text:
        return True
    words = re.findall(r"[a-z\d]+|\w", re.sub(r"([a-z]{5})[a-z]+", r"\1", subject.casefold()))
    folded = text.casefold()
    return not (text.startswith("/") or _SAYS_NOTHING.fullmatch(subject) or all(word in folded for word in words))


def _is_body(part: Message) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and part.get_content_disposition() != "attachment" and not mime.file_name(part)


def _text(parts: list[Message]) -> str:
    return _text_as(parts, "plain") or _text_as(parts, "html")


def _text_as(parts: list[Message], subtype: str) -> str:
    texts = (mime.text_of(part) for part in parts if part.get_content_subtype() == subtype and _is_body(part))
    text = "\n".join(texts)[:LONGEST_BODY]
    return (html_to_text(text) if subtype == "html" else text).strip("\n ")


def _attachments(parts: list[Message], body: Body, sender_name: str, place: str) -> Iterator[Attachment]:
    if body.forwarded:
        yield Attachment("file", f"{place}:{FORWARDED}", FORWARDED_NAME)
    html = _text_as(parts, "html") if any("Content-ID" in part for part in parts) else ""
    written = trim(html, is_reply=True, sender_name=sender_name).written
    for number, part in enumerate(parts):
        shown_as = f"[cid:{mime.raw_header(part, 'Content-ID').strip('<>')}]"
        is_logo_or_quoted = shown_as in html and shown_as not in written
        if _is_body(part) or is_logo_or_quoted or part.get_content_subtype().endswith("-signature"):
            continue
        name = mime.file_name(part) or f"attachment{mimetypes.guess_extension(part.get_content_type()) or ''}"
        kind = _KINDS.get(part.get_content_maintype(), "file")
        yield Attachment(kind, f"{place}:{number}", FORWARDED_NAME if part.is_multipart() else name)
