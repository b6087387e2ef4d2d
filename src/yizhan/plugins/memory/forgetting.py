"""Forgetting: the facts chosen, and every message and summary from which a later prompt could learn them again."""

from collections.abc import Sequence
from itertools import groupby

from yizhan.core.frozen import frozen
from yizhan.grammar.clauses import LONGEST
from yizhan.pipeline import scrubbing
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import attachments, exchanges, messages, traces
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db
from yizhan.plugins.memory import matching
from yizhan.plugins.memory.matching import Match
from yizhan.plugins.memory.reading import claims_in
from yizhan.plugins.memory.statements import explicit_claims
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.memory.tables.facts import Fact
from yizhan.plugins.memory.tables.history import SUMMARIES
from yizhan.plugins.memory.words import says, topic_of
from yizhan.search.tables import entries
from yizhan.tools.tables import tool_calls

_UNSENT = ("queued", "sending", "held")


@frozen
class ForgetTargets:
    identities: frozenset[str]
    facts: Sequence[Fact]
    messages: Sequence[Message]
    summaries: Sequence[int] = ()
    mentions: Sequence[Match] = ()
    """Messages that stay: they have a fact's value, but may be about something else."""

    @property
    def theirs(self) -> int:
        """How many of the messages the person wrote."""
        return sum(message.role != "assistant" for message in self.messages)


def all_targets(db: Db, identities: frozenset[str], now: float) -> ForgetTargets:
    known = facts.of_people(db, identities)
    said = [each for each in matching.said_by(db, identities, now, {f.chat for f in known}) if _has_words(each)]
    summaries = [entry.id for chat in identities for entry in entries.of_parent(db, SUMMARIES, chat)]
    return ForgetTargets(identities, known, _with_replies(db, said), summaries)


def targets_of(db: Db, identities: frozenset[str], chosen: Sequence[Match], now: float) -> ForgetTargets:
    """Reads through all that the person has said, so it belongs in a read and not in a write."""
    known = facts.of_people(db, identities)
    fact_ids, message_ids = {id_ for m in chosen for id_ in m.facts}, {id_ for m in chosen for id_ in m.messages}
    gone = [fact for fact in known if fact.id in fact_ids]
    values = [topic_of(fact.object or fact.text) for fact in gone]
    message_ids |= {fact.message for fact in gone if fact.message}
    meant, others = [], []
    for message in filter(_has_words, matching.said_by(db, identities, now, {fact.chat for fact in gone})):
        mentions = bool(values) and says(f"{message.text}\n{message.quoted}", *values)
        if message.id in message_ids or (mentions and _states(message, gone)):
            meant.append(message)
        elif mentions:
            others.append(message)
    said = _with_replies(db, meant)
    # The source of a fact that stays is plainly about that fact.
    settled = {message.id for message in said} | {fact.message for fact in known}
    turns = {message.trace for message in (*said, *others) if message.id in settled} - {None}
    rest = [each for each in others if each.id not in settled and (each.role != "assistant" or each.trace not in turns)]
    statements = [topic_of(fact.text) for fact in gone]
    chats = identities | {fact.chat for fact in gone}
    summaries = [it.id for chat in chats for it in entries.of_parent(db, SUMMARIES, chat) if says(it.text, *statements)]
    return ForgetTargets(identities, gone, said, summaries, matching.as_matches(rest))


def wipe(db: Db, hooks: PipelineHooks, found: ForgetTargets, now: float) -> None:
    if not (found.facts or found.messages or found.summaries):
        return
    ids = {fact.id for fact in found.facts}
    facts.remove(db, [fact for fact in facts.of_people(db, found.identities) if fact.id in ids])
    history.remove_summaries(db, found.summaries)
    attachments.remove_exports(db, found.identities)
    blank(db, hooks, found.messages, now)
    for chat in found.identities | {fact.chat for fact in found.facts}:
        exchanges.drop_withdrawn(db, chat)
    scrubbing.schedule_scrub(db, now)


def blank(db: Db, hooks: PipelineHooks, said: Sequence[Message], now: float) -> None:
    """The rows stay, so that a platform's redelivery or a second import does not bring the words back."""
    current = [stored for each in said if (stored := messages.get(db, each.id)) and stored.state not in _UNSENT]
    scrubbing.release_files(db, current, now)
    for message in current:
        kept = {name: value for name, value in message.details.items() if name not in ("quoted", "attachments")}
        messages.rewrite(db, message.id, text="", details=kept, state=message.state)
        _blank_records(db, hooks, message)
    for chat, group in groupby(sorted(current, key=lambda m: (m.chat, m.id)), lambda message: message.chat):
        first, *later = group
        history.remove(db, chat, [message.id for message in (first, *later)])
        # An exchange is numbered by its question, which comes before a reply.
        question = messages.of_trace(db, first.trace)[0] if first.trace else first
        exchanges.drop_since_message(db, chat, min(question.id, first.id))


def _blank_records(db: Db, hooks: PipelineHooks, message: Message) -> None:
    """Its turn may have copied its words."""
    for forget in hooks.on_forget:
        forget(db, message)
    if message.role == "user" and message.trace and (trace := traces.get(db, message.trace)):
        traces.clear_steps(db, trace.id)
        tool_calls.blank(db, message.sender, message.chat, since=message.at, until=trace.at)


def _has_words(message: Message) -> bool:
    return bool(message.text or message.quoted or message.attachments)


def _states(message: Message, gone: Sequence[Fact]) -> bool:
    """As opposed to merely having the same word: "coffee 18" does not say that I like coffee."""
    if message.role == "assistant":
        return any(fact.entry in message.provenance.entries or matching.repeats(message, fact.text) for fact in gone)
    text = message.text.removeprefix("/")[:LONGEST]
    claims = [*claims_in(text), *explicit_claims(text.removeprefix("remember "))]
    return any(matching.agrees(fact, claim) for fact in gone for claim in claims)


def _with_replies(db: Db, said: Sequence[Message]) -> list[Message]:
    found = {message.id: message for message in said}
    for trace in {message.trace for message in said if message.trace}:
        found |= {reply.id: reply for reply in messages.of_trace(db, trace) if reply.role == "assistant"}
    return list(found.values())
