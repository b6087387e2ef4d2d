"""The one place that turns an identity into a person, and a chat into its readers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zoneinfo import ZoneInfo

from yizhan.config.settings import TERMINAL_CHANNEL, Settings
from yizhan.core.readers import EVERYONE, Person, Readers, groups_audience
from yizhan.db.connection import Db
from yizhan.identity.tables import people
from yizhan.identity.tables.chats import Chat

CONFIG = "config"


class Membership(NamedTuple):
    group: str
    identity: str
    """The account that is in it."""
    giver: str
    """`CONFIG`, or the directory or sign-on that says so."""


def person_of(db: Db, settings: Settings, identity: str, name: str = "") -> Person:
    """`name` is the platform's, used unless they have given us another."""
    if guest := settings.guest(identity):
        # No linked account, group or role, whatever the config says.
        shown = name or identity.partition(":")[2]
        return Person(identity, shown, frozenset({identity}), frozenset(), False, settings.zone, guest=guest)
    accounts = people.linked(db, identity)
    identities = frozenset({identity, *(account.identity for account in accounts)})
    # Whoever can run `yizhan chat` can edit the config too.
    at_terminal = identity.startswith(f"{TERMINAL_CHANNEL}:")
    zones = [a.timezone for a in accounts if a.timezone] or [a.browser_zone for a in accounts if a.browser_zone]
    owner = not identities.isdisjoint(settings.people.owners) or any(a.owner for a in accounts)
    departed = not at_terminal and any(a.departed for a in accounts)
    return Person(
        identity=identity,
        name=next((a.name for a in accounts if a.name), name or identity.partition(":")[2]),
        identities=identities,
        groups=frozenset(() if departed else (group for group, *_ in _memberships(settings, identities, accounts))),
        owner=at_terminal or (owner and not departed),
        timezone=ZoneInfo(zones[0] if zones else settings.timezone),
        timezone_known=bool(zones),
        departed=departed,
        language=next((a.language for a in accounts if a.language), None),
    )


def memberships(db: Db, settings: Settings, person: Person) -> list[Membership]:
    """Why this person is in each of their groups."""
    found = _memberships(settings, person.identities, people.linked(db, person.identity))
    return [] if person.departed else sorted(found)


def members_of(db: Db, settings: Settings, group: str) -> list[str]:
    """Those that the config lists, in its order, and then those from outside it. Nobody who has left."""
    if group not in settings.people.groups:
        return []
    listed = settings.people.groups[group]
    departed = people.departed_among(db, listed)
    return [each for each in dict.fromkeys([*listed, *people.granted(db, group)]) if each not in departed]


def _memberships(
    settings: Settings, identities: frozenset[str], accounts: Iterable[people.Account]
) -> Iterator[Membership]:
    for group, members in settings.people.groups.items():
        yield from (Membership(group, identity, CONFIG) for identity in identities.intersection(members))
    for account in accounts:
        for giver, groups in (account.granted or {}).items():
            # Only the operator can make a group, so a name from outside means nothing until the config has it.
            yield from (Membership(each, account.identity, giver) for each in groups if each in settings.people.groups)


def readers_of(settings: Settings, chat: Chat, asker: Person) -> Readers:
    """A group chat has the groups that the operator declares for it, less any that its member list has belied."""
    if not chat.is_group:
        return asker.readers
    return group_chat_readers(chat, set(settings.people.chats.get(chat.id, ())) - chat.unconfirmed)


def group_chat_readers(chat: Chat, groups: Iterable[str]) -> Readers:
    """It reads what is public, what was said in it, and what is for these groups."""
    return Readers(EVERYONE | chat.audience | groups_audience(groups))


def accounts_by_person(people: Iterable[Person]) -> list[list[str]]:
    """The identities of these people, in order and once each, with linked ones together."""
    accounts: dict[frozenset[str], dict[str, None]] = {}
    for person in people:
        accounts.setdefault(person.identities, {})[person.identity] = None
    return [list(identities) for identities in accounts.values()]
