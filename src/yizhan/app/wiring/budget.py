"""The upkeep of daily caps. They are applied in `pipeline.budget.metering`."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.tables import budget


def build(space: Space) -> Feature:
    async def recount() -> None:
        """Totals were not kept while a cap was off."""
        if space.settings().budget.caps:
            await space.store.write(budget.recount)

    if space.simulated:
        # The copy holds real calls from after the virtual clock's start, and reservations that nobody here will settle.
        space.store.write_behind(budget.rewind, space.clock.now())
    return Feature(on_config=[recount])
