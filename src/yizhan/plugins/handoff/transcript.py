"""The part of a chat that a handoff shows to staff: the handed question, and what follows it."""

from collections.abc import Sequence
from functools import cached_property

from yizhan.approvals import tables as approvals
from yizhan.approvals.service import may_decide
from yizhan.approvals.tables import Approval
from yizhan.core.json import Json
from yizhan.core.readers import Person
from yizhan.pipeline.chat_view import WRITTEN_BY
from yizhan.pipeline.outbox import reply_key
from yizhan.pipeline.tables import conversations, messages, traces
from yizhan.pipeline.tables.messages import END, Message
from yizhan.pipeline.tables.traces import Trace
from yizhan.pipeline.turn import parse_command
from yizhan.plugin import Db
from yizhan.plugins.handoff import repository, sharing, unanswered
from yizhan.plugins.handoff.pausing import PART_OF, mark
from yizhan.plugins.handoff.tables import staff_replies
from yizhan.search.tables import entries

MOST_CHECKED = 200
FIXED_REPLIES = ("small_talk", "keyword_rule")
"""The codes of verdicts whose reply is the same for everyone."""


def sign(db: Db, posted: int | None, author: Person, words: str, handoff: Approval | None) -> None:
    """Marks a queued message as a member of staff's own words."""
    if posted and (message := messages.get(db, posted)):
        asker = handoff.asker if handoff else None
        mark(db, posted, {WRITTEN_BY: author.name, PART_OF: handoff and handoff.id})
        staff_replies.add(db, message, words, author=author.identity, name=author.name, asker=asker or message.chat)
        unanswered.staff_replied(db, message.chat, asker)


class HandoffScope:
    """For one member of staff and one chat, within one transaction."""

    def __init__(self, db: Db, person: Person, chat: str, theirs: Sequence[Approval]) -> None:
        self._db, self._person, self._chat = db, person, chat
        self._starts: dict[str, int] = {}
        for handoff in theirs:
            self._starts[handoff.asker] = min(_first_message(db, handoff), self._starts.get(handoff.asker, END))
        self._theirs = {handoff.id: repository.request_of(handoff) for handoff in theirs}
        self._checked: dict[int, bool] = {}

    def latest(self, most: int, before: int) -> list[Message]:
        """Oldest first. Of what came before the handoff there are only the answers that this person gave."""
        start = min(self._starts.values())
        earlier = [each for each in self._answers.values() if each.id < min(start, before) and self._is_own(each)]
        since = messages.latest(self._db, self._chat, most, after=start - 1, before=before)
        return [*sorted(earlier, key=lambda each: each.id), *since][-most:]

    def may_read(self, message: Message) -> bool:
        """Not commands, notices, scheduled messages, other people's talk, or replies drawn from anything else."""
        if not self._is_handed(message):
            return False
        trace = self._trace(message) if message.role == "assistant" else None
        return trace is None or self._had_clean_prompt(message, trace)

    def may_explain(self, message: Message) -> bool:
        """A trace's steps can repeat whatever went into the reply."""
        turn = messages.of_trace(self._db, message.trace) if message.trace else []
        return all(map(self.may_read, turn))

    @cached_property
    def _answered(self) -> dict[str, Approval]:
        """By the key of the message that told the chat of each."""
        decided = approvals.decided_in(self._db, self._chat, repository.KIND)
        return {reply_key(self._chat, f"handoff:{each.id}"): each for each in decided}

    @cached_property
    def _answers(self) -> dict[str, Message]:
        return {key: found for key in self._answered if (found := messages.by_key(self._db, self._chat, key))}

    def _is_own(self, answer: Message) -> bool:
        return self._answered[answer.key].decided_by in self._person.identities

    def _trace(self, message: Message) -> Trace | None:
        return traces.get(self._db, message.trace) if message.trace else None

    def _is_handed(self, message: Message) -> bool:
        if message.id not in self._checked:
            self._checked[message.id] = self._check(message)
        return self._checked[message.id]

    def _check(self, message: Message) -> bool:
        if message.role != "assistant":
            plain = not (message.injected or parse_command(message.text) or message.state in ("refused", "recalled"))
            return plain and message.id >= self._starts.get(message.sender, END) and self._is_for_team(message)
        if handoff := self._answered.get(message.key):
            follows = message.id > self._starts.get(handoff.asker, END) and may_decide(self._person, handoff)
            return self._is_own(message) or (follows and sharing.may_read_answer(self._db, self._person, handoff))
        if WRITTEN_BY in message.details:
            return message.id > min(self._starts.values()) and self._is_for_team(message)
        trace = self._trace(message)
        if trace is None or trace.chat != self._chat:
            return False
        asked = [each for each in messages.of_trace(self._db, trace.id) if each.role != "assistant"]
        # Our own features answer from what the asker stored earlier, such as a reminder that is being cancelled.
        notice = trace.verdict != "answered" and "cleared" not in message.details
        impersonal = bool(trace.sources or trace.model_calls) or notice or trace.code in FIXED_REPLIES
        return (
            bool(asked) and all(map(self._is_handed, asked)) and impersonal and self._may_see_provenance(message, trace)
        )

    def _is_for_team(self, message: Message) -> bool:
        """Where there are several teams, what follows a question may be for another, unless it was passed to this."""
        if not any(request.among_teams for request in self._theirs.values()):
            return True
        if message.details.get(PART_OF) in self._theirs:
            return True
        turn = messages.of_trace(self._db, message.trace) if message.trace else [message]
        handed = {each for request in self._theirs.values() for each in (request.message, request.since)}
        return any(each.id in handed for each in turn)

    def _may_see_provenance(self, reply: Message, trace: Trace) -> bool:
        """A passage that has been replaced is judged by its audience then, and by its document's now."""
        readers, provenance = self._person.readers, reply.provenance
        current = entries.audiences(self._db, sorted(provenance.entries))
        replaced = (source for source in trace.sources if source["entry"] not in current)
        return readers.may_see_all([*provenance.audiences, *current.values()]) and all(
            map(self._may_see_source, replaced)
        )

    def _may_see_source(self, source: Json) -> bool:
        readers = self._person.readers
        if not readers.may_see(source.get("audience", ())):
            return False
        return readers.may_see_all(each.audience for each in entries.of_parent(self._db, *source["parent"]))

    def _had_clean_prompt(self, reply: Message, trace: Trace) -> bool:
        """A model may repeat anything that was said earlier in its conversation."""
        if not trace.model_calls or reply.conversation is None:
            return not trace.model_calls
        earlier = conversations.messages_of(self._db, self._chat, reply.conversation, MOST_CHECKED, before=reply.id)
        commands = {each.trace for each in earlier if each.role != "assistant" and parse_command(each.text)} - {None}
        prompted = (each for each in earlier if each.trace not in commands)
        return len(earlier) < MOST_CHECKED and all(map(self._is_handed, prompted))


def _first_message(db: Db, handoff: Approval) -> int:
    """A question may have been several messages in a row."""
    request = repository.request_of(handoff)
    first = request.since or request.message
    asked = messages.get(db, first) if first else None
    burst = messages.of_trace(db, asked.trace) if asked and asked.trace else []
    return min((each.id for each in burst), default=first or END)
