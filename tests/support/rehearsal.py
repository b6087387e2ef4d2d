"""Rehearsing a world's traffic against a changed config."""

import json

from yizhan.app.rehearsal.replay import Rehearsals
from yizhan.core.rehearsal import RehearsalPlan


async def rehearse(world, since, changes=None, **options):
    config = None if changes is None else json.dumps(world.config | changes)
    return await Rehearsals(world.space).run(RehearsalPlan(since, config, **options))


def changes(report):
    return [each.change for each in report.comparisons]
