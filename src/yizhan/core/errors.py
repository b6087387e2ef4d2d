"""The error that people read."""

from yizhan.core.language import Phrase, sentences


class Problem(Exception):
    """Something a person can put right: what happened, and what to do next.

    Both texts are keys in the catalogues, and share the slots. `field` is the dotted name of the input at fault.
    """

    def __init__(
        self, what: str | Phrase, /, *, next_step: str | Phrase = "", field: str = "", **slots: object
    ) -> None:
        slots = {name: slot.phrase if isinstance(slot, Problem) else slot for name, slot in slots.items()}
        self.what = what if isinstance(what, Phrase) else Phrase(what).filled(**slots)
        self.next_step = next_step if isinstance(next_step, Phrase) else Phrase(next_step).filled(**slots)
        self.fields = {field: self.phrase} if field else {}
        super().__init__(self.phrase.en)

    @property
    def phrase(self) -> Phrase:
        return sentences(self.what, self.next_step)


def missing_extra(feature: str | Phrase, extra: str) -> Problem:
    return Problem(
        "{feature:phrase} needs the {extra!r} extra, which is not installed.",
        next_step="With the Python that runs Yizhan, run `pip install '.[{extra}]'` in its source folder, or with "
        "its wheel's path in place of the dot.",
        feature=feature,
        extra=extra,
    )


def describe(error: BaseException) -> str:
    """One line for a log, a trace or a dead letter."""
    if isinstance(error, BaseExceptionGroup):
        return "; ".join(map(describe, error.exceptions))
    return str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}".removesuffix(": ")
