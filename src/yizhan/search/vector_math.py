"""Arithmetic on what models return."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

    Vectors = NDArray[float32]

STORED_AS = "<f2"


def unit_rows(rows: Sequence[Sequence[float]]) -> "Vectors":
    """Scaled to length 1. A row of zeros stays so."""
    import numpy

    matrix = numpy.nan_to_num(numpy.array(rows, numpy.float32), posinf=0, neginf=0)
    matrix /= numpy.linalg.norm(matrix, axis=1, keepdims=True).clip(min=1e-12)
    return matrix


def logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def logit(probability: float) -> float:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return math.log(probability / (1 - probability))
