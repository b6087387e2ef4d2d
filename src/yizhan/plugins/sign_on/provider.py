"""What every sign-on provider does, and what it tells of a user."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol

from yizhan.core.frozen import frozen
from yizhan.identity.tables.accounts import Role
from yizhan.plugin import Problem
from yizhan.web.access import hash_secret

Reason = Literal["expired", "declined", "not_allowed", "closed", "taken", "failed"]


class Refused(Problem):
    """The user is shown only the reason. The words are for the log."""

    def __init__(self, reason: Reason, what: str) -> None:
        super().__init__(what)
        self.reason = reason


@frozen
class Attempt:
    """One trip to the provider. All of it comes from a secret in the browser's cookie, so the server stores nothing."""

    secret: str
    callback: str

    @property
    def state(self) -> str:
        return hash_secret(f"state:{self.secret}")

    @property
    def nonce(self) -> str:
        return hash_secret(f"nonce:{self.secret}")

    @property
    def verifier(self) -> str:
        return hash_secret(f"verifier:{self.secret}")


@frozen
class User:
    issuer: str
    subject: str
    """With the issuer, the only thing by which a returning user is known."""
    username: str = ""
    name: str = ""
    email: str | None = None
    """Only if it is verified."""
    identity: str | None = None
    """Theirs on a chat channel."""
    groups: Sequence[str] = ()
    role: Role | None = None
    """None leaves the role to the owners."""


class Provider(Protocol):
    async def address(self, attempt: Attempt) -> str:
        """Where the browser is sent."""

    async def user(self, attempt: Attempt, query: Mapping[str, str]) -> User:
        """Given the query with which the browser came back."""

    async def check(self) -> str: ...
