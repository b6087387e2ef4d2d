"""What one file may cost."""

from pathlib import Path

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase

MIB = 1024 * 1024


@frozen
class ReadLimits:
    max_bytes: int = 200 * MIB
    max_expanded_bytes: int = 1024 * MIB
    """Everything inside a zip or an Office file, once unpacked."""
    max_members: int = 10_000
    max_characters: int = 20_000_000
    """Of the text that comes out, which the server has to hold."""
    max_memory_bytes: int = 2048 * MIB
    seconds: float = 300
    """For each file, and for each member of a zip."""

    def check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise over_limit(Phrase("The file is larger than {size}.", size=in_mib(self.max_bytes)))

    def check_characters(self, count: int) -> None:
        if count > self.max_characters:
            raise over_limit(
                Phrase(
                    "It comes to more than {max_characters:,} characters of text.", max_characters=self.max_characters
                )
            )

    def read(self, path: Path) -> bytes:
        """A pipe has no size to ask for, so the reading is bounded too."""
        self.check_size(path.stat().st_size)
        data = bytearray()
        with path.open("rb") as file:
            while chunk := file.read(MIB):
                data += chunk
                self.check_size(len(data))
        return bytes(data)


def in_mib(size: int) -> str:
    return f"{size / MIB:.4g} MiB"


def over_limit(what: Phrase) -> Problem:
    return Problem(what, next_step="Split it into smaller files.")
