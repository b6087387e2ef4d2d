"""Calls a PDFium function for many characters or objects at once.

A page needs thousands of calls, and the bindings' typed pointers cost several times what PDFium spends on each.
Here handles are plain integers, and results are written straight into arrays.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pypdfium2 import raw

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def address(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


@cache
def function(name: str) -> Callable[..., Any]:
    """The function with integers in place of its pointers."""
    original = getattr(raw, name)
    result, *arguments = (
        ctypes.c_void_p if hasattr(kind, "contents") else kind for kind in (original.restype, *original.argtypes)
    )
    return ctypes.PYFUNCTYPE(result, *arguments)(address(original))


def results(name: str, items: Sequence[int], *, of: int | None = None) -> Integers:
    """What the function returns for each item. `of` is a first argument that all the calls share."""
    shared = [] if of is None else [repeat(of)]
    return np.array([value or 0 for value in map(function(name), *shared, items)], np.int64)


def outputs(name: str, items: Sequence[int], kind: type, width: int, *, of: int | None = None) -> Floats:
    """A row of `width` values for each item, which the function writes through its pointers. Zeros where it fails."""
    shared = [] if of is None else [repeat(of)]
    pointers = len(getattr(raw, name).argtypes) - len(shared) - 1
    values: NDArray[Any] = np.zeros((len(items), width), kind)
    start, size = values.ctypes.data, values.itemsize
    targets = [range(start + n * size, start + values.nbytes, width * size) for n in range(pointers)]
    list(map(function(name), *shared, items, *targets))
    values[~np.isfinite(values)] = 0
    return values.astype(np.float64)


def name_of(name: str, handle: int) -> str:
    """For the functions that write a name into a buffer of bytes."""
    buffer = ctypes.create_string_buffer(256)
    function(name)(handle, buffer, len(buffer))
    return buffer.value.decode("latin-1")
