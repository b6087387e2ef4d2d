"""Currencies: how an amount is shown, and which one an amount that names none is in."""

from decimal import Decimal

from yizhan.core.cldr import cldr
from yizhan.core.json import decode
from yizhan.core.readers import Person
from yizhan.db.tables import key_value
from yizhan.plugin import Db
from yizhan.plugins.ledger import tables

FALLBACK = "USD"
_DOLLARS = ("USD", "HKD", "TWD", "SGD", "AUD", "CAD", "NZD")
_SHARED = {"$": _DOLLARS, "¥": ("CNY", "JPY"), "元": ("CNY", *_DOLLARS[1:4], "MOP")}
"""Marks that several currencies use: the person's own if it is among them, else the first."""


def currency_of(mark: str, own: str) -> str:
    choices = _SHARED.get(mark, (mark or own,))
    return own if own in choices else choices[0]


def show(value: Decimal, currency: str) -> str:
    return f"{value:,.{0 if currency in ('JPY', 'KRW', 'VND') and not value % 1 else 2}f} {currency}"


def currency_for(db: Db, person: Person) -> str:
    """The one that they chose, or else their time zone's."""
    if chosen := tables.currency(db, person.identities):
        return chosen
    zone = person.timezone.key
    if stored := key_value.get(db, "defaults", "currencies"):
        by_place: dict[str, str] = decode(stored)
        return next((by_place[place] for place in zone.split("/") if place in by_place), FALLBACK)
    return currency_in(zone)


def keep_currency(db: Db, before: Person, after: Person) -> None:
    """When a zone changes unasked, as on a journey, a ledger that is in use stays in its currency."""
    usual = currency_for(db, before)
    if usual != currency_for(db, after) and tables.latest(db, before.identities, 1):
        tables.set_currency(db, before.identities, usual)


def currency_in(zone: str) -> str:
    """The first call reads the disk."""
    return cldr("currencies").get(zone, FALLBACK)
