"""The owners' daily digest."""

from yizhan.app.space import Space
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.reports.digest import DailyDigest, SendDailyDigest


def build(space: Space) -> Feature:
    digest = DailyDigest(space.store, space.settings, space.clock)
    return Feature(jobs=[JobHandler(SendDailyDigest, digest.send)], on_config=[digest.apply_config])
