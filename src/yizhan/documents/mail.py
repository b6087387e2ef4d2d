"""Email, and web pages saved as one file (MHTML), which have the same form."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from yizhan.documents.containers import encrypted
from yizhan.documents.decoding import decode_text
from yizhan.documents.html import add_html
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.plain import add_text

ENVELOPE = ("From", "To", "Cc", "Date")


def read(data: bytes, outline: Outline) -> None:
    message = _parsed(data)
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"):
        raise encrypted()
    if "To" in message or "@" in message.get("From", ""):
        add_envelope(outline, message.get("Subject", ""), {name: message.get(name, "") for name in ENVELOPE})
    sheets = {part["Content-Location"]: part for part in message.walk() if part.get_content_type() == "text/css"}
    for part in _parts(message):
        if part.get_content_maintype() == "image":
            outline.leave_out(LeftOut.PICTURES, part.get_filename(""))
        elif _is_attached(part):
            continue
        elif part.get_content_type() == "text/html":
            add_html(_text(part), outline, linked=lambda address: _text(sheets[address]) if address in sheets else "")
        elif part.get_content_type() == "text/plain":
            add_text(_text(part), outline)


def add_envelope(outline: Outline, subject: str, fields: dict[str, str]) -> None:
    outline.heading(-1, subject)
    outline.row("; ".join(f"{name}: {value}" for name, value in fields.items() if value), "header")


def attachments(data: bytes) -> Iterator[tuple[str, bytes]]:
    for part in _parts(_parsed(data)):
        if part.get_content_type() == "message/rfc822":
            yield part.get_filename("message.eml"), b"".join(inner.as_bytes() for inner in part.iter_parts())
        elif (
            _is_attached(part) and part.get_content_maintype() != "image" and "signature" not in part.get_content_type()
        ):
            yield part.get_filename("attachment"), cast(bytes, part.get_payload(decode=True))


def _parsed(data: bytes) -> EmailMessage:
    return message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of a body in several forms, the page: plain text cannot show what is struck out."""
    if part.get_content_maintype() != "multipart":
        yield part
    elif part.get_content_subtype() == "alternative":
        forms = [list(_parts(cast(EmailMessage, inner))) for inner in part.iter_parts()]
        yield from max(forms, key=lambda form: any(each.get_content_subtype() == "html" for each in form), default=[])
    else:
        inner = [leaf for each in part.iter_parts() for leaf in _parts(cast(EmailMessage, each))]
        # A page counts its own pictures.
        related = part.get_content_subtype() == "related"
        yield from (leaf for leaf in inner if not related or leaf.get_content_maintype() != "image")


def _is_attached(part: EmailMessage) -> bool:
    return part.is_attachment() or bool(part.get_filename())


def _text(part: EmailMessage) -> str:
    """Mail programs label GBK as gb2312 and worse, so the label is not used."""
    return decode_text(cast(bytes, part.get_payload(decode=True)) or b"")
