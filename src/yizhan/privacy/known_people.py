"""Whether an identity that someone wrote in a list stands for anybody."""

from collections.abc import Awaitable, Callable, Iterable

from yizhan.config.home import MAIN_SPACE
from yizhan.config.settings import TERMINAL_CHAT, WEB_CHANNEL, Settings
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.identity.tables import accounts
from yizhan.privacy import kernel_rows as personal

StoreOf = Callable[[str], Awaitable[Store]]
"""Given the name of a space."""


def matches_somebody(db: Db, identity: str) -> bool:
    """It is an account of the console, or a person or a chat that has written in this space."""
    return identity == TERMINAL_CHAT or _is_account(db, identity) or personal.is_known(db, identity)


def as_stored(db: Db, identity: str) -> str:
    """An account's name is in lower case, however its holder types it to sign in. A platform's ids are left alone."""
    return identity.lower() if not matches_somebody(db, identity) and _is_account(db, identity.lower()) else identity


def space_of(settings: Settings, identity: str) -> str:
    channel = settings.channel(identity.partition(":")[0])
    return channel.space if channel else MAIN_SPACE


async def unmatched(identities: Iterable[str], settings: Settings, store_of: StoreOf) -> list[str]:
    """For the config's lists, which every space shares."""
    return [
        identity
        for identity in dict.fromkeys(identities)
        if not await (await store_of(space_of(settings, identity))).read(matches_somebody, identity)
    ]


def _is_account(db: Db, identity: str) -> bool:
    channel, _, name = identity.partition(":")
    return channel == WEB_CHANNEL and accounts.get(db, name) is not None
