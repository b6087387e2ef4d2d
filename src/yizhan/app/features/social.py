"""Greetings and thanks."""

from yizhan.app.space import Space
from yizhan.turns.feature import Feature
from yizhan.turns.responders.social import Social


def build(space: Space) -> Feature:
    return Feature(responders=[Social(space.store, space.settings).respond])
