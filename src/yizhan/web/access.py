"""The rules of accounts, which the console and `yizhan account` share."""

import hashlib
import itertools
import re
import secrets
from collections.abc import Iterable
from typing import get_args

from yizhan.config.settings import WEB_CHANNEL
from yizhan.core.clock import DAY
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.identity.tables import accounts, people
from yizhan.identity.tables.accounts import Account, Credential, Kind, Role

LAST_TOKEN = "last token"
NAME = r"^[a-z0-9][a-z0-9._-]{0,39}$"
LIFETIMES: dict[Kind, int | None] = {"session": 30 * DAY, "link": DAY, "token": None}


class Departed(Problem):
    pass


@frozen
class Caller:
    account: Account
    credential: Credential

    @property
    def identity(self) -> str:
        """Also the id of their web chat."""
        return identity_of(self.account.name)

    def ranks_as(self, role: Role) -> bool:
        ranks = get_args(Role)
        return ranks.index(self.account.role) >= ranks.index(role)


def identity_of(name: str) -> str:
    return f"{WEB_CHANNEL}:{name}"


def named(db: Db, name: str) -> Account:
    account = accounts.get(db, name)
    if account is None:
        raise Problem("There is no account {name!r}.", next_step="`yizhan account list` shows them all.", name=name)
    return account


def add(db: Db, name: str, role: Role, now: float) -> None:
    if not re.fullmatch(NAME, name):
        raise Problem(
            "{name!r} cannot be an account's name.",
            next_step="Use up to 40 lower-case letters, digits, dots, hyphens and underscores.",
            field="name",
            name=name,
        )
    if not accounts.add(db, name, role, now):
        raise Problem(
            "The name {name!r} is taken, or was by a removed account.",
            next_step="Choose another.",
            field="name",
            name=name,
        )
    people.set_owner(db, identity_of(name), role == "owner")


def set_role(db: Db, name: str, role: Role | None) -> None:
    named(db, name)
    if role != "owner" and [owner.name for owner in accounts.owners(db)] == [name]:
        raise Problem("{name} is the only owner.", next_step="Make another owner first.", name=name)
    accounts.set_role(db, name, role)
    people.set_owner(db, identity_of(name), role == "owner")


def remove(db: Db, name: str) -> None:
    set_role(db, name, None)
    accounts.set_password(db, name, None)
    accounts.set_totp(db, name, None, None)
    accounts.set_email(db, name, None)
    accounts.revoke_all(db, name, *LIFETIMES)


def shut_out(db: Db, identities: Iterable[str]) -> None:
    """For somebody who has left. Their data stays, in case it was a mistake."""
    for identity in identities:
        people.set_departed(db, [identity], True)
        channel, _, name = identity.partition(":")
        if channel == WEB_CHANNEL:
            accounts.revoke_all(db, name, *LIFETIMES)


def set_password(db: Db, name: str, hashed: str) -> None:
    """Signs the account out of every browser."""
    named(db, name)
    accounts.set_password(db, name, hashed)
    accounts.revoke_all(db, name, "session", "link")


def issue(db: Db, name: str, kind: Kind, now: float, label: str = "", *, seconds: float | None = None) -> str:
    """Returns a new secret, of which only the hash is kept. A link replaces the account's earlier one."""
    named(db, name)
    if people.has_departed(db, identity_of(name)):
        raise Departed("A directory says that {name} has left.", next_step="An owner can let them back in.", name=name)
    if kind == "link":
        accounts.revoke_all(db, name, "link")
    secret, lifetime = f"yz_{secrets.token_urlsafe(32)}", seconds or LIFETIMES[kind]
    accounts.add_credential(db, hash_secret(secret), name, kind, label, now, lifetime and now + lifetime)
    return secret


def issue_token(db: Db, name: str, now: float, label: str, key: str) -> str:
    """Replaces the token last made if that had the same key, since its secret never arrived."""
    last_key, _, last = (key_value.get(db, LAST_TOKEN, name) or "").partition(" ")
    if last_key == key:
        accounts.revoke(db, int(last), "token", name)
    secret = issue(db, name, "token", now, label)
    key_value.put(db, LAST_TOKEN, name, f"{key} {accounts.tokens(db, name, most=1)[0].id}")
    return secret


def revoke_token(db: Db, token: int, account: str | None = None) -> None:
    if not accounts.revoke(db, token, "token", account):
        raise Problem("There is no token {token}.", next_step="It may have been revoked already.", token=token)


def caller_of(db: Db, secret: str, kind: Kind, now: float) -> Caller | None:
    credential = accounts.find_credential(db, hash_secret(secret), kind, now)
    account = accounts.get(db, credential.account) if credential else None
    return Caller(account, credential) if account and credential else None


def first_owner(db: Db, now: float) -> str:
    """Makes one if there is none."""
    if owners := [each for each in accounts.owners(db) if not people.has_departed(db, identity_of(each.name))]:
        return min(owners, key=lambda owner: owner.created).name
    names = itertools.chain(["owner"], map("owner{}".format, itertools.count(2)))
    name = next(name for name in names if accounts.add(db, name, "owner", now))
    people.set_owner(db, identity_of(name), True)
    return name


def link_to(site: str, code: str) -> str:
    # Browsers do not send a fragment, so neither a proxy's log nor a chat app's link preview gets the code.
    return f"{site}/#/welcome/{code}"


def hash_secret(secret: str) -> str:
    # These secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
