"""How long to wait before trying again."""


def backoff(failures: int, *, first: float = 1.0, longest: float = 300.0) -> float:
    return min(longest, first * 2.0 ** min(max(failures - 1, 0), 30))
