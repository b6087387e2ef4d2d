"""Whether someone who arranged work earlier is still let in when it falls due."""

from yizhan.agent.tasks import task_turn
from yizhan.config.settings import BUILT_IN_CHANNELS, CurrentSettings
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.pipeline.access import filter_access
from yizhan.pipeline.hooks import PipelineHooks


def access_denied(
    settings: CurrentSettings,
    hooks: PipelineHooks,
    db: Db,
    identity: str,
    chat: str,
    now: float,
    *,
    words: str = "",
    by_operator: bool = False,
) -> Verdict | None:
    """`words` are the person's own, if any. Work that the operator set up in their name needs no place on `allow`."""
    turn = task_turn(db, settings(), "", identity, chat, words, now)
    channel = turn.chat.channel
    # A channel that has left the config turns nobody away: what was due there goes to their linked accounts.
    has_door = channel in BUILT_IN_CHANNELS or (settings().channel(channel) is not None and not by_operator)
    return (filter_access(settings, hooks, db, turn) if has_door else None) or hooks.blocked(db, turn)
