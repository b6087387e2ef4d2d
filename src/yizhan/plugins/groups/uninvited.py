"""In talk that we joined unasked, we give an answer that the whole group may read, or leave no mark at all."""

from dataclasses import replace

from yizhan.agent.citations import UNKNOWN_MARK
from yizhan.core.frozen import frozen
from yizhan.core.profile import Profile
from yizhan.pipeline.addressing import Addressing
from yizhan.pipeline.small_talk import COURTESY
from yizhan.pipeline.tables import steps
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Outcome, Phrase, Turn
from yizhan.plugins.groups.joining import NOTHING_TO_ADD

OVERHEARD = (
    "The newest message was said to the group and not to you. Add a sentence or two if you have something useful or "
    f"fitting to say. If not, reply with only {UNKNOWN_MARK}."
)
JOINED = TraceStep(
    "manners", Phrase("it was not said to us, but its interest reached the threshold and we had a share of the talk").en
)


@frozen
class UnpromptedReplies:
    addressing: Addressing

    def applies(self, turn: Turn) -> bool:
        return not self.addressing.to_us(turn)

    async def profile(self, turn: Turn) -> Profile | None:
        """The chat's own, with no tools: nobody asked for a reminder, an approval or a handoff."""
        if not self.applies(turn):
            return None
        usual = await self._usual_profile(turn)
        return replace(usual, prompt=f"{usual.prompt}\n\n{OVERHEARD}".strip(), tools=frozenset())

    async def review(self, turn: Turn, outcome: Outcome) -> Outcome:
        """Silence takes the outcome's effects with it, such as a handoff or a ledger row."""
        if not self.applies(turn) or outcome.verdict.kind == "ignored":
            return outcome
        is_answer = outcome.model_calls or outcome.sources or outcome.fixed_reply or outcome.verdict == COURTESY
        if outcome.verdict.kind == "answered" and is_answer and turn.readers.may_see_all(outcome.needs):
            return replace(outcome, steps=(JOINED, *outcome.steps))
        return Outcome(
            NOTHING_TO_ADD,
            effects=(lambda db: steps.clear(db, turn.key),),
            usage=outcome.usage,
            model_calls=outcome.model_calls,
        )

    async def _usual_profile(self, turn: Turn) -> Profile:
        for pick in self.addressing.hooks.profiles:
            if pick != self.profile and (profile := await pick(turn)):
                return profile
        return Profile()
