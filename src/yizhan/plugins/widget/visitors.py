"""Who a request is from."""

import hashlib
import re
from urllib.parse import quote

from fastapi import HTTPException

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.plugins.widget.config import WidgetSettings

LONGEST_SUBJECT = 100


@frozen
class Visitor:
    id: str
    name: str


def identify(widget: WidgetSettings, authorization: str, now: float) -> Visitor:
    """A `Bearer` is a token that the site signed, and a `Visitor` a random secret that their browser keeps."""
    scheme, _, proof = authorization.partition(" ")
    if scheme == "Bearer" and widget.secret:
        return _signed(proof, widget.secret.get_secret_value(), now)
    if scheme == "Visitor" and widget.anonymous and re.fullmatch(r"[0-9a-f]{32}", proof):
        # Staff see the id, so it must not give the secret away.
        digest = hashlib.sha256(proof.encode()).hexdigest()
        return Visitor(f"visitor-{digest[:24]}", f"Visitor {digest[:4]}")
    needed = (
        Phrase("The widget has no `secret` to check a token with.")
        if scheme == "Bearer"
        else Phrase("Sign in to the site.")
    )
    raise HTTPException(401, needed)


def _signed(token: str, secret: str, now: float) -> Visitor:
    import jwt

    try:
        # Times go by our own clock, and many sites' user ids are numbers.
        unchecked = {f"verify_{claim}": False for claim in ("exp", "iat", "sub")}
        claims = jwt.decode(token, secret, ["HS256"], {"require": ["sub", "exp"], **unchecked})  # type: ignore[arg-type]
        expired = not now < float(claims["exp"])
    except (jwt.InvalidTokenError, TypeError, ValueError) as error:
        raise HTTPException(401, Phrase("The site's token is not valid: {reason:phrase}", reason=error)) from None
    if expired:
        raise HTTPException(401, "The site's token has expired.")
    subject = str(claims["sub"])
    if not 0 < len(subject) <= LONGEST_SUBJECT or len(user := quote(subject, "@+", errors="surrogatepass")) > 400:
        raise HTTPException(
            401, Phrase("The token's `sub` needs 1 to {longest_subject} characters.", longest_subject=LONGEST_SUBJECT)
        )
    return Visitor(f"user-{user}", str(claims.get("name") or subject)[:60])
