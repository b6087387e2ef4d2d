"""The token that a client gets for its login code. It is signed, so nothing is stored."""

import hmac
from dataclasses import field

from yizhan.channels.wire import same_secret
from yizhan.core.frozen import frozen

LIFETIME = 7 * 86400


@frozen
class Sessions:
    channel: str
    secret: str = field(repr=False)

    def issue(self, user: str, now: float) -> str:
        claim = f"{user}.{int(now + LIFETIME)}"
        return f"{claim}.{self._signature(claim)}"

    def user_of(self, token: str, now: float) -> str | None:
        claim, _, signature = token.rpartition(".")
        if not same_secret(signature, self._signature(claim)):
            return None
        user, _, expiry = claim.rpartition(".")
        return user if now < int(expiry) else None

    def _signature(self, claim: str) -> str:
        signed = f"yizhan session\n{self.channel}\n{claim}".encode(errors="replace")
        return hmac.new(self.secret.encode(), signed, "sha256").hexdigest()
