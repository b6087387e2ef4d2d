"""Writes the few messages of ONNX's file format that a converted model needs. The `onnx` package takes 20 MB.

The format is Protocol Buffers, and each number below is that of a field in onnx.proto.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

ELEMENT_TYPES = {"float32": 1, "int8": 3, "int64": 7}
IR_VERSION = 8
LARGEST_INLINE_BYTES = 1024
PAGE_BYTES = 4096


def model(graph: bytes, operator_sets: Mapping[str, int]) -> bytes:
    versions = (_field(1, domain) + _field(2, version) for domain, version in operator_sets.items())
    return _field(1, IR_VERSION) + _field(7, graph) + _repeated(8, versions)


def graph(nodes: Iterable[bytes], constants: Iterable[bytes], inputs: Iterable[bytes], output: bytes) -> bytes:
    return (
        _repeated(1, nodes) + _field(2, "graph") + _repeated(5, constants) + _repeated(11, inputs) + _field(12, output)
    )


def node(
    operator: str, inputs: Iterable[str], outputs: Iterable[str], domain: str, attributes: Mapping[str, float]
) -> bytes:
    written = (
        _field(1, name)
        + (_field(3, value) + _field(20, 2) if isinstance(value, int) else _field(2, value) + _field(20, 1))
        for name, value in attributes.items()
    )
    return (
        _repeated(1, inputs) + _repeated(2, outputs) + _field(4, operator) + _repeated(5, written) + _field(7, domain)
    )


def value_info(name: str, element_type: str, shape: Sequence[int | str] = ()) -> bytes:
    """A size that is a name may be any. With no shape, the runtime works it out."""
    sizes = _repeated(1, (_field(1 if isinstance(size, int) else 2, size) for size in shape))
    tensor_type = _field(1, ELEMENT_TYPES[element_type]) + (sizes and _field(2, sizes))
    return _field(1, name) + _field(2, _field(1, tensor_type))


def tensor(name: str, array: Any, data_file: BinaryIO, location: str) -> bytes:
    """A large array is appended to `data_file`, which must end up beside the model under the name `location`."""
    described = _repeated(1, array.shape) + _field(2, ELEMENT_TYPES[array.dtype.name]) + _field(8, name)
    if array.nbytes <= LARGEST_INLINE_BYTES:
        return described + _field(9, array.tobytes())
    data_file.write(bytes(-data_file.tell() % PAGE_BYTES))
    place = {"location": location, "offset": data_file.tell(), "length": array.nbytes}
    data_file.write(array.tobytes())
    entries = (_field(1, key) + _field(2, str(value)) for key, value in place.items())
    return described + _repeated(13, entries) + _field(14, 1)


def _repeated(number: int, values: Iterable[float | str | bytes]) -> bytes:
    return b"".join(_field(number, value) for value in values)


def _field(number: int, value: float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
