"""Checks on the wrappers that Office files come in, before any parser opens them."""

import zlib
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.documents.limits import ReadLimits, in_mib, over_limit

ZIP_MARK = b"PK\x03\x04"
OLE_MARK = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = 0x1


def damaged(cause: str | Phrase) -> Problem:
    return Problem(
        "The file is damaged ({cause:phrase}).",
        next_step="Open it, save a fresh copy and use that.",
        cause=str(cause)[:150],
    )


def encrypted() -> Problem:
    return Problem("The file is encrypted.", next_step="Save a copy without the password and use that.")


def too_expanded(limits: ReadLimits) -> Problem:
    return over_limit(Phrase("It unpacks to more than {size}.", size=in_mib(limits.max_expanded_bytes)))


def too_deep() -> Problem:
    return Problem("Its parts are nested too deeply.", next_step="Open it, save a fresh copy and use that.")


def ole_file(data: bytes) -> Any:
    """The container of Office's formats before 2007."""
    import olefile

    try:
        return olefile.OleFileIO(BytesIO(data))
    except (OSError, ValueError):
        raise damaged(Phrase("it is cut short")) from None


def unpacked(archive: ZipFile, entry: ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise encrypted()
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size)
    except NotImplementedError:
        raise Problem("Its compression method is not supported.", next_step="Unpack the zip first.") from None
    except (BadZipFile, zlib.error, EOFError, OSError, ValueError):
        raise damaged(Phrase("a part of it does not unpack")) from None


def check_container(data: bytes, limits: ReadLimits) -> None:
    if data.startswith(OLE_MARK) and "EncryptedPackage".encode("utf-16-le") in data:
        raise encrypted()
    if data.startswith(ZIP_MARK):
        try:
            with ZipFile(BytesIO(data)) as archive:
                expanded = sum(member.file_size for member in archive.infolist())
        except (BadZipFile, NotImplementedError, ValueError):
            raise damaged(Phrase("it is cut short")) from None
        if expanded > limits.max_expanded_bytes:
            raise too_expanded(limits)
