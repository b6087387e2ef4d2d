"""A run's own part of the prompt: the question, notes on its older steps, and its newer steps in full."""

from dataclasses import dataclass, field

from yizhan.agent.citations import as_data
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.tools.output import READ_MORE, step_output

MOST_LISTED = 60
SUMMARISED = "Your first {count} rounds of tool calls are done, and no longer shown. Your notes on them: {notes}"
READ_AGAIN = f'To see a result again, call the tool {READ_MORE} with {{"output": its name, "offset": 0}}:'


@frozen
class Round:
    said: Json
    """The assistant's message, with its calls."""
    results: list[Json]
    calls: list[str]
    """Each in a few words."""
    entries: list[int]
    """Those whose text its results show."""

    @property
    def messages(self) -> list[Json]:
        return [self.said, *self.results]


@dataclass
class Transcript:
    question: Json
    asked: str
    """The asker's own words in it."""
    rounds: list[Round] = field(default_factory=list)
    steers: list[tuple[int, str]] = field(default_factory=list)
    """What the asker has added, each with the number of rounds that came before it."""
    notes: list[str] = field(default_factory=list)
    summarised: int = 0
    """The number of rounds that the notes stand for."""
    listed: int = MOST_LISTED
    """How many of their calls there is room to name."""

    @property
    def request(self) -> str:
        """All that was asked."""
        return "\n\n".join([self.question["content"], *(text for _, text in self.steers)])

    def opening(self, *, for_later: bool = False) -> Json:
        """The asker's words are never summarised. `for_later` leaves out what can be read only during the run."""
        parts = [self.question["content"]]
        if self.summarised:
            parts.append(SUMMARISED.format(count=self.summarised, notes=as_data("\n".join(self.notes))))
            parts += [] if for_later else ["\n".join([READ_AGAIN, *self._summarised_calls()])]
        parts += [text for after, text in self.steers if after <= self.summarised]
        return self.question | {"content": "\n\n".join(parts)}

    def shown_rounds(self) -> list[list[Json]]:
        return [
            [*round_.messages, *self._steers_after(number + 1)]
            for number, round_ in enumerate(self.rounds)
            if number >= self.summarised
        ]

    def _steers_after(self, rounds: int) -> list[Json]:
        said = "\n\n".join(text for after, text in self.steers if after == rounds)
        return [{"role": "user", "content": said}] if said else []

    def _summarised_calls(self) -> list[str]:
        lines = [
            f"{step_output(number, place)}: {call}"
            for number, round_ in enumerate(self.rounds[: self.summarised])
            for place, call in enumerate(round_.calls)
        ]
        earlier = [f"(Earlier ones are named alike, from {step_output(0, 0)}.)"] * (len(lines) > self.listed)
        return earlier + lines[-self.listed :]
