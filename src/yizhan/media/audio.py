"""Tells kinds of recording apart by their first bytes, since platforms give voice no file name."""

from yizhan.core.errors import Problem

_MARKS = (
    (0, b"OggS", "ogg"),
    (0, b"RIFF", "wav"),
    (0, b"fLaC", "flac"),
    (0, b"#!AMR", "amr"),
    (0, b"\x1a\x45\xdf\xa3", "webm"),
    (4, b"ftyp", "m4a"),
    (0, b"\xff\xf1", "aac"),
    (0, b"\xff\xf9", "aac"),
    (0, b"ID3", "mp3"),
    (0, b"\xff", "mp3"),
)


def audio_format(data: bytes) -> str:
    """The usual extension, which is also a name that FFmpeg knows. Raises Problem."""
    for offset, mark, name in _MARKS:
        if data.startswith(mark, offset):
            return name
    if b"#!SILK" in data[:10]:
        raise Problem("The recording is in SILK format, which cannot be decoded.", next_step="Type the message.")
    raise unreadable_recording()


def unreadable_recording() -> Problem:
    return Problem("The recording is damaged or of an unknown kind.", next_step="Send it again, or type the message.")
