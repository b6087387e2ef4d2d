"""The kernel's filters: may this sender use this channel, and was the message for us?"""

import logging

from yizhan.config.settings import BUILT_IN_CHANNELS, WEB_CHANNEL, CurrentSettings
from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.identity.end_users import account_of
from yizhan.identity.tables import accounts
from yizhan.pipeline.access_policy import admit
from yizhan.pipeline.addressing import NOT_TO_US, is_to_us
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.turn import Turn

ACCOUNT_REMOVED = Verdict("ignored", "account_removed", Phrase("the sender's account has been removed"), shut_out=True)
DEPARTED = Verdict("ignored", "departed", Phrase("a directory says that the sender has left"), shut_out=True)

log = logging.getLogger(__name__)


def filter_access(settings: CurrentSettings, hooks: PipelineHooks, db: Db, turn: Turn) -> Verdict | None:
    channel_id, _, name = account_of(turn.asker.identity).partition(":")
    if channel_id == WEB_CHANNEL and accounts.is_removed(db, name):
        return ACCOUNT_REMOVED
    if turn.asker.departed:
        return DEPARTED
    if turn.chat.channel in BUILT_IN_CHANNELS:
        return None  # Their senders have signed in, or have the run of the machine.
    channel = settings().channel(turn.chat.channel)
    verdict = admit(turn.asker, turn.chat.id, channel.allow if channel else ())
    if verdict and any(allows(db, turn) for allows in hooks.allow_lists):
        return None
    if verdict and turn.messages and turn.addressed_to_us:
        group = f" (or {turn.chat.platform_id!r}, for the whole group)" if turn.chat.is_group else ""
        log.warning(
            "Turned away %r (%s). To admit them, add %r%s to `allow` of the channel %s, or add %r to people.owners.",
            turn.asker.name,
            turn.asker.identity,
            turn.asker.identity.partition(":")[2],
            group,
            turn.chat.channel,
            turn.asker.identity,
        )
    return verdict


def filter_unaddressed(hooks: PipelineHooks, db: Db, turn: Turn) -> Verdict | None:
    return None if is_to_us(turn, hooks) or any(joins(turn) for joins in hooks.joins_in) else NOT_TO_US
