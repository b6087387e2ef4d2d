"""What becomes of a turn that keeps failing: the asker is told, and the chat moves on."""

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.language import Phrase
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.pipeline import outbox
from yizhan.pipeline.access import filter_access
from yizhan.pipeline.build_turn import build_turn
from yizhan.pipeline.commit import record_silence, schedule_next_turn
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.inbox import TakeTurn

FAILED = Verdict(
    "held",
    "turn_failed",
    Phrase("the turn failed, and waits for the operator as a dead letter"),
)
SORRY = Phrase("Something went wrong on my side. Your message is kept, and the operator can see it.")


def fail_turn(
    settings: CurrentSettings, clock: Clock, hooks: PipelineHooks, db: Db, work: TakeTurn, error: str
) -> None:
    now = clock.now()
    if turn := build_turn(db, settings(), work, now):
        record_silence(db, work.chat, turn.asker.identity, [m.id for m in turn.messages], FAILED, now, "failed")
        if turn.addressed_to_us and not filter_access(settings, hooks, db, turn):
            sorry = SORRY.say(turn.language)
            outbox.post(db, work.chat, sorry, now, cause=f"failed:{turn.key}", answering=turn.messages[-1])
    schedule_next_turn(db, work.chat, now)
