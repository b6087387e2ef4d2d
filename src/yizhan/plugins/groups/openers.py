"""Whether to break a silence."""

from dataclasses import replace
from datetime import datetime, time

from yizhan.core.clock import DAY
from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase
from yizhan.plugins.groups.config import GroupChatSettings
from yizhan.plugins.groups.group_state import GroupState, after_reply
from yizhan.plugins.groups.sleep import is_night

NIGHT = (time(23), time(7))
"""Where no sleeping hours are set. An answer at night was asked for, and an opener was not."""

SPOKE = Verdict("answered", "opener_sent", Phrase("the chat had gone quiet, and we spoke first"))
NOTHING_TO_SAY = Verdict(
    "ignored",
    "opener_no_topic",
    Phrase("the chat had gone quiet, and we had nothing to follow up"),
)
OVERTAKEN = Verdict(
    "ignored",
    "opener_overtaken",
    Phrase("we were about to speak first, but the chat changed meanwhile"),
)
NO_LULL = Verdict("ignored", "opener_not_quiet", Phrase("the chat has not just gone quiet"))
AT_NIGHT = Verdict("ignored", "opener_asleep", Phrase("the chat went quiet during sleeping hours"))
NO_SHARE = Verdict(
    "ignored",
    "opener_share_used",
    Phrase("the chat has gone quiet, but we have had our share of the talk"),
)
ENOUGH_TODAY = Verdict("ignored", "opener_daily_limit", Phrase("we have spoken first often enough today"))


def reason_not_to_open(
    state: GroupState, manners: GroupChatSettings, last_said: float, now: datetime
) -> Verdict | None:
    """`now` is on the chat's own clock."""
    lull = manners.lull_minutes * 60
    if not lull / 2 <= now.timestamp() - last_said <= lull * 2:
        return NO_LULL
    if is_night(manners.sleep_hours or NIGHT, now.time()):
        return AT_NIGHT
    if round(state.credit, 6) < 1:
        return NO_SHARE
    return ENOUGH_TODAY if len(_within_a_day(state, now.timestamp())) >= manners.openers_a_day else None


def after_attempt(state: GroupState, now: float) -> GroupState:
    """A try that came to nothing counts too, so that the caps also cap the cost."""
    return replace(after_reply(state, None), opened=[*_within_a_day(state, now), now])


def _within_a_day(state: GroupState, now: float) -> list[float]:
    return [at for at in state.opened if now - at < DAY]
