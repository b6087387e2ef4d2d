"""Bounds the routing figures, so that they cost the same however busy the router has been."""

from sqlalchemy import bindparam, func, select

from yizhan.agent.tables.routes import routes
from yizhan.db.connection import Db

_latest = select(routes.c.at).order_by(routes.c.at.desc()).limit(bindparam("most")).subquery()
_START = select(func.min(_latest.c.at))


def start_of_latest(db: Db, most: int) -> float:
    return float(db.value(_START, most=most) or 0)
