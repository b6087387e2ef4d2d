"""Scheduled backups, retention and scrubbing."""

from yizhan.app.space import Space
from yizhan.app.upkeep import BackUp, Prune, Upkeep
from yizhan.conversation.scrubbing import EraseFromCopies, Scrub, SweepFiles
from yizhan.jobs.job import Handler
from yizhan.turns.feature import Feature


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
