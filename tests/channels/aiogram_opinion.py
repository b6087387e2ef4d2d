"""Run in aiogram's own environment. Checks the traffic on standard input, and prints messages that aiogram builds."""

import json
import sys

from aiogram import methods, types
from aiogram.enums import ContentType
from pydantic import BaseModel


def unknown_fields(value):
    if isinstance(value, BaseModel):
        yield from value.model_extra or ()
        value = list(vars(value).values())
    for each in value if isinstance(value, list) else ():
        yield from unknown_fields(each)


def built(**content):
    chat, user = types.Chat(id=5, type="private"), types.User(id=5, is_bot=False, first_name="Li")
    message = types.Message(message_id=1, date=1772416800, chat=chat, from_user=user, **content)
    return json.loads(message.model_dump_json(by_alias=True, exclude_none=True, exclude_defaults=False))


def paragraph(*text):
    return types.RichBlockParagraph(text=list(text))


traffic = json.load(sys.stdin)
read = [types.Update.model_validate(update) for update in traffic["updates"]]
read += [getattr(methods, name[0].upper() + name[1:]).model_validate(params) for name, params in traffic["calls"]]
cells = [types.RichBlockTableCell(align="left", valign="top", text=text) for text in ("Mon", "3")]
blocks = [
    types.RichBlockSectionHeading(text="Plan", size=1),
    paragraph(types.RichTextMention(text="@demo_bot", username="demo_bot"), " see ", types.RichTextBold(text="this")),
    types.RichBlockList(
        items=[
            types.RichBlockListItem(label="1.", blocks=[paragraph(types.RichTextUrl(text="it", url="https://a.cn"))])
        ]
    ),
    types.RichBlockTable(cells=[cells]),
    types.RichBlockPhoto(
        photo=[types.PhotoSize(file_id="p", file_unique_id="u", width=9, height=9)],
        caption=types.RichBlockCaption(text="A chart"),
    ),
]
tasks = [types.ChecklistTask(id=1, text="Milk", completion_date=1), types.ChecklistTask(id=2, text="Tea")]
opinion = {
    "unknown": list(unknown_fields(read)),
    "kinds": [kind.value for kind in ContentType if kind.value in types.Message.model_fields],
    "rich": built(rich_message=types.RichMessage(blocks=blocks)),
    "checklist": built(checklist=types.Checklist(title="Shop", tasks=tasks)),
}
json.dump(opinion, sys.stdout)
