"""Discord's messages and presses as events."""

import re
from dataclasses import replace

from yizhan.channels.discord.api import Api
from yizhan.channels.uploads import kind_of
from yizhan.core.events import Attachment, Event
from yizhan.core.frozen import frozen
from yizhan.core.json import Json

EPOCH_MS = 1_420_070_400_000
DIRECT = 1
PUBLIC_THREADS = (10, 11)
PRIVATE_THREAD = 12

_WRITTEN = (0, 19)
"""The types of an ordinary message and of a reply. The rest are notices."""
_COMPONENT_USED = 3
_MENTION = re.compile(r"<@[!&]?(\d+)>( ?)")
_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


def time_of(snowflake: str) -> float:
    return ((int(snowflake) >> 22) + EPOCH_MS) / 1000


def last_snowflake_at(time: float) -> int:
    return (max(round(time * 1000) - EPOCH_MS + 1, 1) << 22) - 1


@frozen
class Place:
    """A Discord channel or thread, as one of our chats."""

    chat: str
    guild: str | None
    name: str = ""

    @property
    def group(self) -> str | None:
        return self.guild and self.chat


class Inbound:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._us = ""
        self._places: dict[str, Place] = {}
        self._our_roles: dict[str, set[str]] = {}

    async def us(self) -> str:
        self._us = self._us or (await self._api.get("/users/@me"))["id"]
        return self._us

    async def events(self, name: str, data: Json) -> list[Event]:
        match name:
            case "MESSAGE_CREATE":
                return list(filter(None, [await self.message(data)]))
            case "MESSAGE_UPDATE" if data.get("edited_timestamp"):
                edited = await self.message(data)
                return [replace(edited, kind="edit")] if edited else []
            case "MESSAGE_DELETE" | "MESSAGE_DELETE_BULK":
                place = await self._place(data["channel_id"])
                sender, gone = "" if place.group else place.chat, data.get("ids") or [data["id"]]
                return [Event(each, sender, "", group=place.group, kind="recall") for each in gone]
            case "INTERACTION_CREATE" if data["type"] == _COMPONENT_USED:
                return [await self._press(data)]
            case "CHANNEL_UPDATE" | "THREAD_UPDATE":
                self._places.pop(data["id"], None)
        return []

    async def message(self, message: Json) -> Event | None:
        """None for our own, for a notice, and for one whose content Discord withholds."""
        us, author = await self.us(), message["author"]
        if author["id"] == us or message["type"] not in _WRITTEN:
            return None
        place = await self._place(message["channel_id"])
        # The menu of mentions offers the bot's own role under the same name as the bot.
        ours = {us, *(await self._roles_in(place.guild) if place.guild and message.get("mention_roles") else ())}
        forwarded = [snapshot["message"] for snapshot in message.get("message_snapshots", ())]
        earlier: Json = message.get("referenced_message") or next(iter(forwarded), {})
        named = {*(user["id"] for user in message["mentions"]), *message.get("mention_roles", ())}
        event = Event(
            id=message["id"],
            sender=author["id"],
            text=_text(message, ours),
            group=place.group,
            at=time_of(message["id"]),
            sender_name=_name(author, message.get("member")),
            group_name=place.name,
            mentioned=not ours.isdisjoint(named) or earlier.get("author", {}).get("id") == us,
            bot=bool(author.get("bot") or message.get("webhook_id")),
            quoted=_text(earlier, ours),
            attachments=_attachments(message) or _attachments(earlier),
            route={"channel": message["channel_id"]},
        )
        return event if event.text or event.quoted or event.attachments or event.mentioned or not place.group else None

    async def _press(self, interaction: Json) -> Event:
        member, channel = interaction.get("member"), interaction["message"]["channel_id"]
        user = member["user"] if member else interaction["user"]
        return Event(
            id=interaction["message"]["id"],
            sender=user["id"],
            text=interaction["data"]["custom_id"],
            group=(await self._place(channel)).group,
            kind="press",
            sender_name=_name(user, member),
            route={"channel": channel},
        )

    async def _place(self, channel: str) -> Place:
        """A public thread shares its channel's history. A private one has fewer readers, so it is a chat of its own."""
        if channel not in self._places:
            about = await self._api.get(f"/channels/{channel}")
            if about["type"] == DIRECT:
                self._places[channel] = Place(about["recipients"][0]["id"], None)
            elif about["type"] in PUBLIC_THREADS:
                self._places[channel] = await self._place(about["parent_id"])
            else:
                self._places[channel] = Place(channel, about["guild_id"], about["name"])
        return self._places[channel]

    async def _roles_in(self, guild: str) -> set[str]:
        if guild not in self._our_roles:
            roles = await self._api.get(f"/guilds/{guild}/roles")
            self._our_roles[guild] = {role["id"] for role in roles if role.get("tags", {}).get("bot_id") == self._us}
        return self._our_roles[guild]


def _name(user: Json, member: Json | None) -> str:
    return str((member or {}).get("nick") or user.get("global_name") or user["username"])


def _text(message: Json, ours: set[str]) -> str:
    names = {user["id"]: _name(user, user.get("member")) for user in message.get("mentions", ())}
    text = _MENTION.sub(
        lambda found: "" if found[1] in ours else f"@{names.get(found[1], found[1])}{found[2]}",
        message.get("content") or _described(message),
    )
    return _EMOJI.sub(r"\1", text).strip()


def _described(message: Json) -> str:
    if poll := message.get("poll"):
        answers = (answer["poll_media"].get("text", "") for answer in poll["answers"])
        return "\n".join([f"📊 {poll['question']['text']}", *answers])
    stickers = (f":{sticker['name']}:" for sticker in message.get("sticker_items", ()))
    embeds = (embed.get(part) for embed in message.get("embeds", ()) for part in ("title", "description"))
    return "\n".join(filter(None, [*stickers, *embeds]))


def _attachments(message: Json) -> tuple[Attachment, ...]:
    files = message.get("attachments", ())
    # `filename` has lost whatever was not ASCII, which `title` keeps.
    return tuple(Attachment(kind_of(file.get("content_type", "")), file["url"], _file_name(file)) for file in files)


def _file_name(file: Json) -> str:
    _, dot, extension = file["filename"].rpartition(".")
    return f"{file['title']}{dot}{extension * bool(dot)}" if file.get("title") else str(file["filename"])
