"""The files inside a zip or attached to a message. Nothing is written to disk."""

import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import PurePosixPath
from urllib.parse import unquote
from zipfile import ZipFile, ZipInfo

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.documents.containers import too_expanded, unpacked
from yizhan.documents.decoding import encoding_of
from yizhan.documents.limits import ReadLimits, over_limit
from yizhan.documents.names import FORMATS, is_ignored, suffix_of

_UTF8_NAME, _UNICODE_PATH = 0x800, 0x7075
_NOT_FOR_READERS = (".js", ".map", ".svg", ".otf", ".webmanifest", ".thmx")
_ADDRESS = re.compile(r"""(?:src=["']?|\]\()([^"'<>()?#\n]{1,500})""", re.IGNORECASE)
_LARGEST_ICON = 2048


@frozen
class Member:
    path: str
    load: Callable[[], bytes]
    in_page: bool = False
    """A picture that a page in the same zip shows, and lists as left out. It is no failure if it cannot be read."""


def members(data: bytes, limits: ReadLimits, *, spent_bytes: int = 0) -> tuple[list[Member], int]:
    """The files, and their size in all. `spent_bytes` is what outer zips have unpacked."""
    archive = ZipFile(BytesIO(data))
    entries = archive.infolist()
    if len(entries) > limits.max_members:
        raise over_limit(Phrase("The zip holds more than {max_members:,} files.", max_members=limits.max_members))
    size = sum(entry.file_size for entry in entries)
    if spent_bytes + size > limits.max_expanded_bytes:
        raise too_expanded(limits)
    # Windows writes names in the local code page and does not say which. Together they give more to go on.
    encoding = encoding_of(b"\n".join(map(_raw_name, entries)))
    named = {_clean(_name(entry, encoding)): entry for entry in entries if not entry.filename.endswith("/")}
    found = [
        Member(name, partial(_load, archive, entry, limits)) for name, entry in named.items() if not is_ignored(name)
    ]
    if pages := [member for member in found if FORMATS.get(suffix_of(member.path)) in ("html", "markdown")]:
        found = list(_without_assets(found, pages, named))
    if not found:
        raise Problem("The zip has no files to read.", next_step="Check that it was saved in full, or remove it.")
    return found, size


def attached(files: Iterable[tuple[str, bytes]]) -> tuple[list[Member], int]:
    named: dict[str, bytes] = {}
    for name, data in files:
        name = _clean(name) or "attachment"
        named[f"{len(named) + 1}/{name}" if name in named else name] = data
    return [Member(name, partial(bytes, data)) for name, data in named.items()], sum(map(len, named.values()))


def _without_assets(found: list[Member], pages: list[Member], entries: dict[str, ZipInfo]) -> Iterator[Member]:
    """A wiki's export also holds the scripts and icons of its pages."""
    shown: set[str] = set()
    for page in pages:
        with suppress(Problem):  # It fails when its own turn comes.
            addresses = _ADDRESS.findall(page.load().decode(errors="replace"))
            shown.update(PurePosixPath(unquote(address.strip())).name for address in addresses)
    for member in found:
        path = PurePosixPath(member.path)
        is_picture = FORMATS.get(suffix_of(path.name)) == "ocr"
        is_icon = is_picture and (entries[member.path].file_size <= _LARGEST_ICON or "icons" in path.parts)
        if not is_icon and suffix_of(path.name) not in _NOT_FOR_READERS:
            yield Member(member.path, member.load, in_page=is_picture and path.name in shown)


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
    limits.check_size(entry.file_size)
    return unpacked(archive, entry)
