"""The upkeep of daily caps. They are applied in `conversation.metering`."""

from yizhan.app.space import Space
from yizhan.store import budget
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    async def recount() -> None:
        """Totals were not kept while a cap was off."""
        if space.settings().budget.caps:
            await space.store.write(budget.recount)

    if space.simulated:
        # The copy holds real calls from after the virtual clock's start, and reservations that nobody here will settle.
        space.store.write_behind(budget.rewind, space.clock.now())
    return Feature(on_config=[recount])
