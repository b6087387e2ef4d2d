"""The readers rule: who a piece of text is for, and who is about to read it."""

from collections.abc import Iterable
from zoneinfo import ZoneInfo

from yizhan.core.frozen import frozen

Audience = frozenset[str]
"""Labels, any one of which admits a reader. An empty audience admits only the operator."""

EVERYONE: Audience = frozenset({"everyone"})


def groups_audience(names: Iterable[str]) -> Audience:
    """Members of any of these groups from `people.groups`."""
    return frozenset(f"group:{name}" for name in names)


def person_audience(*identities: str) -> Audience:
    return frozenset(f"person:{identity}" for identity in identities)


def chat_audience(chat: str, *, group: bool) -> Audience:
    """Those who were there. A direct chat's id is its person's identity."""
    return frozenset({f"chat:{chat}"}) if group else person_audience(chat)


@frozen
class Readers:
    """The labels that hold for every single person who will see a reply."""

    labels: frozenset[str]
    unrestricted: bool = False

    def may_see(self, audience: Iterable[str]) -> bool:
        return self.unrestricted or not self.labels.isdisjoint(audience)

    def may_see_all(self, audiences: Iterable[Iterable[str]]) -> bool:
        return all(map(self.may_see, audiences))


ANYONE = Readers(EVERYONE)
OPERATOR = Readers(EVERYONE, unrestricted=True)

GUEST_COMMANDS = frozenset({"help", "new", "stop", "good", "bad", "resume", "export"})
GUEST_TOOLS = ("search_knowledge", "hand_off")
"""These do only what a guest's question does anyway."""


@frozen
class Guest:
    """The limits on a stranger who comes through a channel that is open to the public."""

    commands: frozenset[str]
    tools: tuple[str, ...]
    """Names or glob patterns."""
    daily_tokens: int
    """For all of the channel's guests together."""
    daily_cost: float | None


@frozen
class Person:
    """Someone as known through one account. An identity is `<channel id>:<platform user id>`."""

    identity: str
    name: str
    identities: frozenset[str]
    """This account and those linked to it."""
    groups: frozenset[str]
    owner: bool
    timezone: ZoneInfo
    timezone_known: bool = False
    """They or their browser gave it. Otherwise it is the config's."""
    departed: bool = False
    """They have left the company, so they have no groups and are not let in."""
    guest: Guest | None = None
    language: str | None = None
    """The one that they chose. Otherwise it follows what they write."""

    @property
    def audience(self) -> Audience:
        """For what only this person may see."""
        return person_audience(self.identity)

    @property
    def readers(self) -> Readers:
        """This person, reading alone."""
        return Readers(EVERYONE | person_audience(*self.identities) | groups_audience(self.groups))
