"""Linking accounts: one asks for a code, and the other enters it and confirms."""

import hashlib
import hmac
import secrets
import unicodedata

from yizhan.db.connection import Db
from yizhan.identity.tables import link_codes, people

ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"
GROUP = 4
CODE_PATTERN = "-".join([f"[{ALPHABET}]{{{GROUP}}}"] * 3)
LIFE_SECONDS = 600
MOST_ATTEMPTS = 5
"""On one code from all accounts together, and from one account in an hour."""
ATTEMPT_SECONDS = 3600


class TooManyAttempts(Exception):
    pass


def issue(db: Db, issuer: str, now: float) -> str:
    while True:
        groups = ["".join(secrets.choice(ALPHABET) for _ in range(GROUP)) for _ in range(3)]
        if link_codes.add(db, groups[0], _digest("".join(groups)), issuer, now, now + LIFE_SECONDS):
            return "-".join(groups)


def claim(db: Db, claimant: str, typed: str, now: float) -> str | None:
    """Returns whose code it is, and nobody else can then use it. None if it is wrong, used or expired."""
    if link_codes.count_attempt_by(db, claimant, now, now + ATTEMPT_SECONDS) > MOST_ATTEMPTS:
        raise TooManyAttempts
    text = _normal(typed)
    code = link_codes.count_attempt_on(db, text[:GROUP], now)
    if code is None or code.attempts > MOST_ATTEMPTS or not hmac.compare_digest(code.digest, _digest(text)):
        return None
    if code.issuer != claimant:
        link_codes.claim(db, code.selector, claimant)
    return code.issuer


def confirm(db: Db, claimant: str, now: float) -> str | None:
    """Returns the account that the claimant is now linked with, if they had claimed a code."""
    if issuer := link_codes.take_claimed(db, claimant, now):
        people.link(db, issuer, claimant)
    return issuer


def void(db: Db, typed: str) -> None:
    """For a code that others have seen."""
    link_codes.remove(db, _digest(_normal(typed)))


def unlink(db: Db, identity: str) -> None:
    # A code that was asked for beforehand would let the account back in.
    link_codes.revoke(db, frozenset(account.identity for account in people.linked(db, identity)))
    people.unlink(db, identity)


def _normal(typed: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed).upper()))


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()
