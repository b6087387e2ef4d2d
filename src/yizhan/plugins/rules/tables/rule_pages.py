"""What the console does with imported rules and with the lists."""

from sqlalchemy import select, tuple_, update

from yizhan.plugin import Db
from yizhan.plugins.rules.config import RuleSettings
from yizhan.plugins.rules.tables.blocks import Listing, listings
from yizhan.plugins.rules.tables.rules import CHANGED, rules


def change_rule(db: Db, rule: int, new: RuleSettings) -> bool:
    """It keeps its place in the order."""
    db.signal(CHANGED)
    return bool(db.run(update(rules).where(rules.c.id == rule).values(new.model_dump())))


def listings_after(db: Db, after: Listing, now: float, most: int) -> list[Listing]:
    """Those in force, by kind and subject."""
    later = tuple_(*listings.primary_key) > (after.kind, after.subject, after.blocked)
    query = select(listings).where(later, listings.c.until.is_(None) | (listings.c.until > now))
    return [Listing(*row) for row in db.all(query.order_by(*listings.primary_key).limit(most))]
