"""How far an import has got: on a terminal a bar, and in a log a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress as Bar

from yizhan.cli.common import printable
from yizhan.plugins.knowledge.progress import OnProgress, Progress

LINE_SECONDS = 3


@contextmanager
def shown_progress() -> Iterator[OnProgress]:
    if not sys.stderr.isatty():
        yield _lines()
        return
    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Looking", total=None)

        def update(progress: Progress) -> None:
            done = progress.files_read + progress.reading.pages_read / max(progress.reading.pages, 1)
            bar.update(task, completed=done, total=progress.files, description=escape(_described(progress)[-60:]))

        yield update


def _lines() -> OnProgress:
    last = time.monotonic()

    def note(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= LINE_SECONDS:
            last = time.monotonic()
            files = f" (file {progress.files_read + 1:,} of {progress.files:,})" if progress.files > 1 else ""
            print(f"Reading {_described(progress)}{files}", file=sys.stderr)

    return note


def _described(progress: Progress) -> str:
    reading = progress.reading
    return printable(reading.title) + (f", page {reading.pages_read:,} of {reading.pages:,}" if reading.pages else "")
