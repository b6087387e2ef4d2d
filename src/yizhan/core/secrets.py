"""Keeps keys and tokens out of logs, traces and errors."""

from urllib.parse import quote

SHORTEST_SECRET = 6
"""Hiding anything shorter would eat ordinary words."""


class Secrets:
    def __init__(self) -> None:
        self._longest_first: tuple[str, ...] = ()

    def add(self, secret: str) -> None:
        """For the config's secrets, and for tokens that are issued while running."""
        if len(secret) >= SHORTEST_SECRET and secret not in self._longest_first:
            known = {*self._longest_first, secret, quote(secret, safe="")}
            self._longest_first = tuple(sorted(known, key=len, reverse=True))

    def scrub(self, text: str) -> str:
        for secret in self._longest_first:
            text = text.replace(secret, "[secret]")
        return text
