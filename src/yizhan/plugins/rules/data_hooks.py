"""A person's entries in the lists, and their rate limit, for their export."""

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.rules.tables import blocks, rate_limits


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    return {
        "lists": [vars(listing) for listing in blocks.of_person(db, identities)],
        "rate_limit": vars(rate_limits.get(db, "person", min(identities))),
    }
