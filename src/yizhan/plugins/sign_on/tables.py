"""Which account each of a provider's users has."""

from sqlalchemy import Column, Text, select

from yizhan.plugin import Db, table

# Like the account itself, a row outlasts erasure, or a removed user would simply be given a new account.
subjects = table(
    "sign_on_subjects",
    Column("subject", Text, primary_key=True),
    Column("account", Text, nullable=False, index=True),
    person=None,
    rewind="kept",
)


def account_of(db: Db, subject: str) -> str | None:
    found: str | None = db.value(select(subjects.c.account).where(subjects.c.subject == subject))
    return found


def add(db: Db, subject: str, account: str) -> None:
    db.run(subjects.insert(), subject=subject, account=account)
