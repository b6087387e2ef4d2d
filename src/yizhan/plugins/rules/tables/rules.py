"""Imported keyword rules, and how often any rule, imported or from the config, has answered."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Column, Double, Integer, Text, bindparam, delete, insert, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, upsert
from yizhan.db.locks import under_lock
from yizhan.plugin import Db, table
from yizhan.plugins.rules.config import RuleSettings

CHANGED = "rules:changed"

rules = table(
    "rules",
    Column("id", Id, primary_key=True),
    Column("source", Text, nullable=False),
    Column("match", Text, nullable=False),
    Column("pattern", Text, nullable=False),
    Column("reply", Text, nullable=False),
    person=None,
    rewind="kept",
    setup=True,
)
rule_hits = table(
    "rule_hits",
    Column("rule", Text, primary_key=True),
    Column("hits", Integer, nullable=False),
    Column("last_at", Double, nullable=False),
    person=None,
    rewind="kept",
)


@frozen
class Imported:
    id: int
    source: str
    rule: RuleSettings


_ADD = insert(rules)
_ALL = select(rules).order_by(rules.c.id)
_REMOVE = delete(rules).where(rules.c.id == bindparam("rule"))
_REMOVE_SOURCE = delete(rules).where(rules.c.source == bindparam("file"))
_hit = upsert(rule_hits)
_one_more = _hit.on_conflict_do_update(
    index_elements=["rule"], set_={"hits": rule_hits.c.hits + 1, "last_at": _hit.excluded.last_at}
)
_HIT = under_lock(_one_more, by="rule")
_HITS = select(rule_hits)


def imported(db: Db) -> list[Imported]:
    return [
        Imported(
            row.id, row.source, RuleSettings.model_construct(match=row.match, pattern=row.pattern, reply=row.reply)
        )
        for row in db.all(_ALL)
    ]


def replace_source(db: Db, source: str, new: Iterable[RuleSettings]) -> int:
    """Returns how many rules that file had before."""
    db.signal(CHANGED)
    before = db.run(_REMOVE_SOURCE, file=source)
    db.run_many(_ADD, ({"source": source, **rule.model_dump()} for rule in new))
    return before


def remove(db: Db, rule: int) -> int:
    db.signal(CHANGED)
    return db.run(_REMOVE, rule=rule)


def key_of(rule: RuleSettings) -> str:
    """A count outlives a new reply, a new import and a new place in the config."""
    return hashlib.sha256(f"{rule.match}:{rule.pattern}".encode(errors="replace")).hexdigest()[:32]


def count_hit(db: Db, rule: RuleSettings, now: float) -> None:
    db.send(_HIT, rule=key_of(rule), hits=1, last_at=now)


def hits(db: Db) -> dict[str, tuple[int, float]]:
    """The count and the last time, by `key_of`."""
    return {row.rule: (row.hits, row.last_at) for row in db.all(_HITS)}
