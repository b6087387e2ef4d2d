"""One of a rehearsal's two replays: the present set-up's, or the candidate's."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from yizhan.app.rehearsal.recording import RecordedTurn, ReplayBatch, recorded
from yizhan.app.rehearsal.shared_replies import ReplayModel
from yizhan.app.rehearsal.staff import StaffReplay
from yizhan.app.simulation import Simulation
from yizhan.core.frozen import frozen
from yizhan.core.rehearsal import Answer, Spend
from yizhan.core.sources import Entry
from yizhan.identity.tables import chats
from yizhan.pipeline.turn import Turn, parse_command
from yizhan.search.tables.entries import DOCUMENTS

FAILED = Answer("ignored", "the turn failed", "", private=False, documents=(), spend=Spend())


@frozen
class Replayed:
    answer: Answer
    given: frozenset[str]
    """What the model was given, apart from the conversation."""


class Stage:
    def __init__(self, simulation: Simulation, model: ReplayModel, batch: ReplayBatch) -> None:
        self.space = simulation.space
        self._simulation, self._model = simulation, model
        self._staff = StaffReplay(simulation, batch.approvals, batch.start)
        self._passages: set[str] = set()
        self.space.hooks.retrievers = [partial(self._retrieve, each) for each in self.space.hooks.retrievers]

    async def replay(self, turn: RecordedTurn) -> Replayed:
        store, last = self.space.store, turn.said[-1]
        await self._staff.before(turn)
        # The console switches conversations without a message. A command's own is the one that it led to.
        if last.conversation and not parse_command(last.text):
            await store.write(chats.set_conversation, last.chat, last.conversation)
        # Indexing takes real time, and must not be further on in one replay than in the other.
        await self.space.index.catch_up()
        self._model.briefs.clear()
        self._passages.clear()
        trace = await self._simulation.play_burst(turn.events(), last.chat.partition(":")[0])
        await self._staff.after(turn)
        replayed = await store.read(recorded, trace.id) if trace else None
        return Replayed(replayed.answer if replayed else FAILED, frozenset(self._model.briefs | self._passages))

    async def _retrieve(self, retrieve: Callable[[Turn], Awaitable[Sequence[Entry]]], turn: Turn) -> Sequence[Entry]:
        found = await retrieve(turn)
        self._passages.update(each.text for each in found if each.collection == DOCUMENTS)
        return found
