"""What sensors need beyond being channels."""

from yizhan.plugin import Context, Hooks, ordered
from yizhan.plugins.sensors.service import SensorRouter
from yizhan.plugins.workflows.api import FlowFolder


def setup(context: Context) -> Hooks:
    sensing = SensorRouter(FlowFolder(context), context.store, context.settings)
    return Hooks(
        on_arrival=[sensing.launch],
        reviewers=[ordered(400, sensing.explain)],
        after_turn=[ordered(300, sensing.pass_on)],
        before_send=[sensing.before_send],
    )
