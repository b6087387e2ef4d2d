"""The toolbox."""

from yizhan.app.space import Space
from yizhan.tools.toolbox import Toolbox
from yizhan.turns.feature import Feature


def build_toolbox(space: Space) -> Toolbox:
    return Toolbox(lambda: space.features.tools, space.secrets)


def build(space: Space) -> Feature:
    return Feature()
