"""The second factor: six digits from an authenticator app (TOTP, RFC 6238)."""

import base64
import hmac
import secrets
import unicodedata

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from yizhan.db.connection import Db
from yizhan.identity.tables import accounts

STEP_SECONDS = 30
KEY = "^[A-Z2-7]{32}$"


def new_key() -> str:
    return base64.b32encode(secrets.token_bytes(20)).decode()


def setup_address(key: str, account: str) -> str:
    """What the app reads from a QR code."""
    return _generator(key).get_provisioning_uri(account, "Yizhan")


def step_of(key: str, typed: str, now: float) -> int | None:
    """The time step that a code is right for. A phone's clock may be one step off."""
    code, step = (
        "".join(unicodedata.normalize("NFKC", typed).split()).encode(errors="replace"),
        int(now // STEP_SECONDS),
    )
    near = (step, step - 1, step + 1)
    return next((n for n in near if hmac.compare_digest(_generator(key).generate(n * STEP_SECONDS), code)), None)


def use_code(db: Db, name: str, typed: str, now: float) -> bool:
    account = accounts.get(db, name)
    step = step_of(account.totp, typed, now) if account and account.totp else None
    if account is None or step is None or step <= (account.totp_step or 0):
        return False
    accounts.set_totp(db, name, account.totp, step)
    return True


def _generator(key: str) -> TOTP:
    # Authenticator apps support only SHA-1.
    return TOTP(base64.b32decode(key), 6, SHA1(), STEP_SECONDS)
