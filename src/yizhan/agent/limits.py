"""How long a run may go on, and how to tell that it is going round in circles."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from yizhan.config.settings import BUILT_IN_CHANNELS, Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.pipeline.access_policy import admit
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.turn import Turn
from yizhan.tools.access import has_role
from yizhan.tools.tool import Who

TASK_FACTOR = 5
"""Nobody waits for a task, so it gets this many times a turn's rounds and time."""
GUEST_SECONDS = 300.0
GROUP_PATIENCE = 300.0
"""Seconds for which a run may keep somebody else in its group waiting."""
MOST_REPEATS = 5
"""Rounds in a row in which every call failed, or was made before and gave the same result."""
MOST_FRUITLESS = 20
"""Rounds in a row in which no read gave a new result, and no write was a new one."""
WARN_AT = 0.6
"""Of either."""


@frozen
class Limit:
    code: str
    reason: Phrase


ROUNDS = Limit("step_limit", Phrase("the limit on steps was reached"))
TIME = Limit("time_limit", Phrase("the time limit was reached"))
STUCK = Limit("no_progress", Phrase("the last steps made no progress"))
OTHERS_WAIT = Limit("others_waiting", Phrase("others in this group are waiting"))
BUDGET = Limit("budget_spent", Phrase("today's budget is used up"))
MODEL_FAILED = Limit("model_failed", Phrase("the model stopped answering"))
LIMIT_CODES = frozenset(limit.code for limit in (ROUNDS, TIME, STUCK, OTHERS_WAIT, BUDGET, MODEL_FAILED))


@frozen
class Allowance:
    rounds: int
    stranger_rounds: int
    seconds: float


def allowance_for(turn: Turn, settings: Settings) -> Allowance:
    agent = settings.agent
    few = min(agent.guest_rounds, agent.max_rounds)
    if not turn.messages:
        return Allowance(agent.max_rounds * TASK_FACTOR, few * TASK_FACTOR, agent.deadline * TASK_FACTOR)
    if turn.messages[0].from_bot or (turn.chat.is_group and not _has_standing(turn.asker, settings)):
        return Allowance(few, few, min(GUEST_SECONDS, agent.deadline))
    return Allowance(agent.max_rounds, few, agent.deadline)


def is_stranger(db: Db, turn: Turn, settings: Settings, hooks: PipelineHooks) -> bool:
    """Whether they are here only because the channel lets everyone in."""
    asker, here = turn.asker, settings.channel(turn.chat.channel)
    if asker.guest:
        return True
    if here is None or "*" not in here.allow or _has_standing(asker, settings):
        return False
    named = any(_is_named(replace(asker, identity=identity), settings) for identity in asker.identities)
    return not (named or any(allows(db, turn) for allows in hooks.allow_lists))


def _has_standing(person: Person, settings: Settings) -> bool:
    return bool(person.groups) or has_role(person, Who.TRUSTED, settings.tools)


def _is_named(account: Person, settings: Settings) -> bool:
    channel_id = account.identity.partition(":")[0]
    if channel := settings.channel(channel_id):
        return admit(account, account.identity, set(channel.allow) - {"*"}) is None
    return channel_id in BUILT_IN_CHANNELS


@frozen
class Attempt:
    call: Hashable
    result: Hashable
    failed: bool
    writes: bool


@dataclass
class LoopGuard:
    _pairs: set[Hashable] = field(default_factory=set)
    _fruit: set[Hashable] = field(default_factory=set)
    _repeats: int = 0
    _fruitless: int = 0

    def note(self, round_: Sequence[Attempt]) -> None:
        pairs = {(each.call, each.result) for each in round_ if not each.failed}
        fruit = {each.call if each.writes else each.result for each in round_ if not each.failed}
        self._repeats = self._repeats + 1 if pairs <= self._pairs else 0
        self._fruitless = self._fruitless + 1 if fruit <= self._fruit else 0
        self._pairs |= pairs
        self._fruit |= fruit

    def start_afresh(self) -> None:
        self._repeats = self._fruitless = 0

    @property
    def should_warn(self) -> bool:
        return self._repeats == int(MOST_REPEATS * WARN_AT) or self._fruitless == int(MOST_FRUITLESS * WARN_AT)

    @property
    def is_stuck(self) -> bool:
        return self._repeats >= MOST_REPEATS or self._fruitless >= MOST_FRUITLESS
