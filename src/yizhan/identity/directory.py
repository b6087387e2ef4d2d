"""The one place that turns an identity into a person, and a chat into its readers."""

from collections.abc import Iterable
from zoneinfo import ZoneInfo

from yizhan.config.settings import TERMINAL_CHANNEL, Settings
from yizhan.core.readers import EVERYONE, Person, Readers, groups_audience
from yizhan.db.connection import Db
from yizhan.identity.tables import people
from yizhan.identity.tables.chats import Chat


def person_of(db: Db, settings: Settings, identity: str, name: str = "") -> Person:
    """`name` is the platform's, used unless they have given us another."""
    accounts = people.linked(db, identity)
    identities = frozenset({identity, *(account.identity for account in accounts)})
    # Whoever can run `yizhan chat` can edit the config too.
    at_terminal = identity.startswith(f"{TERMINAL_CHANNEL}:")
    zones = [a.timezone for a in accounts if a.timezone] or [a.browser_zone for a in accounts if a.browser_zone]
    return Person(
        identity=identity,
        name=next((a.name for a in accounts if a.name), name or identity.partition(":")[2]),
        identities=identities,
        groups=frozenset(
            group for group, members in settings.people.groups.items() if identities.intersection(members)
        ),
        owner=at_terminal or not identities.isdisjoint(settings.people.owners) or any(a.owner for a in accounts),
        timezone=ZoneInfo(zones[0] if zones else settings.timezone),
        timezone_known=bool(zones),
    )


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
