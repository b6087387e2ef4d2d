"""Clones a git repository, within limits on time and disk. Everything here blocks."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from yizhan.plugin import Problem
from yizhan.plugins.workspace.api import disk_use

CLONE_SECONDS = 120
LOOK_EVERY = 0.1
SOURCE_FILES, SOURCE_BYTES = 20_000, 200 * 2**20
"""For a whole repository or zip, of which only a part may be skills."""
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "https:ssh:file", "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}


def too_large() -> Problem:
    return Problem(
        "It holds over {source_files:,} files or {source_bytes} MiB.",
        next_step="Copy out the skill that you want, and name its folder.",
        source_files=SOURCE_FILES,
        source_bytes=SOURCE_BYTES >> 20,
    )


def clone(url: str, folder: Path) -> None:
    _run(folder, "clone", "--quiet", "--depth=1", "--no-checkout", "--", url, str(folder))
    # A small download can stand for any number of files, so they are counted before they are written.
    with _git("-C", str(folder), "ls-tree", "-r", "-t", "-l", "HEAD") as listing:
        sizes = [line.split()[3] for line in islice(listing.stdout or (), SOURCE_FILES + 1)]
    if len(sizes) > SOURCE_FILES or sum(int(size) for size in sizes if size.isdigit()) > SOURCE_BYTES:
        raise too_large()
    if sizes:
        _run(folder, "-C", str(folder), "checkout", "--quiet", "--force", "HEAD")


def _run(folder: Path, *words: str) -> None:
    deadline, errors = time.monotonic() + CLONE_SECONDS, None
    with _git(*words) as process:
        while errors is None:
            with suppress(subprocess.TimeoutExpired):
                _, errors = process.communicate(timeout=LOOK_EVERY)
            if disk_use(folder / ".git", SOURCE_BYTES) > SOURCE_BYTES:
                raise too_large()
            if time.monotonic() > deadline:
                raise Problem(
                    "git took over {clone_seconds} seconds.",
                    next_step="Clone it, and name the folder.",
                    clone_seconds=CLONE_SECONDS,
                )
    if process.returncode:
        said = re.sub(r"(?<=://)[^/\s]*@", "", errors.decode(errors="replace")).strip().partition("\n")[0]
        raise Problem(
            "git could not clone it ({said}).", next_step="Give the address of the repository itself.", said=said
        )


@contextmanager
def _git(*words: str) -> Iterator["subprocess.Popen[bytes]"]:
    command, pipe = ["git", "-c", f"core.hooksPath={os.devnull}", *words], subprocess.PIPE
    try:
        process = subprocess.Popen(
            command, env=os.environ | _ENVIRONMENT, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except FileNotFoundError:
        raise Problem("git is not installed.", next_step="Install it, or download the skill as a zip.") from None
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                # The download is written by a child of git's.
                os.killpg(process.pid, signal.SIGKILL)
