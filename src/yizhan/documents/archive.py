"""The files inside a zip. Nothing is written to disk."""

import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from zipfile import ZipFile, ZipInfo

from yizhan.core.errors import Problem
from yizhan.documents.containers import encrypted, too_expanded
from yizhan.documents.decoding import encoding_of
from yizhan.documents.limits import ReadLimits, over_limit
from yizhan.documents.names import is_ignored

Load = Callable[[], bytes]

_ENCRYPTED, _UTF8_NAME, _UNICODE_PATH = 0x1, 0x800, 0x7075


def members(data: bytes, limits: ReadLimits, *, spent_bytes: int = 0) -> tuple[list[tuple[str, Load]], int]:
    """Each file's path and how to get it, and their size in all. `spent_bytes` is what outer zips have unpacked."""
    archive = ZipFile(BytesIO(data))
    entries = archive.infolist()
    if len(entries) > limits.max_members:
        raise over_limit(f"The zip holds more than {limits.max_members:,} files.")
    size = sum(entry.file_size for entry in entries)
    if spent_bytes + size > limits.max_expanded_bytes:
        raise too_expanded(limits)
    # Windows writes names in the local code page and does not say which. Together they give more to go on.
    encoding = encoding_of(b"\n".join(map(_raw_name, entries)))
    named = {_clean(_name(entry, encoding)): entry for entry in entries if not entry.filename.endswith("/")}
    found: list[tuple[str, Load]] = [
        (name, partial(_load, archive, entry, limits)) for name, entry in named.items() if not is_ignored(name)
    ]
    if not found:
        raise Problem("The zip has no files to read.", next_step="Check that it was saved in full, or remove it.")
    return found, size


def _raw_name(entry: ZipInfo) -> bytes:
    return b"" if entry.flag_bits & _UTF8_NAME else entry.orig_filename.encode("cp437")


def _name(entry: ZipInfo, encoding: str) -> str:
    if not (raw := _raw_name(entry)):
        return entry.filename
    for kind, body in _extra_fields(entry.extra):
        if kind == _UNICODE_PATH and body[1:5] == struct.pack("<L", zlib.crc32(raw)):
            return body[5:].decode(errors="replace")
    return raw.decode(encoding, "replace")


def _extra_fields(extra: bytes) -> Iterator[tuple[int, bytes]]:
    while len(extra) >= 4:
        kind, size = struct.unpack("<HH", extra[:4])
        yield kind, extra[4 : 4 + size]
        extra = extra[4 + size :]


def _clean(name: str) -> str:
    return "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def _load(archive: ZipFile, entry: ZipInfo, limits: ReadLimits) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise encrypted()
    limits.check_size(entry.file_size)
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size)
    except NotImplementedError:
        raise Problem("Its compression method is not supported.", next_step="Unpack the zip first.") from None
