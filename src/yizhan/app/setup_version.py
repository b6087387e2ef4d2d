"""Tells whether the stored part of a space's set-up has changed: its documents, lists, rules, skills and groups."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import or_, select

from yizhan.db.connection import Db
from yizhan.db.declaration import PluginSchema
from yizhan.identity.tables.people import identities
from yizhan.search.tables import entries

_rights = identities.c["identity", "owner", "granted", "departed"]
_RIGHTS = select(*_rights).where(or_(identities.c.owner, identities.c.departed, identities.c.granted.is_not(None)))


def setup_version(db: Db, schemas: Sequence[PluginSchema]) -> str:
    """It stays the same while people merely talk."""
    marked = (table for schema in schemas for table in schema.tables if table.info["setup"] is not False)
    queries = [_RIGHTS, *(select(table).where(table.info["setup"]) for table in marked)]
    rows = [sorted(map(repr, db.all(query))) for query in queries]
    return hashlib.sha256(ascii([entries.heads(db).get(entries.DOCUMENTS), rows]).encode()).hexdigest()
