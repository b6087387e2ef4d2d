"""A forwarded chat as text."""

from collections.abc import Iterable


def forwarded(said: Iterable[str]) -> str:
    """Every line is marked as a quotation, so that none passes for the sender's own request. Empty if none has text."""
    lines = [f"> {line}" for message in said for line in message.splitlines() if line.strip()]
    return "\n".join(["[forwarded messages]", *lines]) if lines else ""
