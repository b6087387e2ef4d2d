"""A person's test questions and unanswered ones, for their export."""

from sqlalchemy import select

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.knowledge.tables import gaps
from yizhan.plugins.knowledge.tables.evaluations import questions


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    tests = db.all(select(questions.c.question).where(questions.c.asker.in_(identities)))
    return {
        "test_questions": [row._asdict() for row in tests],
        "unanswered": [vars(each) for each in gaps.asked_by(db, identities)],
    }
