"""The knowledge base a page at a time, for the console."""

from sqlalchemy import select

from yizhan.core.sources import Entry
from yizhan.plugin import Db
from yizhan.plugins.knowledge.tables.documents import COLLECTION, DocumentRow, document_of, documents
from yizhan.search.tables import entries


def find_documents(db: Db, *, after: str, most: int, named: str = "", failed: bool = False) -> list[DocumentRow]:
    """By source. `named` is any part of the title, and `failed` keeps those that were not read in full."""
    query = select(documents).where(documents.c.source > after).order_by(documents.c.source).limit(most)
    if named:
        query = query.where(documents.c.title.icontains(named, autoescape=True))
    if failed:
        query = query.where((documents.c.failures != []) | (documents.c.writer != ""))
    return [document_of(row) for row in db.all(query)]


def passages(db: Db, source: str, *, after: int, most: int) -> list[Entry]:
    """In the document's order."""
    table = entries.entries
    query = select(table.c.id).where(table.c.collection == COLLECTION, table.c.parent == source, table.c.id > after)
    found = entries.get_many(db, [row.id for row in db.all(query.order_by(table.c.id).limit(most))])
    return [found[key] for key in sorted(found)]
