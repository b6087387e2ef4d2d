"""A currency's name was taken for its code, and so was totalled apart from that currency."""

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    for name in ("ledger", "ledger_currencies"):
        table = sa.table(name, sa.column("currency"))
        for written, code in {"RMB": "CNY", "YEN": "JPY", "WON": "KRW"}.items():
            op.execute(table.update().where(table.c.currency == written).values(currency=code))
