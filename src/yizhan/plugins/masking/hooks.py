"""Hiding phone, ID and card numbers in what comes in."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.masking.service import mask


def build(space: Space) -> Feature:
    return Feature(masks=[lambda text: mask(text, space.settings().privacy.mask)])
