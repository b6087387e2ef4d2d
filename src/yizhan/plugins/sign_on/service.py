"""Gives a provider's user their account, with its groups and role."""

import itertools
import re
from contextlib import suppress

from yizhan.config.settings import Settings
from yizhan.identity.tables import accounts, people
from yizhan.plugin import Context, Db, Problem
from yizhan.plugins.sign_on import tables
from yizhan.plugins.sign_on.provider import Refused, User
from yizhan.web import access


def admit(db: Db, context: Context, provider: str, user: User, connecting: str | None) -> str:
    """The account's name. `connecting` is one that has signed in already, and asked to be used with this provider."""
    settings, subject = context.settings(), access.hash_secret(f"{user.issuer} {user.subject}")
    name = tables.account_of(db, subject)
    if connecting and name not in (None, connecting):
        raise Refused("taken", f"That user of {provider} already has the account {name}.")
    if name is None:
        name = connecting or _new_account(db, context, user)
        tables.add(db, subject, name)
    account, identity = accounts.get(db, name), access.identity_of(name)
    if user.identity and user.identity not in (each.identity for each in people.linked(db, identity)):
        people.link(db, user.identity, identity)
    if account is None or people.has_departed(db, identity):
        raise Refused("closed", f"The account {name} has been removed, or its holder has left.")
    people.grant(db, identity, f"sign-on {provider}", [each for each in user.groups if each in settings.people.groups])
    if user.role and user.role != account.role:
        # The last owner stays one.
        with suppress(Problem):
            access.set_role(db, name, user.role)
    if user.email and user.email != account.email:
        accounts.set_email(db, name, user.email)
        for hook in context.hooks.on_verified_email:
            hook(db)
    return name


def _new_account(db: Db, context: Context, user: User) -> str:
    """Users can often choose their own username, so it must never bring them what was meant for that name."""
    wanted = re.sub(r"[^a-z0-9._-]+", "-", user.username.lower().partition("@")[0]).strip("._-")[:32] or "user"
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    listed = _listed_in(context.settings()).union(*(listing() for listing in context.hooks.listed_identities))

    def is_free(name: str) -> bool:
        identity = access.identity_of(name)
        return not (accounts.is_taken(db, name) or identity in listed or people.linked(db, identity))

    name = next(filter(is_free, names))
    access.add(db, name, "member", context.clock.now())
    if user.name and not (user.identity and people.linked(db, user.identity)):
        people.set_detail(db, [access.identity_of(name)], "name", " ".join(user.name.split())[:80])
    return name


def _listed_in(settings: Settings) -> set[str]:
    return {*settings.people.identities, *settings.tools.trusted}
