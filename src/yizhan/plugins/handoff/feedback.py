"""`/good` and `/bad`, and the same said in words."""

from dataclasses import dataclass, replace

from yizhan.approvals.notices import HANDED
from yizhan.config.settings import CurrentSettings
from yizhan.db.store import Store
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import command_ran, parse_command
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.tables import feedback
from yizhan.plugins.handoff.tables.feedback import Rating
from yizhan.plugins.knowledge.api import dispute_in, gaps, unanswered_question

LOOK_BACK = 50
LONGEST_NOTE = 2000
THANKS = Phrase("Thank you, that is noted.", "谢谢反馈，已记录。")
SORRY = Phrase("Sorry about that. I have noted that my answer was wrong.", "抱歉，已记下这个回答不对。")
NO_REPLY = Phrase("/{name} had no reply to be about", "/{name} 没有可以评价的回复")
NOTHING = Phrase("I have not answered you here lately.", "最近我还没有在这里回答过你。")

ANSWER_DISPUTED = answered("answer_disputed", Phrase("it said that the last answer was wrong", "指出上一个回答不对"))


def feedback_commands(store: Store) -> list[Command]:
    def command(name: str, help_: Phrase, *, good: bool) -> Command:
        async def run(turn: Turn, note: str) -> Outcome:
            asked = await store.read(_last_answered, turn)
            if not asked or asked[-1].trace is None:
                return Outcome(answered("nothing_to_rate", NO_REPLY.filled(name=name)), NOTHING.say(turn.language))
            opinion = Rating(asked[-1].trace, turn.asker.identity, good, note[:LONGEST_NOTE], turn.now)
            effects = (lambda db: _note(db, opinion, asked),)
            return Outcome(command_ran(name), THANKS.say(turn.language), effects=effects)

        return Command(name, help_, run)

    return [
        command("good", Phrase("say that my last answer helped", "上一个回答有帮助"), good=True),
        command("bad", Phrase("say that my last answer was wrong, and why", "上一个回答不对，可附上原因"), good=False),
    ]


@dataclass(frozen=True)
class Disputes:
    """ "That's wrong" after an answer is feedback on it, and not a new question."""

    store: Store
    settings: CurrentSettings
    handing: HandoffService

    def matches(self, turn: Turn) -> bool:
        """A chat model can try again. Without one, the question goes to staff if there are any."""
        return not self.settings().models and dispute_in(turn.text) is not None

    async def respond(self, turn: Turn, _: object) -> Outcome | None:
        if not (asked := await self._disputed(turn)):
            return None
        outcome = Outcome(ANSWER_DISPUTED, SORRY.say(turn.language))
        earlier = replace(turn, messages=tuple(asked), text="\n".join(message.text for message in asked))
        if not await self.store.read(self._needs_staff, earlier):
            return outcome
        text = f"{outcome.text}\n\n{HANDED.say(turn.language)}"
        return replace(outcome, text=text, effects=(lambda db: self.handing.hand_off(db, earlier),))

    async def review(self, turn: Turn, outcome: Outcome) -> Outcome:
        asked = await self._disputed(turn)
        if not asked or asked[-1].trace is None:
            return outcome
        opinion = Rating(asked[-1].trace, turn.asker.identity, False, dispute_in(turn.text) or "", turn.now)
        return replace(outcome, effects=(*outcome.effects, lambda db: _note(db, opinion, asked)))

    async def _disputed(self, turn: Turn) -> list[Message]:
        disputes = turn.messages and dispute_in(turn.text) is not None
        return await self.store.read(_last_answered, turn) if disputes else []

    def _needs_staff(self, db: Db, asked: Turn) -> bool:
        trace = traces.get(db, asked.messages[-1].trace or 0)
        looked_up = bool(trace and trace.sources) and gaps.handoff_of(db, asked.messages[-1].id) is None
        return looked_up and self.handing.takes(db, asked)


def _last_answered(db: Db, turn: Turn) -> list[Message]:
    """The messages of the asker's last turn here that got a reply, commands apart."""
    for message in reversed(messages.latest(db, turn.chat.id, LOOK_BACK)):
        if message.sender == turn.asker.identity and message.trace and not parse_command(message.text):
            if dispute_in(message.text) is not None:
                continue
            of_turn = messages.of_trace(db, message.trace)
            if any(each.role == "assistant" for each in of_turn):
                return [each for each in of_turn if each.role == "user"]
    return []


def _note(db: Db, opinion: Rating, asked: list[Message]) -> None:
    """A wrong answer from the documents is a gap in them too."""
    feedback.put(db, opinion)
    trace = traces.get(db, opinion.trace)
    if not opinion.good and trace and trace.sources:
        gaps.add(db, unanswered_question(asked[-1], "\n".join(message.text for message in asked)))
