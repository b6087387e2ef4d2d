"""The XML of a self-built app's callback, as an Event."""

from collections.abc import Mapping
from xml.etree import ElementTree

from yizhan.core.events import Attachment, Event, MediaKind, unreadable

_MEDIA: dict[str, MediaKind] = {"image": "image", "voice": "voice", "video": "video", "file": "file"}


def fields_of(xml: bytes) -> dict[str, str]:
    """The root's children by name. Raises ValueError if this is not WeCom's flat XML."""
    text = xml.decode()
    # Entities can only be declared before the root, and the envelope is read before its signature can be checked.
    if not text.lstrip().startswith("<xml>"):
        raise ValueError("it does not begin with <xml>")
    try:
        return {child.tag: child.text or "" for child in ElementTree.fromstring(text)}
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None


def event_from(fields: Mapping[str, str]) -> Event | None:
    """None for what is not a message, such as a click on the app's menu."""
    kind, text, attachments = fields.get("MsgType", ""), "", []
    if fields.get("Event") == "template_card_event" and {"TaskId", "FromUserName", "EventKey"} <= fields.keys():
        return Event(fields["TaskId"], fields["FromUserName"], fields["EventKey"], kind="press")
    if kind == "event" or not (fields.get("MsgId") and fields.get("FromUserName")):
        return None
    if kind == "text":
        text = fields.get("Content", "")
    elif kind == "link":
        text = "\n".join(filter(None, map(fields.get, ("Title", "Description", "Url"))))
    elif kind == "location":
        text = f"{fields.get('Label', '')} ({fields.get('Location_X')}, {fields.get('Location_Y')})"
    elif kind in _MEDIA and "MediaId" in fields:
        name, transcript = fields.get("FileName", ""), fields.get("Recognition", "")
        attachments.append(Attachment(_MEDIA[kind], fields["MediaId"], name, transcript))
    else:
        attachments.append(unreadable(kind))
    at = fields.get("CreateTime", "")
    return Event(
        id=fields["MsgId"],
        sender=fields["FromUserName"],
        text=text.strip(),
        at=float(at) if at.isdecimal() else None,
        attachments=tuple(attachments),
    )
