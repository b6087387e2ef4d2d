"""The long connection's one protobuf message. Nine fields do not earn a protobuf runtime's import time."""

from collections.abc import Iterator, Mapping
from dataclasses import field

from yizhan.core.frozen import frozen

CONTROL, DATA = 0, 1

_VARINT, _BYTES = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}
_SEQ_ID, _LOG_ID, _SERVICE, _METHOD, _HEADER, _PAYLOAD = 1, 2, 3, 4, 5, 8
_KEY, _VALUE = 1, 2
_MOST_UNFINISHED, _MOST_PARTS, _MOST_HELD = 64, 1000, 50 * 2**20


@frozen
class Frame:
    method: int
    service: int
    headers: Mapping[str, str]
    payload: bytes = field(default=b"", repr=False)
    seq_id: int = 0
    log_id: int = 0
    others: tuple[tuple[int, bytes], ...] = ()
    """Fields that we do not read, kept because an acknowledgement is the same frame sent back."""


def encode(frame: Frame) -> bytes:
    # This is proto2: the four numbers are required, so they are written even when zero.
    numbers = {_SEQ_ID: frame.seq_id, _LOG_ID: frame.log_id, _SERVICE: frame.service, _METHOD: frame.method}
    strings = [
        (_HEADER, _string(_KEY, key.encode()) + _string(_VALUE, value.encode())) for key, value in frame.headers.items()
    ]
    strings += sorted([*frame.others, *([(_PAYLOAD, frame.payload)] if frame.payload else [])])
    return b"".join(
        [_varint(number << 3 | _VARINT) + _varint(value) for number, value in numbers.items()]
        + [_string(number, value) for number, value in strings]
    )


def decode(data: bytes) -> Frame:
    """Raises ValueError if this is not a frame."""
    numbers: dict[int, int] = {}
    headers: dict[str, str] = {}
    strings: dict[int, bytes] = {}
    for number, value in _fields(data):
        if isinstance(value, int):
            numbers[number] = value
        elif number == _HEADER:
            pair = {n: text.decode() for n, text in _fields(value) if isinstance(text, bytes)}
            headers[pair.get(_KEY, "")] = pair.get(_VALUE, "")
        else:
            strings[number] = value
    if not numbers.keys() >= {_SEQ_ID, _LOG_ID, _SERVICE, _METHOD}:
        raise ValueError("a required field is missing")
    payload = strings.pop(_PAYLOAD, b"")
    return Frame(
        numbers[_METHOD], numbers[_SERVICE], headers, payload, numbers[_SEQ_ID], numbers[_LOG_ID], (*strings.items(),)
    )


class FrameAssembler:
    """Puts together an event that was cut into several frames, which may come in any order."""

    def __init__(self) -> None:
        self._unfinished: dict[str, dict[int, bytes]] = {}

    def add(self, frame: Frame) -> bytes | None:
        """The whole payload, once this frame completes it."""
        total = int(frame.headers.get("sum", 1))
        if total <= 1:
            return frame.payload
        if total > _MOST_PARTS:
            raise ValueError("it is one of too many parts")
        message = frame.headers.get("message_id", "")
        parts = self._unfinished.pop(message, {})
        parts[int(frame.headers.get("seq", 0))] = frame.payload
        if len(parts) >= total:
            return b"".join(parts[seq] for seq in sorted(parts))
        self._unfinished[message] = parts
        while len(self._unfinished) > _MOST_UNFINISHED or self._held() > _MOST_HELD:
            del self._unfinished[next(iter(self._unfinished))]
        return None

    def _held(self) -> int:
        return sum(len(part) for parts in self._unfinished.values() for part in parts.values())


def _varint(value: int) -> bytes:
    written = bytearray()
    while value > 0x7F:
        written.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*written, value])


def _string(number: int, value: bytes) -> bytes:
    return _varint(number << 3 | _BYTES) + _varint(len(value)) + value


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, at + index + 1
    raise ValueError("a number is cut short")


def _fields(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        number, kind = tag >> 3, tag & 7
        if kind in _FIXED_WIDTHS:
            at += _FIXED_WIDTHS[kind]
        elif kind == _VARINT:
            value, at = _read_varint(data, at)
            yield number, value
        elif kind == _BYTES:
            length, at = _read_varint(data, at)
            yield number, data[at : at + length]
            at += length
        else:
            raise ValueError("a field is of an unknown kind")
    if at > len(data):
        raise ValueError("a field is cut short")
