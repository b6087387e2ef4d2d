"""A bot cannot list a group. It can count the members, and ask after one person at a time."""

import asyncio
from collections.abc import Sequence

from yizhan.channels.telegram.api import BotApi, TelegramError
from yizhan.core.channel import Members

AT_ONCE = 10
PRESENT = ("creator", "administrator", "member")


async def find_members(api: BotApi, chat: str, expected: Sequence[str], *, bot: int) -> Members:
    async def is_present(user: str) -> bool:
        try:
            found = await api.call("getChatMember", {"chat_id": chat, "user_id": int(user)})
        except (
            TelegramError
        ):  # Telegram refuses for someone it has never seen. If they are here, the count will show it.
            return False
        return found["status"] in PRESENT or (found["status"] == "restricted" and found["is_member"])

    others = await api.call("getChatMemberCount", {"chat_id": chat}) - 1
    users = [user for user in expected if user.isdecimal() and user == str(int(user)) and int(user) != bot]
    present: list[str] = []
    for start in range(0, len(users), AT_ONCE):
        if not 0 < others - len(present) <= len(users) - start:
            break
        batch = users[start : start + AT_ONCE]
        present += [u for u, found in zip(batch, await asyncio.gather(*map(is_present, batch)), strict=True) if found]
    return Members(present, complete=len(present) == others)
