"""Answers a turn from the keyword rules, and lists them with their hits."""

import asyncio
from dataclasses import dataclass
from math import inf

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.readers import Audience
from yizhan.db.locks import Interleaved, within_chat
from yizhan.db.store import Store
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.rules.config import Rules, RuleSettings
from yizhan.plugins.rules.keywords import RuleMatcher
from yizhan.plugins.rules.tables import rules
from yizhan.search.terms import normalise

BY_RULE = answered("keyword_rule", Phrase("a keyword rule matched"))
TRUSTED_FOR = 60.0
"""Bounds the harm of a lost signal."""


@dataclass(frozen=True)
class RuleReport:
    id: int | None
    """None for a rule in the config."""
    source: str
    match: str
    pattern: str
    reply: str
    hits: int
    last_hit: float | None


def report(db: Db, settings: Settings) -> list[RuleReport]:
    hits = rules.hits(db)
    every: list[tuple[int | None, str, RuleSettings]] = [
        (None, "config.yaml", rule) for rule in settings.section(Rules).root
    ]
    every += [(each.id, each.source, each.rule) for each in rules.imported(db)]
    return [
        RuleReport(number, source, rule.match, rule.pattern, rule.reply, *hits.get(rules.key_of(rule), (0, None)))
        for number, source, rule in every
    ]


class RuleAnswers:
    """Holds the rules in memory, and reads them again when the config or an import changes them."""

    def __init__(self, store: Store, settings: CurrentSettings) -> None:
        self._store, self._settings = store, settings
        self._configured: tuple[RuleSettings, ...] | None = None
        self._rules: list[RuleSettings] = []
        self._book: RuleMatcher | None = None
        self._good_until = -inf
        self._loading = asyncio.Lock()

    async def matches(self, turn: Turn) -> RuleSettings | None:
        async with self._loading:
            if turn.now >= self._good_until or self._settings().section(Rules).root is not self._configured:
                await self._load(turn.now)
        # On a thread: a sheet may hold thousands of rules, and the first Chinese text loads a dictionary.
        return await asyncio.to_thread(self._book.find, turn.text) if self._book else None

    async def respond(self, turn: Turn, rule: RuleSettings) -> Outcome:
        return Outcome(
            BY_RULE,
            escape(rule.reply),
            fixed_reply=True,
            effects=(within_chat(lambda db: rules.count_hit(db, rule, turn.now), Interleaved(rules.key_of(rule))),),
            steps=(TraceStep("rule", rule.match), TraceStep("pattern", rule.pattern, Audience())),
        )

    async def _load(self, now: float) -> None:
        if self._good_until == -inf:
            self._store.signals.listen(rules.CHANGED, self._expire)
        configured, self._configured, self._good_until = self._settings().section(Rules).root, None, now + TRUSTED_FOR
        every = [*configured, *(each.rule for each in await self._store.read(rules.imported))]
        if every != self._rules:
            self._book = await asyncio.to_thread(RuleMatcher, every, normalise) if every else None
        self._rules, self._configured = every, configured

    def _expire(self, _: str) -> None:
        self._good_until = 0.0
