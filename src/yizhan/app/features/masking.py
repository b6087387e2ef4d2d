"""Hiding phone, ID and card numbers in what comes in."""

from yizhan.app.space import Space
from yizhan.gate.masking import mask
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    return Feature(masks=[lambda text: mask(text, space.settings().privacy.mask)])
