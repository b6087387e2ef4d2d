"""What sensors need beyond being channels."""

from yizhan.app.space import Space
from yizhan.turns.background.sensing import Sensing
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    sensing = Sensing(space.home, space.store, space.settings)
    return Feature(
        on_arrival=[sensing.launch],
        reviewers=[sensing.explain],
        after_turn=[sensing.pass_on],
        before_send=[sensing.before_send],
    )
