"""`/good` and `/bad`, and the same said in words."""

import re
from dataclasses import replace

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.db.store import Store
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import command_ran, parse_command
from yizhan.plugin import Button, Command, Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.tables import feedback
from yizhan.plugins.handoff.tables.feedback import Rating
from yizhan.plugins.knowledge.api import dispute_in, gaps, unanswered_question

LOOK_BACK = 50
LONGEST_NOTE = 2000
THANKS = Phrase("Thank you, that is noted.")
SORRY = Phrase("Sorry about that. I have noted that my answer was wrong.")
NO_REPLY = Phrase("/{name} had no reply to be about")
NOTHING = Phrase("I have not answered you here lately.")
HELPFUL, NOT_HELPFUL = Phrase("Helpful"), Phrase("Not helpful")

_WHICH = re.compile(r"#([0-9]{1,18})(?:\s+(.*))?", re.DOTALL)

ANSWER_DISPUTED = answered("answer_disputed", Phrase("it said that the last answer was wrong"))


def feedback_commands(store: Store) -> list[Command]:
    def command(name: str, help_: Phrase, *, good: bool) -> Command:
        async def run(turn: Turn, note: str) -> Outcome:
            if which := _WHICH.fullmatch(note):
                asked, note = await store.read(_answered_in_sight, turn, int(which[1])), which[2] or ""
            else:
                asked = await store.read(_last_answered, turn)
            if not asked or asked[-1].trace is None:
                return Outcome(answered("nothing_to_rate", NO_REPLY.filled(name=name)), NOTHING.say(turn.language))
            opinion = Rating(asked[-1].trace, turn.asker.identity, good, note[:LONGEST_NOTE], turn.now)
            effects = (lambda db: _note(db, opinion, asked),)
            return Outcome(command_ran(name), THANKS.say(turn.language), effects=effects)

        return Command(name, help_, run)

    return [
        command("good", Phrase("say that my last answer helped"), good=True),
        command("bad", Phrase("say that my last answer was wrong, and why"), good=False),
    ]


async def offer_rating(turn: Turn, outcome: Outcome) -> Outcome:
    """Under an answer that cites something. The buttons name its question, so that they can be pressed any time."""
    if (
        not (outcome.sources and outcome.verdict.kind == "answered" and turn.messages)
        or outcome.buttons
        or turn.command
    ):
        return outcome
    choices, question = {"good": HELPFUL, "bad": NOT_HELPFUL}, turn.messages[-1].id
    buttons = (
        Button(label.say(turn.language), f"/{name} #{question}", optional=True) for name, label in choices.items()
    )
    return replace(outcome, buttons=tuple(buttons))


@frozen
class Disputes:
    """ "That's wrong" after an answer is feedback on it, and not a new question."""

    store: Store
    settings: CurrentSettings
    service: HandoffService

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
        return await self.service.with_handoff(earlier, outcome)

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
        return looked_up and self.service.takes(db, asked)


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


def _answered_in_sight(db: Db, turn: Turn, question: int) -> list[Message]:
    """The messages of that question's turn, if the asker asked it, or it was answered in this chat."""
    message = messages.get(db, question)
    said = messages.of_trace(db, message.trace) if message and message.trace else []
    asked = [each for each in said if each.role == "user" and each.state == "done"]
    theirs = any(each.sender in turn.asker.identities for each in asked)
    # In a group, the notice that an answer went privately is not the answer.
    seen = any(each.buttons and (theirs or each.chat == turn.chat.id) for each in said)
    return asked if seen else []


def _note(db: Db, opinion: Rating, asked: list[Message]) -> None:
    """A wrong answer from the documents is a gap in them too."""
    feedback.put(db, opinion)
    trace = traces.get(db, opinion.trace)
    if not opinion.good and trace and trace.sources:
        gaps.add(db, unanswered_question(asked[-1], "\n".join(message.text for message in asked)))
