"""The people behind one API token. Each is a person of their own, such as `web:app/alice`."""

from urllib.parse import quote

from yizhan.config.settings import WEB_CHANNEL
from yizhan.db.connection import Db
from yizhan.identity.tables import chats


def end_user(account: str, user: str) -> str:
    """Their id on the web channel. No account's name has a slash, and no two users are quoted alike."""
    return f"{account}/{quote(user, safe='@+', errors='surrogatepass')}"


def account_of(identity: str) -> str:
    """Whose block, rate limit and budget apply, since a token's holder can make up any number of end users."""
    return identity.partition("/")[0] if identity.startswith(f"{WEB_CHANNEL}:") else identity


def end_users_of(db: Db, identities: frozenset[str]) -> frozenset[str]:
    accounts = (each for each in identities if each.startswith(f"{WEB_CHANNEL}:"))
    return frozenset(chat for account in accounts for chat in chats.ids_beginning(db, f"{account}/"))
