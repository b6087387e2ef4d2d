"""What a request to forget could mean. It reads all that the person has said, so it belongs in a read."""

import re
from collections.abc import Collection, Iterator, Sequence

from yizhan.core.frozen import frozen
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, escape
from yizhan.plugins.memory.claims import Claim
from yizhan.plugins.memory.requests import mentions_self, relations_asked
from yizhan.plugins.memory.statements import explicit_claims
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.memory.tables.facts import Fact, key_of
from yizhan.plugins.memory.tables.history import INDEXED
from yizhan.plugins.memory.words import says, topic_of

PAGE = 500
NOT_INDEXED_YET = 7 * 86400
"""Groups active this recently are looked through too: their last messages may not be in history yet."""
LONGEST_SHOWN = 120


@frozen
class Match:
    """One thing to forget: a fact with its earlier values, or a message."""

    text: str
    facts: Sequence[int] = ()
    messages: Sequence[int] = ()


@frozen
class Matches:
    found: list[Match]
    certain: bool
    """There is nothing to ask: nothing matches, or one thing that is just what was said."""
    in_full: bool = False
    """The words state the fact or name what it is a value of, and say nothing else."""


def find(db: Db, identities: frozenset[str], what: str, now: float) -> Matches:
    """Facts come first. Messages are matched only if no fact is."""
    known, claims, topic = facts.of_people(db, identities), explicit_claims(what), topic_of(what)
    relations = relations_asked(what)
    # "Where I live" stands for a value. Its own words would match far too much.
    exact = [fact for fact in known if (not fact.subject and fact.relation in relations) or _is(fact, what, claims)]
    # "I like tea" is not "I like green tea", though it has no word that the other lacks.
    is_statement = any(claim.object for claim in claims)
    if near := exact or [fact for fact in known if says(f"{fact.text} {fact.relation} {fact.object}", topic)]:
        slots: dict[str, list[Fact]] = {}
        for fact in near:
            slots.setdefault(fact.slot, []).append(fact)
        found = [Match(shortened(same[-1].text), [fact.id for fact in same]) for same in slots.values()]
        certain = len(found) == 1 and bool(exact or (not is_statement and _is_named(near[-1], what)))
        return Matches(found, certain, bool(exact) or Claim.of(near[-1]).is_named_by(what))
    said = [message for message in said_by(db, identities, now) if says(f"{message.text}\n{message.quoted}", topic)]
    found = as_matches(said)
    return Matches(found, not found or (len(found) == 1 and not is_statement))


def as_matches(said: Sequence[Message]) -> list[Match]:
    """Newest first. A reply of ours goes with the message that it answers or repeats."""
    theirs = [message for message in said if message.role != "assistant"]
    ids = {message.id: [message.id] for message in theirs}
    asked = {message.trace: message for message in theirs if message.trace}
    for reply in (message for message in said if message.role == "assistant"):
        cause = asked.get(reply.trace or 0) or next((each for each in theirs if repeats(reply, each.text)), reply)
        ids.setdefault(cause.id, []).append(reply.id)
    newest = sorted((message for message in said if message.id in ids), key=lambda message: -message.id)
    return [Match(shortened(message.text or message.quoted), messages=ids[message.id]) for message in newest]


def said_by(db: Db, identities: frozenset[str], now: float, also_in: Collection[str] = ()) -> Iterator[Message]:
    """Their messages anywhere, and ours in their direct chats."""
    theirs = identities | history.chats_of(db, identities) | set(also_in)
    for chat in sorted(theirs | history.groups_active_since(db, now - NOT_INDEXED_YET)):
        senders = [*identities, ""] if chat in identities else list(identities)
        after = 0 if chat in theirs else history.cursor(db, chat, INDEXED)
        while page := history.said_by(db, chat, senders, after, PAGE):
            yield from (each for each in page if each.state != "waiting" and (each.text or each.details))
            after = page[-1].id


def agrees(fact: Fact, claim: Claim) -> bool:
    if not claim.object:
        return key_of(claim.text) == key_of(fact.text)
    return all(
        key_of(getattr(fact, part)) == key_of(getattr(claim, part)) for part in ("subject", "relation", "object")
    )


def repeats(reply: Message, text: str) -> bool:
    """Word for word, up to the end of a line or a sentence."""
    words = escape(" ".join(text.split()))
    return bool(words and words in reply.text and re.search(rf"(?<!\w){re.escape(words)}(?! ?\w)", reply.text))


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_SHOWN else line[: LONGEST_SHOWN - 1] + "…"


def _is_named(fact: Fact, what: str) -> bool:
    """Any of its words will do, unless they say whose it is: "my birthday" is not Sam's, nor "my birthday wish"."""
    if not mentions_self(what):
        return True
    if not fact.relation:
        return mentions_self(fact.text)
    return topic_of(what) == topic_of(f"{fact.subject} {fact.relation}")


def _is(fact: Fact, what: str, claims: Sequence[Claim]) -> bool:
    return key_of(what) == key_of(fact.text) or any(agrees(fact, claim) for claim in claims)
