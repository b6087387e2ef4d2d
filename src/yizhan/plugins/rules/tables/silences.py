"""How often messages were ignored with a given verdict code."""

from sqlalchemy import bindparam, func, select, text

from yizhan.pipeline.tables.traces import traces
from yizhan.plugin import Db

MOST_COUNTED = 1000
"""A flood must not slow the page that shows it."""

_IGNORED = text("verdict = 'ignored'")


_then = (traces.c.code == bindparam("why"), traces.c.at >= bindparam("start"), traces.c.at < bindparam("end"))
_COUNT = select(func.count()).select_from(select(traces.c.at).where(_IGNORED, *_then).limit(MOST_COUNTED).subquery())


def count(db: Db, code: str, start: float, end: float) -> int:
    return int(db.value(_COUNT, why=code, start=start, end=end))
