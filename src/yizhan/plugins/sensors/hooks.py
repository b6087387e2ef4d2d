"""What sensors need beyond being channels."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.sensors.service import SensorRouter


def build(space: Space) -> Feature:
    sensing = SensorRouter(space.home, space.store, space.settings)
    return Feature(
        on_arrival=[sensing.launch],
        reviewers=[sensing.explain],
        after_turn=[sensing.pass_on],
        before_send=[sensing.before_send],
    )
