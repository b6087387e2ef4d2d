"""Scheduled backups, retention and scrubbing."""

from yizhan.app.maintenance import BackUp, Maintenance, Prune
from yizhan.app.space import Space
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.scrubbing import EraseFromCopies, Scrub, SweepFiles


def build(space: Space) -> Feature:
    upkeep = Maintenance(space)
    return Feature(
        jobs=[
            JobHandler(BackUp, upkeep.back_up),
            JobHandler(Prune, upkeep.prune),
            JobHandler(Scrub, upkeep.scrub_as_asked),
            JobHandler(SweepFiles, upkeep.sweep_files),
            JobHandler(EraseFromCopies, upkeep.erase_from_copies),
        ],
        after_turn=[upkeep.prune_daily],
        on_config=[upkeep.apply_config],
    )
