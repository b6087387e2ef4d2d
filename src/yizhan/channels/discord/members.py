"""A Discord channel has no list of members. Its readers are those of the server whose roles let them view it."""

from functools import reduce
from operator import or_

from yizhan.channels.discord.api import READS_MEMBERS, Api
from yizhan.channels.discord.inbound import PRIVATE_THREAD
from yizhan.core.channel import Members
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.core.language import Phrase

ADMINISTRATOR, VIEW_CHANNEL = 1 << 3, 1 << 10
PAGE = 1000


async def find_members(api: Api, channel_id: str, *, bot: str) -> Members:
    if not (await api.get("/applications/@me")).get("flags", 0) & READS_MEMBERS:
        what = Phrase("The Discord bot may not list a server's members.")
        raise Problem(what, next_step="Switch on Server Members Intent on the Bot page of its application.")
    channel = await api.get(f"/channels/{channel_id}")
    if channel["type"] == PRIVATE_THREAD:  # Anyone who can view its channel may be let in, and then reads it all.
        channel = await api.get(f"/channels/{channel['parent_id']}")
    guild, readers, after = await api.get(f"/guilds/{channel['guild_id']}"), [], "0"
    roles = {role["id"]: int(role["permissions"]) for role in guild["roles"]}
    overwrites = {each["id"]: each for each in channel["permission_overwrites"]}
    while True:
        page = await api.get(f"/guilds/{guild['id']}/members", limit=PAGE, after=after)
        readers += [member["user"]["id"] for member in page if can_view(member, guild, roles, overwrites)]
        if len(page) < PAGE:
            return Members([user for user in readers if user != bot], complete=True)
        after = page[-1]["user"]["id"]


def can_view(member: Json, guild: Json, roles: dict[str, int], overwrites: dict[str, Json]) -> bool:
    """The role that everyone has bears the server's id. Overwrites apply for it, then all roles, then the person."""
    user, everyone = member["user"]["id"], guild["id"]
    allowed = reduce(or_, (roles[role] for role in (everyone, *member["roles"])))
    if user == guild["owner_id"] or allowed & ADMINISTRATOR:
        return True
    for targets in ([everyone], member["roles"], [user]):
        applying = [overwrites[target] for target in targets if target in overwrites]
        allowed &= ~reduce(or_, (int(each["deny"]) for each in applying), 0)
        allowed |= reduce(or_, (int(each["allow"]) for each in applying), 0)
    return bool(allowed & VIEW_CHANNEL)
