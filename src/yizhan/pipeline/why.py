"""Explains a turn, to whoever is reading: `/why` in a chat, and `yizhan why` for the operator."""

from yizhan.core.cost import describe_cost
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.places import place_in
from yizhan.core.readers import Readers
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.traces import Trace
from yizhan.pipeline.turn import Command, Outcome, Turn, command_ran, parse_command
from yizhan.search.tables import entries

LOOK_BACK = 50
NOTHING_YET = Phrase("There is nothing to explain yet.")
VERDICTS = {
    "answered": Phrase("Answered: {reason}"),
    "unknown": Phrase("Not known: {reason}"),
    "held": Phrase("Passed to a person: {reason}"),
    "ignored": Phrase("Not answered: {reason}"),
}
COULD_NOT = Phrase("Replied, but could not finish: {reason}")
STEPS = {
    "cut": Phrase("cut: {text}", context="a step"),
    "media": Phrase("media: {text}", context="a step"),
    "model": Phrase("model: {text}", context="a step"),
    "notes": Phrase("notes: {text}", context="a step"),
    "pattern": Phrase("pattern: {text}", context="a step"),
    "readers": Phrase("readers: {text}", context="a step"),
    "review": Phrase("review: {text}", context="a step"),
    "route": Phrase("route: {text}", context="a step"),
    "rule": Phrase("rule: {text}", context="a step"),
    "search": Phrase("search: {text}", context="a step"),
    "shown": Phrase("shown: {text}", context="a step"),
    "steer": Phrase("steer: {text}", context="a step"),
    "tool": Phrase("tool: {text}", context="a step"),
}
QUOTED_STEPS = ("pattern", "shown")
"""Their text is somebody's own."""
STATES = {
    "queued": Phrase("queued", context="delivery"),
    "sending": Phrase("sending", context="delivery"),
    "held": Phrase("held", context="delivery"),
    "sent": Phrase("sent", context="delivery"),
    "failed": Phrase("failed", context="delivery"),
    "recalled": Phrase("recalled", context="delivery"),
}
SOURCE = Phrase("Source: {place}")
HIDDEN = Phrase("The rest is not for this chat, or has been removed.")
COST = Phrase("Model calls: {calls}; tokens: {prompt} in ({cached} cached), {completion} out; cost: {cost}")
NO_MODEL = Phrase("No model was used.")
DELIVERY = Phrase("Delivery: {states}")


def explain(db: Db, trace: Trace, readers: Readers, language: Language) -> list[str]:
    """Lines of plain text, holding only what these readers may see now."""
    # A reply that only reports a limit or an unreadable file is neither an answer nor silence.
    heading = COULD_NOT if trace.category == "failed" and trace.verdict != "ignored" else VERDICTS[trace.verdict]
    lines = [heading.say(language, reason=trace.reason_in(language))]
    provenance = Provenance.from_json(trace.grounds)
    if readers.unrestricted or provenance.is_visible_to(readers, entries.audiences(db, sorted(provenance.entries))):
        places = ([s["document"].rpartition("/")[2], place_in(s["where"], language)] for s in trace.sources)
        lines += [SOURCE.say(language, place=", ".join(filter(None, place))) for place in places]
        steps = (step for step in trace.steps if step["audience"] is None or readers.may_see(step["audience"]))
        lines += [_step(step["kind"], step["text"], language) for step in steps]
    else:
        lines.append(HIDDEN.say(language))
    spent = {"prompt": trace.prompt_tokens, "cached": trace.cached_tokens, "completion": trace.completion_tokens}
    cost = describe_cost(trace.cost, trace.unpriced_calls, language)
    lines.append((COST if trace.model_calls else NO_MODEL).say(language, calls=trace.model_calls, cost=cost, **spent))
    replies = [m for m in messages.of_trace(db, trace.id) if m.role == "assistant"]
    if states := ", ".join(_delivery(reply).say(language) for reply in replies):
        lines.append(DELIVERY.say(language, states=states))
    return lines


def _step(kind: str, text: str, language: Language) -> str:
    text = text if kind in QUOTED_STEPS else Phrase(text).say(language)
    return STEPS[kind].say(language, text=text) if kind in STEPS else f"{kind}: {text}"


def _delivery(reply: messages.Message) -> Phrase:
    return Phrase(reply.details["called_off"]) if "called_off" in reply.details else STATES[reply.state]


def why_command(store: Store) -> Command:
    def explain_last(db: Db, turn: Turn) -> list[str]:
        trace = _last_trace(db, turn)
        return explain(db, trace, turn.readers, turn.language) if trace else [NOTHING_YET.say(turn.language)]

    async def run(turn: Turn, _: str) -> Outcome:
        lines = await store.read(explain_last, turn)
        return Outcome(command_ran("why"), "\n".join(map(escape, lines)))

    return Command("why", Phrase("explain the last answer, or silence"), run)


def _last_trace(db: Db, turn: Turn) -> Trace | None:
    """The asker's own last turn here, else anyone's. Earlier uses of /why are passed over."""
    recent = messages.latest(db, turn.chat.id, LOOK_BACK)
    whys = {message.trace for message in recent if parse_command(message.text) == ("why", "")}
    ids = dict.fromkeys(m.trace for m in reversed(recent) if m.trace is not None and m.trace not in whys)
    found = [trace for trace in (traces.get(db, each) for each in ids) if trace]
    return next((trace for trace in found if trace.asker in turn.asker.identities), found[0] if found else None)
