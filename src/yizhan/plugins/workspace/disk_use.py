"""How much of the disk a folder takes."""

import os
from contextlib import suppress
from pathlib import Path

LEAST = 16 * 1024
"""What an empty file counts as, so that a limit on size bounds the number of files too."""


def disk_use(top: Path, most: int) -> int:
    """In bytes. It stops counting once past `most`, and a folder that cannot be looked into is past it. Blocks."""
    used, folders = 0, [str(top)]
    while folders:
        try:
            with os.scandir(folders.pop()) as found:
                for entry in found:
                    with suppress(FileNotFoundError):
                        facts = entry.stat(follow_symlinks=False)
                        used += max(LEAST, facts.st_size, facts.st_blocks * 512)
                        folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
                    if used > most:
                        return used
        except (FileNotFoundError, NotADirectoryError):
            continue  # It is being changed as we look.
        except OSError:
            return most + 1
    return used
