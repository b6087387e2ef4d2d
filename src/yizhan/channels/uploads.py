"""What platforms share that take a file first, and a message that points to it afterwards."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field
from typing import get_args

import aiohttp

from yizhan.channels.wire import NoAnswer
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.events import File, MediaKind
from yizhan.core.frozen import frozen

EVERY_KIND: frozenset[MediaKind] = frozenset(get_args(MediaKind))
"""What a platform cannot show or play, it can still carry as a plain file."""

_SIGNATURES = {
    "png": (0, b"\x89PNG"),
    "jpeg": (0, b"\xff\xd8\xff"),
    "gif": (0, b"GIF8"),
    "webp": (8, b"WEBP"),
    "mp4": (4, b"ftyp"),
    "amr": (0, b"#!AMR"),
    "opus": (28, b"OpusHead"),
}


@frozen
class Upload:
    part: str
    """The name of the form's field that holds the file."""
    file: File
    fields: Mapping[str, str] = field(default_factory=dict)

    def form(self) -> aiohttp.FormData:
        """A new one for each attempt."""
        # Quoting would show a Chinese name as percent signs.
        form = aiohttp.FormData(self.fields, quote_fields=False)
        name = re.sub(r'[\x00-\x1f\x7f"\\]', "_", self.file.name) or "file"
        form.add_field(self.part, self.file.data, filename=name, content_type="application/octet-stream")
        return form


def kind_of(media_type: str) -> MediaKind:
    """For platforms where everything is a file. Only what a model can look at counts as a picture."""
    if media_type in ("image/png", "image/jpeg", "image/gif", "image/webp"):
        return "image"
    return "voice" if media_type.startswith("audio/") else "video" if media_type.startswith("video/") else "file"


def is_native(file: File, *formats: str, mib: int) -> bool:
    """Whether it is in a format, and of a size, that the platform shows or plays. Names are not to be trusted."""
    signatures = (_SIGNATURES[name] for name in formats)
    return len(file.data) <= mib * 2**20 and any(file.data.startswith(mark, at) for at, mark in signatures)


@contextmanager
def uploading(file: File, *, platform: str, mib: int) -> Iterator[None]:
    """Nobody sees an upload, so one with an unknown outcome is safe to repeat."""
    if len(file.data) > mib * 2**20:
        raise Undeliverable(
            "{platform} takes files of up to {mib} MiB.", next_step="Share a link instead.", platform=platform, mib=mib
        )
    try:
        yield
    except NoAnswer as error:
        raise SendLater(error.what) from None
