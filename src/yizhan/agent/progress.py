"""What a run has done so far, told from its records and not from the model's word."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from yizhan.agent.journal import recorded_rounds
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.model import ToolCall
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.tools.catalogue import unwrapped
from yizhan.tools.outgoing import texts_in
from yizhan.tools.plans import UPDATE_PLAN, Item, items_in
from yizhan.tools.tables import tool_calls
from yizhan.tools.tables.tool_calls import LoggedToolCall

MOST_NAMED = 10
LONGEST_ITEM = 80

STEPS = Phrase("Steps taken: {items}")
CHANGES = Phrase("Actions taken, which are not undone: {items}")
UNDER_WAY = Phrase("Had begun, and may still take effect: {items}")
NO_CHANGES = Phrase("Nothing was changed.")
DONE = Phrase("Done, by my plan: {items}")
LEFT = Phrase("Left: {items}")
MORE = Phrase("and {count} more")
SEPARATOR = Phrase("; ")


@frozen
class Progress:
    tools: Counter[str]
    """How often each gave a result."""
    writes: list[LoggedToolCall]
    plan: list[Item]
    provenance: Provenance
    """What the plan and the writes' arguments may have been drawn from."""

    def without_wording(self) -> "Progress":
        """Only the names of tools, and nothing that the model wrote."""
        return Progress(self.tools, [replace(each, arguments="") for each in self.writes], [], Provenance())

    def lines(self, language: Language) -> list[str]:
        """Markdown, and none if no tool has been called."""
        named = {
            STEPS: [f"{name} ×{count}" for name, count in self.tools.most_common()],
            DONE: [item.text for item in self.plan if item.state == "done"],
            LEFT: [item.text for item in self.plan if item.state != "done"],
            CHANGES: [_described(each) for each in self.writes if each.state == "done"],
            UNDER_WAY: [_described(each) for each in self.writes if each.state != "done"],
        }
        lines = [phrase.say(language, items=_listed(items, language)) for phrase, items in named.items() if items]
        return lines + [NO_CHANGES.say(language)] * bool(lines and not self.writes)


def progress_of(db: Db, run: str, person: str) -> Progress:
    tools: Counter[str] = Counter()
    plan: list[Item] = []
    provenance = Provenance()
    for shown, made in recorded_rounds(db, run):
        provenance |= shown
        for call in map(unwrapped, made):
            tools[call.name] += 1
            plan = items_in(call.arguments) if call.name == UPDATE_PLAN else plan
    writes = [each for each in tool_calls.writes_of(db, person, run) if each.tool != UPDATE_PLAN]
    return Progress(tools, [each for each in writes if each.may_have_acted], plan, provenance)


def call_in_brief(call: ToolCall) -> str:
    made = unwrapped(call)
    return _clipped(f"{made.name} {made.arguments}")


def _described(call: LoggedToolCall) -> str:
    try:
        values = ", ".join(texts_in(list(json.loads(call.arguments or "{}").values())))
    except ValueError:
        values = call.arguments  # The log keeps only the start of long arguments.
    return f"{call.tool} ({values})" if values else call.tool


def _clipped(text: str) -> str:
    line = " ".join(text[: LONGEST_ITEM * 4].split())
    return line if len(line) <= LONGEST_ITEM else line[: LONGEST_ITEM - 1] + "…"


def _listed(items: Iterable[str], language: Language) -> str:
    every = [escape(_clipped(item)) for item in items]
    more = [MORE.say(language, count=len(every) - MOST_NAMED)] * (len(every) > MOST_NAMED)
    return SEPARATOR.say(language).join(every[:MOST_NAMED] + more)
