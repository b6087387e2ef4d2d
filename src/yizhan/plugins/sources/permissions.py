"""Turns a source's restrictions into an audience. What cannot be mapped admits nobody."""

from collections.abc import Mapping, Sequence
from functools import reduce

from yizhan.config.settings import Settings
from yizhan.core.audiences import NOBODY, narrower
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience, groups_audience, person_audience
from yizhan.identity.audiences import audience_named
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.sources.interface import Restriction

MOST_NAMED = 10


@frozen
class Permissions:
    audience: Audience
    groups: Mapping[str, frozenset[str]]
    """For each of ours, the source's, in lower case."""
    problem: str

    @classmethod
    def of(cls, audience: Sequence[str], groups: Mapping[str, Sequence[str]], settings: Settings) -> "Permissions":
        """A group that has left `people.groups` must not stop the config from loading, so it is reported here."""
        known = {
            ours: frozenset(map(str.lower, theirs)) for ours, theirs in groups.items() if ours in settings.people.groups
        }
        try:
            readers = audience_named(audience, settings) or NOBODY
        except Problem as problem:
            return cls(NOBODY, {}, Phrase("Nobody may read it for now. {reason:phrase}", reason=problem).en)
        unknown = ", ".join(sorted(groups.keys() - known))
        return cls(
            readers,
            known,
            unknown
            and Phrase("`groups` names {unknown}, which people.groups lacks. Add it there.", unknown=unknown).en,
        )

    def readers(self, restrictions: Sequence[Restriction]) -> Audience | None:
        """None if there are no restrictions."""
        if not restrictions:
            return None
        return NOBODY if self.audience == NOBODY else reduce(narrower, map(self._admitted, restrictions)) or NOBODY

    def why_withheld(self, restrictions: Sequence[Restriction]) -> str:
        if self.readers(restrictions) != NOBODY:
            return ""
        unmapped = next((each for each in restrictions if not self._admitted(each)), None)
        if self.audience == NOBODY:
            return self.problem
        if unmapped is None:
            return Phrase("It is under several restrictions, and no mapped group passes them all.").en
        if not unmapped.groups:
            return Phrase("It is restricted to people who cannot be matched to accounts here.").en
        return Phrase(
            "It is restricted to {groups}. Map one of them in `groups`.", groups=", ".join(unmapped.groups[:MOST_NAMED])
        ).en

    def _admitted(self, restriction: Restriction) -> Audience:
        named = set(map(str.lower, restriction.groups))
        ours = (name for name, theirs in self.groups.items() if theirs & named)
        return groups_audience(ours) | person_audience(*restriction.people)
