"""The last lines that this process logged, kept for the console."""

import itertools
import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from yizhan.core.frozen import frozen
from yizhan.core.secrets import Secrets

MOST_LINES = 1000
LONGEST_LINE = 4000


@frozen
class LogLine:
    id: int
    at: float
    level: int
    """20 is information, 30 a warning and 40 an error."""
    text: str


class RecentLog(logging.Handler):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__(logging.INFO)
        self._secrets, self._ids = secrets, itertools.count(1)
        self._lines: deque[LogLine] = deque(maxlen=MOST_LINES)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            # Scrubbed before it is cut, as half a secret would not be recognised.
            text = self._secrets.scrub(self.format(record)).encode(errors="replace").decode()
        except (TypeError, ValueError):
            return self.handleError(record)
        if len(text) > LONGEST_LINE:  # A traceback says most at its end.
            text = f"{text[: LONGEST_LINE // 2]} […] {text[-LONGEST_LINE // 2 :]}"
        return self._lines.append(LogLine(next(self._ids), record.created, record.levelno, text))

    def newest_first(self) -> list[LogLine]:
        return list(self._lines)[::-1]


@contextmanager
def keeping_log(secrets: Secrets) -> Iterator[None]:
    handler = RecentLog(secrets)
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)


def recent_lines() -> list[LogLine]:
    """Newest first."""
    return next((each.newest_first() for each in logging.getLogger().handlers if isinstance(each, RecentLog)), [])
