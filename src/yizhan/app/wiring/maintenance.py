"""Scheduled backups, retention and scrubbing."""

from yizhan.app.maintenance import BackUp, Prune, Upkeep
from yizhan.app.space import Space
from yizhan.jobs.job import Handler
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.scrubbing import EraseFromCopies, Scrub, SweepFiles


def build(space: Space) -> Feature:
    upkeep = Upkeep(space)
    return Feature(
        jobs=[
            Handler(BackUp, upkeep.back_up),
            Handler(Prune, upkeep.prune),
            Handler(Scrub, upkeep.scrub_as_asked),
            Handler(SweepFiles, upkeep.sweep_files),
            Handler(EraseFromCopies, upkeep.erase_from_copies),
        ],
        after_turn=[upkeep.prune_daily],
        on_config=[upkeep.follow_config],
    )
