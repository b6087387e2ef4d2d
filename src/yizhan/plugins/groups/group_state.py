"""A group's running state, and how each message moves it."""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase
from yizhan.plugins.groups.message_features import MessageFeatures, similarity

REPEAT = Verdict("ignored", "repeated_message", Phrase("much the same remark has just been answered"))

ENERGY_HALF_LIFE = 300.0
ENERGY_GAIN = 0.5
MOST_CREDIT = 2.0
"""Small, so that a long spell of listening does not buy a spell of chatter."""
REMEMBERED = 5
CHORUS_SECONDS = 20.0
TOPIC_SECONDS = 600.0
ALIKE = 0.5


@frozen
class GroupState:
    credit: float = 0.0
    """Each message that we hear earns our share of one, and each that we say costs one."""
    energy: float = 0.0
    heard_at: float = 0.0
    answered: Sequence[tuple[float, Sequence[int]]] = ()
    """The time and gist of the last few remarks that we answered."""
    calls: int = 0
    """How often we have been called while asleep."""
    called_at: float = 0.0
    awake_until: float = 0.0
    interrupted: int = 0
    """The first message of the turn that `interruptions` counts."""
    interruptions: int = 0
    opened: Sequence[float] = ()
    """When we lately tried to break a silence."""


def energy_at(state: GroupState, at: float) -> float:
    return float(state.energy * 0.5 ** (max(at - state.heard_at, 0) / ENERGY_HALF_LIFE))


def after_message(state: GroupState, at: float, interest: float, earned: float) -> GroupState:
    energy = energy_at(state, at)
    return replace(
        state,
        credit=min(MOST_CREDIT, state.credit + earned),
        energy=energy + (1 - energy) * interest * ENERGY_GAIN,
        heard_at=at,
    )


def after_reply(state: GroupState, retort_to: MessageFeatures | None) -> GroupState:
    answered = [*state.answered, (retort_to.at, sorted(retort_to.gist))] if retort_to else state.answered
    return replace(state, credit=max(0.0, state.credit - 1), answered=answered[-REMEMBERED:])


def repeated(state: GroupState, remark: MessageFeatures, *, addressed: bool) -> Verdict | None:
    """Of what is said to us, only the very same remark within seconds is passed over, and never a question."""
    if addressed and (remark.asks or remark.social):
        return None
    seconds, alike = (CHORUS_SECONDS, 1.0) if addressed else (TOPIC_SECONDS, ALIKE)
    recent = (gist for at, gist in state.answered if abs(remark.at - at) <= seconds)
    return REPEAT if any(similarity(remark.gist, gist) >= alike for gist in recent) else None
