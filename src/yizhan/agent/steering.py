"""What the asker adds while a run is under way.

A message that steers a turn stays in the inbox until that turn ends, so a restart reads it again.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from yizhan.agent.run import AgentRun
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.job import RetryAt
from yizhan.pipeline.build_turn import LONGEST_TEXT, text_of
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import messages, steps
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import TraceStep, Turn, parse_command
from yizhan.tools.subtasks import steering_key

STEER = "They wrote this while you were working. Take it into account, and carry on with what is still wanted:\n{text}"
STEERED = TraceStep("steer", Phrase("the asker added to the request while it was being worked on").en)


@frozen
class Steering:
    store: Store
    hooks: PipelineHooks

    async def is_pending(self, run: AgentRun) -> bool:
        return bool(await (self._for_turn(run) if run.turn.messages else self._for_subtask(run)))

    async def take(self, run: AgentRun) -> bool:
        """Gives the run whatever is new. False if nothing is."""
        turn, texts = run.turn, []
        if not turn.messages:
            for name, steer in await self._for_subtask(run):
                run.steers_heard.add(name)
                run.gathered |= Provenance.from_json(steer["grounds"])
                texts.append(steer["text"])
        elif run.transcript.rounds and (said := await self._for_turn(run)):
            texts = [text_of(said)]
            run.turn = replace(turn, messages=(*turn.messages, *said), text=f"{turn.text}\n{texts[0]}")
        run.transcript.steers += [(len(run.transcript.rounds), STEER.format(text=text)) for text in texts]
        run.steps += [STEERED] * bool(texts)
        return bool(texts)

    async def _for_subtask(self, run: AgentRun) -> list[tuple[str, Json]]:
        steers = await self.store.read(steps.of, steering_key(run.journal.run))
        return sorted((name, steer) for name, steer in steers.items() if name not in run.steers_heard)

    async def _for_turn(self, run: AgentRun) -> list[Message]:
        if run.turn.scheduled or run.turn.messages[0].from_bot:
            return []
        said = await self.store.read(self._admitted, run.turn)
        # After a short run its own turn comes soon, and a responder is surer than the model.
        return [each for each in said if run.is_long or not await self._is_request(_alone(run.turn, each))]

    def _admitted(self, db: Db, turn: Turn) -> list[Message]:
        """Up to the first that needs a turn of its own, as what follows a file or `/new` belongs with that."""
        theirs = (
            each
            for each in messages.waiting(db, turn.chat.id)
            if each.sender == turn.asker.identity and each.id > turn.messages[-1].id
            if not (each.immediate or each.injected) and (each.mentioned or not turn.chat.is_group)
        )
        plain = takewhile(lambda each: each.text and not (each.attachments or parse_command(each.text)), theirs)
        said = [each for each in plain if self._passes(db, _alone(turn, each))]
        return said if len(turn.text) + sum(len(each.text) + 1 for each in said) <= LONGEST_TEXT else []

    def _passes(self, db: Db, turn: Turn) -> bool:
        with suppress(RetryAt):
            return not self.hooks.filtered(db, turn)
        return False

    async def _is_request(self, turn: Turn) -> bool:
        for responder in self.hooks.responders:
            if responder.splits_bursts and (match := await responder.match(turn)) and responder.stands_alone(match):
                return True
        return False


def _alone(turn: Turn, message: Message) -> Turn:
    return replace(turn, messages=(message,), text=message.text.strip(), expected=None)
