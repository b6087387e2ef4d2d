"""Only these places had a currency of their own, and everywhere else had USD."""

import json

import sqlalchemy as sa
from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    places = {
        "CNY": "Shanghai Urumqi Chongqing Harbin PRC",
        "HKD": "Hong_Kong",
        "MOP": "Macau",
        "TWD": "Taipei",
        "JPY": "Tokyo",
        "KRW": "Seoul",
        "SGD": "Singapore",
        "THB": "Bangkok",
        "MYR": "Kuala_Lumpur",
        "INR": "Kolkata",
        "GBP": "London",
        "CHF": "Zurich",
        "EUR": "Paris Berlin Madrid Rome Amsterdam Brussels Vienna Dublin Lisbon Helsinki Athens",
        "AUD": "Australia",
        "NZD": "Auckland",
        "CAD": "Toronto Vancouver Edmonton Winnipeg Halifax",
    }
    by_place = json.dumps({place: code for code, names in places.items() for place in names.split()})
    add = sa.text("INSERT INTO notes (owner, name, value) VALUES ('defaults', 'currencies', :value)")
    op.execute(add.bindparams(value=by_place))
