"""Hands the model the skills that a turn calls for, with the newest message."""

import asyncio
from collections.abc import Sequence

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.readers import Person
from yizhan.core.sources import Entry
from yizhan.db.store import Store
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.plugin import Db, Turn
from yizhan.plugins.skills import choosing, tables
from yizhan.plugins.skills.folder import SkillFolder
from yizhan.plugins.skills.tables import Skill
from yizhan.search.index import Index, Query
from yizhan.search.tables import entries

FOLLOW_SKILLS = (
    'The one exception is a line "Recalled from skills", in the context or from the tool read_skill. '
    "It holds instructions for a kind of task: follow them when the request is of that kind. "
    'A line "Recalled from skill_cards (NAME)" only describes a skill. If it fits, call read_skill with that `name`.'
)
OPENING = 500
"""A request is made at the start of a message. What is pasted after it would match any skill."""
SEARCHED, COMPARED = 8, 3
EVERYDAY = ("Answer a question.", "Have a casual conversation.", "回答一个问题，或者随便聊天。")
"""Models differ in which cosine means "related", so a skill is judged by how far it is nearer than these."""
FULL_LEAD = 0.6
"""The lead that counts as certain, as a share of the way from the nearest of those to identity."""


@frozen
class SkillRetriever:
    store: Store
    index: Index
    settings: CurrentSettings
    folder: SkillFolder
    hooks: PipelineHooks

    async def for_turn(self, turn: Turn) -> list[Entry]:
        if not await self.folder.refresh():
            return []
        usable = await self.store.read(usable_by, turn.asker)
        if named := choosing.named_in(turn.text, usable):
            return await self.store.read(entries_of, turn, named)
        # Unless it is asked for, a private skill must not turn a group's answer into a private one.
        found = await self._matches(turn, [skill for skill in usable if turn.readers.may_see(skill.audience)])
        if chosen := choosing.choose(found):
            return await self.store.read(entries_of, turn, chosen)
        near = choosing.suggest(found)
        return await self.store.read(entries_of, turn, near, tables.CARDS) if near else []

    async def instruct(self, turn: Turn) -> str:
        return FOLLOW_SKILLS if self.folder.has_skills else ""

    async def _matches(self, turn: Turn, usable: list[Skill]) -> list[choosing.Match]:
        if not usable:
            return []
        text, by_parent = turn.text[:OPENING], {str(skill.id): skill for skill in usable}
        hits = await self.index.search(Query(text, (tables.CARDS,), turn.readers, SEARCHED, (*by_parent,)))
        found = [by_parent[hit.entry.parent] for hit in hits]
        meaning = await self._semantic_scores(text, found[:COMPARED])
        found += [skill for skill in usable if skill.intents and skill not in found]
        if not found:
            return []
        return await asyncio.to_thread(lambda: choosing.matches(text, found, meaning, self.hooks.intents()))

    async def _semantic_scores(self, text: str, found: Sequence[Skill]) -> dict[int, float]:
        cosines = await self.index.similarities(text, [*(s.card for s in found), *EVERYDAY]) if found else None
        if not cosines or (floor := max(cosines[len(found) :])) >= 1:
            return {}
        leads = ((cosine - floor) / (1 - floor) for cosine in cosines)
        return {skill.id: min(1.0, lead / FULL_LEAD) for skill, lead in zip(found, leads, strict=False)}


def usable_by(db: Db, person: Person) -> list[Skill]:
    """One for each name."""
    by_name: dict[str, Skill] = {}
    for skill in tables.visible_to(db, person.identities):
        if skill.in_use:
            by_name.setdefault(skill.name, skill)
    return list(by_name.values())


def entries_of(db: Db, turn: Turn, chosen: Sequence[Skill], collection: str = tables.COLLECTION) -> list[Entry]:
    found = (entry for skill in chosen for entry in entries.of_parent(db, collection, str(skill.id)))
    return [entry for entry in found if turn.asker_readers.may_see(entry.audience)]
