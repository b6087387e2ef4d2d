"""Bounds the routing figures, so that they cost the same however busy the router has been."""

from sqlalchemy import bindparam, func, select

from yizhan.store.db import Db
from yizhan.store.routes import routes

_latest = select(routes.c.at).order_by(routes.c.at.desc()).limit(bindparam("most")).subquery()
_START = select(func.min(_latest.c.at))


def start_of_latest(db: Db, most: int) -> float:
    return float(db.value(_START, most=most) or 0)
