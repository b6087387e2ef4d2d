"""Keeps history in step with the messages: in batches once a chat is quiet, and at once for an edit or a recall."""

from collections.abc import Sequence
from functools import partial
from itertools import compress, takewhile

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.events import UNVERIFIED, Event
from yizhan.core.frozen import frozen
from yizhan.core.model import Model
from yizhan.core.readers import Person
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.jobs import work as jobs
from yizhan.jobs.job import RetryAt
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Job, Outcome, Turn
from yizhan.plugins.memory.config import MemorySettings
from yizhan.plugins.memory.extraction import ExtractMemories
from yizhan.plugins.memory.learning import Source, learn
from yizhan.plugins.memory.lines import entry_for, is_user_message, should_index
from yizhan.plugins.memory.statements import self_statements
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.memory.tables.history import DIGESTED, INDEXED

BATCH = 200
BUSY_CHAT_WAIT = 6
"""In quiet periods: how long a chat that never falls silent is put off."""


@frozen
class IndexChat(jobs.JobSpec):
    kind = "index-chat"
    chat: str

    @property
    def queue(self) -> jobs.Queue:
        return "memory"

    @property
    def key(self) -> str:
        return self.chat


@frozen
class Indexer:
    store: Store
    settings: CurrentSettings
    clock: Clock
    model: Model

    def after_turn(self, db: Db, turn: Turn, outcome: Outcome, _trace: int) -> None:
        # Anybody can write under an unverified address, and so could plant memories for its owner.
        if outcome.verdict.shut_out or turn.chat.id.endswith(UNVERIFIED):
            return
        self._schedule(db, turn.chat.id, turn.now)
        for message in turn.messages:
            _learn_statements(db, message, turn.asker, turn.chat)

    def on_arrival(self, db: Db, event: Event, chat: str, message: int, now: float) -> None:
        """For what gets no turn."""
        if event.kind != "message":
            self._amend(db, chats.get(db, chat), messages.get(db, message))
        elif event.backlog or event.own:
            self._schedule(db, chat, now)

    async def index(self, job: Job[IndexChat]) -> None:
        quiet = self._quiet_seconds()
        chat = await self.store.read(chats.get, job.work.chat)
        due = min(chat.last_at + quiet, job.row.created + BUSY_CHAT_WAIT * quiet)
        if due > self.clock.now():
            raise RetryAt(due, "the chat is not quiet yet")
        while await job.commit_in([chat.id, history.HISTORY], self._index_batch, chat):
            continue

    def _schedule(self, db: Db, chat: str, now: float) -> None:
        # The job puts itself off. Moving it here would wake its dispatcher at every turn.
        if not jobs.is_scheduled(db, IndexChat(chat)):
            jobs.add(db, IndexChat(chat), now, due=now + self._quiet_seconds())

    def _quiet_seconds(self) -> float:
        return 60 * self.settings().section(MemorySettings).quiet_minutes

    def _index_batch(self, db: Db, chat: Chat) -> bool:
        """Whether there may be more."""
        following = messages.following(db, chat.id, history.cursor(db, chat.id, INDEXED), BATCH)
        batch = list(takewhile(lambda message: message.state != "waiting", following))
        if not batch:
            return False
        places = db.together(*(partial(history.place_of, db, message.id) for message in batch))
        _add(db, chat, [message for message, place in zip(batch, places, strict=True) if place is None])
        history.move_cursor(db, chat.id, INDEXED, batch[-1].id)
        if self.model.configured and self.settings().section(MemorySettings).digest:
            jobs.add(db, ExtractMemories(chat.id), self.clock.now())
        else:
            history.move_cursor(db, chat.id, DIGESTED, batch[-1].id)
        return len(batch) == BATCH

    def _amend(self, db: Db, chat: Chat, message: Message | None) -> None:
        if message is None:
            return
        place = history.place_of(db, message.id)
        replies = messages.of_trace(db, message.trace) if message.trace else []
        history.remove(db, chat.id, [message.id, *(reply.id for reply in replies if reply.role == "assistant")])
        facts.remove(db, facts.of_message(db, message.id))
        if place is not None:
            _add(db, chat, [message], place)
        if is_user_message(message):
            _learn_statements(db, message, person_of(db, self.settings(), message.sender, message.sender_name), chat)


def _add(db: Db, chat: Chat, said: Sequence[Message], place: int | None = None) -> None:
    wanted = db.together(*(partial(should_index, db, message) for message in said))
    kept = [(message, entry_for(message, chat.audience)) for message in compress(said, wanted)]
    history.add(db, chat.id, kept, place=place)


def _learn_statements(db: Db, message: Message, person: Person, chat: Chat) -> None:
    if message.role != "user" or message.from_bot or message.injected or message.text.lstrip().startswith("/"):
        return
    claims, _ = self_statements(message.text)
    # A request to forget has blanked itself by now.
    if claims and (stored := messages.get(db, message.id)) and stored.text:
        for claim in claims:
            learn(db, claim, Source(person, chat, message.at, message.id))
