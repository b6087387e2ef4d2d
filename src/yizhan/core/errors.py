"""The error that people read."""


class Problem(Exception):
    """Something a person can put right: what happened, and what to do next."""

    def __init__(self, what: str, *, next_step: str = "") -> None:
        super().__init__(f"{what} {next_step}".strip())
        self.what = what
        self.next_step = next_step


def missing_extra(feature: str, extra: str) -> Problem:
    return Problem(
        f"{feature} needs the {extra!r} extra, which is not installed.",
        next_step=f"With the Python that runs Yizhan, run `pip install '.[{extra}]'` in its source folder, "
        "or with its wheel's path in place of the dot.",
    )


def describe(error: BaseException) -> str:
    """One line for a log, a trace or a dead letter."""
    if isinstance(error, BaseExceptionGroup):
        return "; ".join(map(describe, error.exceptions))
    return str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}".removesuffix(": ")
