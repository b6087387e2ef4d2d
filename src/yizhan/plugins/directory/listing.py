"""All that one directory says, read whole, and who that puts in each group."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from yizhan.core.frozen import frozen
from yizhan.plugin import Phrase, Problem


@frozen
class Member:
    key: str
    """The directory's own lasting id."""
    identities: Sequence[str] = ()
    emails: Sequence[str] = ()
    """Only those that the company controls, since they join accounts."""


@dataclass
class Group:
    """Or a department."""

    key: str
    names: Sequence[str]
    """Anything else that the config may call it."""
    members: set[str] = field(default_factory=set)
    subgroups: set[str] = field(default_factory=set)


@dataclass
class Listing:
    members: dict[str, Member] = field(default_factory=dict)
    """Only those who are still with the company."""
    groups: dict[str, Group] = field(default_factory=dict)

    def groups_by_member(self, wanted: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {key: set() for key in self.members}
        for ours, theirs in wanted.items():
            for key in self._within(map(self._named, theirs)).intersection(found):
                found[key].add(ours)
        return found

    def _named(self, name: str) -> Group:
        if name in self.groups:
            return self.groups[name]
        found = [group for group in self.groups.values() if name.casefold() in map(str.casefold, group.names)]
        if not found:
            what = Phrase("The directory shows no group or department {name!r}.", name=name)
            raise Problem(what, next_step="Check its name, and that these credentials may see it.")
        if len(found) > 1:
            keys = "; ".join(group.key for group in found[:5])
            raise Problem(
                "{count} groups are called {name!r}.",
                next_step="Name one by its id: {keys}.",
                count=len(found),
                name=name,
                keys=keys,
            )
        return found[0]

    def _within(self, groups: Iterable[Group]) -> set[str]:
        """Groups may nest to any depth, and in a circle."""
        waiting = {group.key for group in groups}
        seen: set[str] = set()
        members: set[str] = set()
        while waiting:
            group = self.groups[waiting.pop()]
            seen.add(group.key)
            members |= group.members
            waiting |= {key for key in group.subgroups if key in self.groups and key not in seen}
        return members
