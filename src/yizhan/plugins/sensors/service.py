"""Starts the workflows that sensors ask for, and passes on the answer to a sensor that cannot take one."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.db.store import Store
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline import outbox
from yizhan.pipeline.commit import record_silence
from yizhan.pipeline.hooks import Arrival
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Outcome, Phrase, Turn, escape
from yizhan.plugins.workflows.api import FlowFolder, Origin, start_named

if TYPE_CHECKING:
    from yizhan.channels.sensor.settings import SensorSettings

LAUNCHED = Verdict("ignored", "sensor_started_workflow", Phrase("it started a workflow"))
ONLY_OBSERVES = Phrase("the sensor only observes")
OBSERVED = Phrase("{reason:phrase}; {observes:phrase}, and {fate:phrase}")
NO_TARGET = Phrase("nothing was sent, as it has no `to`")
OTHER_SPACE = Phrase("nothing was sent, as its `to` is in another space")
ANSWER_SENT = Phrase("the answer went to its `to` chat")
EVENT_SENT = Phrase("the event itself went to its `to` chat, as there is no answer that may be read there")


@frozen
class SensorRouter:
    flows: FlowFolder
    store: Store
    settings: CurrentSettings

    def sensor(self, chat: str) -> "SensorSettings | None":
        channel = self.settings().channel(chat.partition(":")[0])
        return cast("SensorSettings", channel) if channel and channel.type == "sensor" else None

    def launch(self, db: Db, arrival: Arrival) -> None:
        """A Problem undoes the event's transaction, so the sensor is told and not acknowledged."""
        route = arrival.event.route
        if not route or self.sensor(arrival.chat) is None:
            return
        from yizhan.channels.sensor.protocol import FLOW, INPUTS

        origin = Origin(f"sensor:{arrival.message}", arrival.sender, arrival.chat)
        start_named(db, self.settings(), self.flows, route[FLOW], json.loads(route[INPUTS]), origin, arrival.now)
        record_silence(db, arrival.chat, arrival.sender, [arrival.message], LAUNCHED, arrival.now)

    async def explain(self, turn: Turn, outcome: Outcome) -> Outcome:
        sensor = self.sensor(turn.chat.id)
        if sensor is None or sensor.express or outcome.verdict.kind == "ignored" or not turn.messages:
            return outcome
        if problem := self._why_nowhere(sensor):
            fate = problem
        elif await self.store.read(self._answer_may_go, sensor.to or "", turn, outcome):
            fate = ANSWER_SENT
        else:
            fate = EVENT_SENT
        return replace(outcome, verdict=outcome.verdict.amended(OBSERVED, observes=ONLY_OBSERVES, fate=fate))

    def pass_on(self, db: Db, turn: Turn, outcome: Outcome, trace: int) -> None:
        sensor = self.sensor(turn.chat.id)
        if sensor is None or sensor.to is None or outcome.verdict.kind == "ignored" or self._why_nowhere(sensor):
            return
        if not self._answer_may_go(db, sensor.to, turn, outcome):
            outcome = Outcome(outcome.verdict, escape(turn.text))
        outbox.post(
            db,
            sensor.to,
            outcome.text,
            turn.now,
            cause=turn.key,
            files=outcome.files,
            trace=trace,
            provenance=outcome.provenance,
            scheduled=outbox.Scheduled(turn.asker.identity),
        )

    async def before_send(self, chat: Chat, _: Message) -> str | None:
        sensor = self.sensor(chat.id)
        return ONLY_OBSERVES.en if sensor and not sensor.express else None

    def _why_nowhere(self, sensor: "SensorSettings") -> Phrase | None:
        if sensor.to is None:
            return NO_TARGET
        target = self.settings().channel(sensor.to.partition(":")[0])
        return OTHER_SPACE if target and target.space != sensor.space else None

    def _answer_may_go(self, db: Db, to: str, turn: Turn, outcome: Outcome) -> bool:
        settings = self.settings()
        readers = readers_of(settings, chats.get(db, to), person_of(db, settings, to))
        # Naming a chat as `to` makes it a reader of the sensor's own.
        needs = [audience for audience in outcome.needs if audience != turn.chat.audience]
        return outcome.verdict.kind == "answered" and bool(outcome.text) and readers.may_see_all(needs)
