"""Whether, and how soon, to join talk that was not addressed to us."""

from collections.abc import Iterable

from yizhan.core.verdict import Verdict
from yizhan.pipeline.intents import words_of
from yizhan.plugin import Phrase
from yizhan.plugins.groups.bot_loops import BotLoopState
from yizhan.plugins.groups.config import GroupChatSettings
from yizhan.plugins.groups.group_state import GroupState, energy_at, repeated
from yizhan.plugins.groups.message_features import MessageFeatures, stable_random

NAME = 0.6
TOPIC = 0.5
QUESTION = 0.2
ACQUAINTANCE = 0.15
WELL_KNOWN_AFTER = 10
JUST_TALKED = 0.3
JUST_TALKED_SECONDS = 120.0

SOONEST_LOOK = 1.0
LATEST_LOOK = 15.0
STALE_SECONDS = 120.0
MOVED_ON_AFTER = 5

LOW_INTEREST = Phrase("it was not said to us, and its interest of {score:.2f} is under {least:.2f}")
SAID_ENOUGH = Verdict(
    "ignored",
    "share_used",
    Phrase("it was not said to us, and we have had our share of the talk"),
)
MOVED_ON = Verdict(
    "ignored",
    "topic_moved_on",
    Phrase("it was not said to us, and the talk has moved on"),
)
BOTS_TALK = Verdict("ignored", "from_bot", Phrase("a bot said it, and not to us"))
NOTHING_TO_ADD = Verdict(
    "ignored",
    "nothing_to_add",
    Phrase("it was not said to us, and we had nothing to add"),
)


def interest_in(
    remark: MessageFeatures, partner: BotLoopState, manners: GroupChatSettings, *, on_topic: bool = False
) -> float:
    """From 0 to 1. `on_topic` is by its meaning."""
    said = f" {_stems(remark.text)} "
    just_talked = abs(remark.at - partner.answered_at) < JUST_TALKED_SECONDS and not remark.social
    return min(
        1.0,
        NAME * _has(said, manners.names)
        + TOPIC * (on_topic or _has(said, manners.topics))
        + QUESTION * remark.asks
        + ACQUAINTANCE * min(1.0, partner.answers / WELL_KNOWN_AFTER)
        + JUST_TALKED * just_talked,
    )


def reason_not_to_join(
    state: GroupState, remark: MessageFeatures, interest: float, manners: GroupChatSettings, now: float
) -> Verdict | None:
    if remark.from_bot:
        return BOTS_TALK
    if interest < manners.threshold:
        return Verdict("ignored", "low_interest", LOW_INTEREST.filled(score=interest, least=manners.threshold))
    if now - remark.at > STALE_SECONDS:
        return MOVED_ON
    if round(state.credit + manners.share, 6) < 1:
        return SAID_ENOUGH
    return repeated(state, remark, addressed=False)


def join_time(state: GroupState, remark: MessageFeatures) -> float:
    """When to take a remark up. In a chat with little energy, people get the first chance to answer."""
    wait = SOONEST_LOOK + (LATEST_LOOK - SOONEST_LOOK) * (1 - energy_at(state, remark.at)) ** 2
    return remark.at + wait * (0.8 + 0.4 * stable_random(remark.text))


def _has(said: str, phrases: Iterable[str]) -> bool:
    return any(stems and f" {stems} " in said for stems in map(_stems, phrases))


def _stems(text: str) -> str:
    return " ".join(word.removesuffix("s") or word for word in words_of(text))
