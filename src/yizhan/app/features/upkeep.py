"""Scheduled backups and retention."""

from yizhan.app.space import Space
from yizhan.app.upkeep import BackUp, Prune, Upkeep
from yizhan.jobs.job import Handler
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    upkeep = Upkeep(space)
    return Feature(
        jobs=[Handler(BackUp, upkeep.back_up), Handler(Prune, upkeep.prune)],
        after_turn=[upkeep.prune_daily],
        on_config=[upkeep.follow_config],
    )
