"""The owners' daily digest."""

from yizhan.app.space import Space
from yizhan.conversation.digest import DailyDigest, SendDigest
from yizhan.jobs.job import Handler
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    digest = DailyDigest(space.store, space.settings, space.clock)
    return Feature(jobs=[Handler(SendDigest, digest.send)], on_config=[digest.follow_config])
