from sqlalchemy import insert

from yizhan.store.people import identities


def link(db, *accounts):
    db.run_many(insert(identities), [{"identity": account, "person": accounts[0]} for account in accounts])
