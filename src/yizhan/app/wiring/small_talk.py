"""Greetings and thanks."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.small_talk import SmallTalk


def build(space: Space) -> Feature:
    return Feature(responders=[SmallTalk(space.store, space.settings).respond])
