"""The owners' daily digest."""

from yizhan.app.space import Space
from yizhan.jobs.job import Handler
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.reports.digest import DailyDigest, SendDigest


def build(space: Space) -> Feature:
    digest = DailyDigest(space.store, space.settings, space.clock)
    return Feature(jobs=[Handler(SendDigest, digest.send)], on_config=[digest.follow_config])
