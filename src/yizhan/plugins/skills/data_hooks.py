"""A person's skills, for their export."""

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.skills.tables import by_authors


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    keys = ("name", "description", "instructions", "published", "enabled")
    return {"skills": [{key: getattr(skill, key) for key in keys} for skill in by_authors(db, identities)]}
