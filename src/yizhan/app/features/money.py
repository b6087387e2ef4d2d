"""The upkeep of daily caps. They are applied in `conversation.metering`."""

import logging

from yizhan.app.space import Space
from yizhan.store import budget
from yizhan.turns.feature import Feature

log = logging.getLogger(__name__)


def build(space: Space) -> Feature:
    async def recount() -> None:
        """Totals were not kept while a cap was off."""
        settings = space.settings()
        if settings.budget.caps:
            await space.store.write(budget.recount)
        if any(cap.cost is not None for cap in settings.budget.caps):
            for name in (model.name for model in settings.models if model.price is None):
                log.warning("The model %s counts as free under `budget`. Give it a `price`, or cap tokens.", name)

    if space.simulated:
        # The copy holds real calls from after the virtual clock's start, and reservations that nobody here will settle.
        space.store.write_behind(budget.rewind, space.clock.now())
    return Feature(on_config=[recount])
