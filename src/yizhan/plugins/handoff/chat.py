"""The commands of those who take handoffs."""

from collections.abc import Callable
from dataclasses import replace

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.commands import approval_named_in, decide
from yizhan.approvals.tables import Approval
from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE, Audience, Person, groups_audience
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.pipeline.commands.dispatch import transactional
from yizhan.pipeline.turn import CommandRefused, command_ran
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.handoff import assignment, repository, sharing, unanswered
from yizhan.plugins.handoff import saved_answers as answer_index
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.jobs import SAYS
from yizhan.plugins.handoff.pausing import ANOTHER_TEAM, is_anothers, pause_now
from yizhan.plugins.handoff.repository import request_of
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.tables import pauses, saved_answers
from yizhan.plugins.handoff.tables.pauses import EVERYBODY, Pause
from yizhan.plugins.handoff.tables.saved_answers import SavedAnswer
from yizhan.plugins.handoff.transcript import sign

NEEDS_TEXT = Phrase("Write the answer after the number.")
ALREADY_ANSWERED = Phrase(
    "{name} has answered {n}, so this was not sent. /revise {n} changes the saved answer; "
    "after /pause {n} you can write to the asker."
)
SENT = Phrase("Sent.")
CLOSED = Phrase("Question {n} is closed.")
NO_SAVED_ANSWER = Phrase("No answer is saved under that number.")
REVISED = Phrase("The saved answer {n} is changed. Its readers stay the same.")
SHARE_WITH = Phrase("After the number, write one of: {choices}.")
SHARED = Phrase("Answer {n} is now for: {whom}.")
EARLIER_SHARED = Phrase("The earlier answer is now for: {whom}.")
ALSO_SENT = Phrase("It was sent in reply to question {numbers}.")
NOT_AMONG_THEM = Phrase(
    "Whoever asked question {n} would not be among its readers, so nothing has changed. "
    "Use /share {n} everyone, or write to them with /answer {n}."
)
NONE_WITHHELD = Phrase("No saved answer is withheld.")
RELEASED = Phrase("The withheld answers ({count}) are now for: {whom}.")
OWNERS_ONLY = Phrase("Only an owner can do that.")
WHICH_CHAT = Phrase("Give a question's number, or send this in the group it is for.")
STAFF_ONLY = Phrase("Only staff can do that.")
PAUSED = Phrase("I will keep quiet there for {minutes:g} minutes, or until /resume.")
RESUMED = Phrase("I am answering again.")
NOT_PAUSED = Phrase("I am not paused there.")

_IN_CHINESE = {"所有人": "everyone", "提问者": "asker", "无人": "nobody"}

HANDOFF_CLOSED = answered("handoff_closed", Phrase("a handoff was closed"))
SAVED_ANSWER_CHANGED = answered("saved_answer_changed", Phrase("a saved answer was changed"))
SAVED_ANSWER_SHARED = answered("saved_answer_shared", Phrase("a saved answer's readers were changed"))
WITHHELD_ANSWERS_SHARED = answered("withheld_answers_shared", Phrase("the withheld answers were given readers"))
HANDOFF_ANSWERED = answered("handoff_answered", Phrase("a handoff was answered"))
HANDOFF_ASSIGNED = answered("handoff_assigned", Phrase("a handoff changed hands"))
RELAYED_TO_ASKER = answered("relayed_to_asker", Phrase("it was passed to the asker"))


@frozen
class StaffCommands:
    settings: CurrentSettings
    service: HandoffService

    @property
    def all(self) -> list[Command]:
        staff = self._is_staff
        return [
            transactional("answer", Phrase("answer question N"), self.answer, staff),
            transactional("close", Phrase("close question N unanswered"), self.close, staff),
            transactional("claim", Phrase("take question N"), self.claim, staff),
            transactional("assign", Phrase("give question N to a colleague"), self.assign, staff),
            transactional("pass", Phrase("give question N to another team"), self.pass_on, staff),
            transactional("revise", Phrase("rewrite saved answer N"), self.revise, staff),
            transactional("share", Phrase("set who is given saved answer N"), self.share, staff),
            transactional(
                "withheld",
                Phrase("list saved answers that await your confirmation"),
                self.withheld,
                lambda person: person.owner,
            ),
            transactional("pause", Phrase("keep me quiet in one chat"), self.pause, staff),
            transactional("resume", Phrase("let me answer again"), self.resume),
        ]

    def answer(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        handoff, text = approval_named_in(db, turn, "handoff", arguments)
        if not (text or request_of(handoff).earlier_answer):
            raise CommandRefused(NEEDS_TEXT.say(turn.language))
        pause = pauses.in_force(db, handoff.chat, handoff.asker, turn.now)
        talking = pause if pause and pause.handoff and not is_anothers(db, turn.asker, pause) else None
        if handoff.state == "pending" or not talking:
            self._decide(db, turn, handoff, text)
            outcome = Outcome(HANDOFF_ANSWERED)  # Its receipt follows, once the answer is saved.
        else:
            said = SAYS.say(request_of(handoff).language, name=escape(turn.asker.name), text=escape(text))
            sign(db, outbox.post(db, handoff.chat, said, turn.now, cause=turn.key), turn.asker, text, handoff)
            outcome = Outcome(RELAYED_TO_ASKER, SENT.say(turn.language))
        if talking:
            pauses.put(
                db,
                replace(talking, until=max(talking.until, turn.now + self.settings().section(HandoffSettings).pause)),
            )
        elif not (pause and pause.handoff):
            self.service.cancel_for_staff(db, handoff, turn.now)
        return outcome

    def close(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        handoff, why = approval_named_in(db, turn, "handoff", arguments)
        decide(db, turn, handoff, approve=False, text=why)
        return Outcome(HANDOFF_CLOSED, CLOSED.say(turn.language, n=handoff.number))

    def claim(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        handoff, _ = approval_named_in(db, turn, "handoff", arguments)
        return _moved(turn, lambda: assignment.claim(db, self.settings(), handoff, turn.asker, turn.now))

    def assign(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        handoff, whom = approval_named_in(db, turn, "handoff", arguments)
        return _moved(turn, lambda: assignment.assign(db, self.settings(), handoff, turn.asker, whom, turn.now))

    def pass_on(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        handoff, team = approval_named_in(db, turn, "handoff", arguments)
        return _moved(turn, lambda: assignment.pass_on(db, self.settings(), handoff, turn.asker, team, turn.now))

    def revise(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        handoff, text = approval_named_in(db, turn, "handoff", arguments)
        saved, author = _saved_answer_of(db, turn, handoff), turn.asker
        if not text:
            raise CommandRefused(NEEDS_TEXT.say(turn.language))
        answer_index.save(db, replace(saved, answer=text, author=author.identity, author_name=author.name, at=turn.now))
        return Outcome(SAVED_ANSWER_CHANGED, REVISED.say(turn.language, n=handoff.number))

    def share(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        """The number is a saved answer's, or that of an open question for which an earlier answer was offered."""
        settings, (which, _, whom) = self.settings(), arguments.partition(" ")
        if which == "withheld":
            return self._share_withheld(db, turn, whom.strip())
        handoff, whom = approval_named_in(db, turn, "handoff", arguments)
        offered = sharing.offered_to(db, turn.asker, handoff)
        saved = offered or _saved_answer_of(db, turn, handoff)
        audience = self._audience_named(turn, whom)
        if audience is None:
            audience = sharing.asker_alone(saved)
        if offered and not sharing.admits(db, settings, audience, handoff):
            raise CommandRefused(NOT_AMONG_THEM.say(turn.language, n=handoff.number))
        answering = handoff if offered else None
        sent = sharing.share(db, settings, turn.asker, saved, audience, turn.now, answering=answering)
        said = [(EARLIER_SHARED if offered else SHARED).say(turn.language, n=handoff.number, whom=escape(whom))]
        if sent:
            said.append(ALSO_SENT.say(turn.language, numbers=", ".join(map(str, sent))))
        return Outcome(SAVED_ANSWER_SHARED, " ".join(said))

    def withheld(self, db: Db, turn: Turn, _: str) -> Outcome:
        if not turn.asker.owner:
            raise CommandRefused(OWNERS_ONLY.say(turn.language))
        if not sharing.list_withheld(db, turn.asker, turn.language, turn.now, cause=f"withheld:{turn.key}"):
            raise CommandRefused(NONE_WITHHELD.say(turn.language))
        told = outbox.SENT_PRIVATELY.say(turn.language, name=escape(turn.asker.name))
        return Outcome(command_ran("withheld"), told if turn.chat.is_group else "")

    def pause(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        chat, person, handoff = self._place(db, turn, arguments)
        seconds = self.settings().section(HandoffSettings).pause
        pause_now(db, Pause(chat, person, turn.now + seconds, handoff), turn.now)
        return Outcome(command_ran("pause"), PAUSED.say(turn.language, minutes=round(seconds / 60, 1)))

    def resume(self, db: Db, turn: Turn, arguments: str) -> Outcome:
        own = None if arguments else pauses.in_force(db, turn.chat.id, turn.asker.identity, turn.now)
        if own and self._asked_for(db, own):
            chat, person = own.chat, own.person
        elif own or arguments:
            chat, person, _ = self._place(db, turn, arguments)
        else:
            raise CommandRefused(NOT_PAUSED.say(turn.language))
        pause = pauses.in_force(db, chat, person, turn.now)
        if pause is None:
            raise CommandRefused(NOT_PAUSED.say(turn.language))
        if pause.handoff and self._asked_for(db, pause):
            approval_service.withdraw(db, pause.handoff, turn.now)
        unanswered.end_pause(db, chat, pause.person, turn.now)
        if pause.handoff and chat != turn.chat.id:
            back = RESUMED.say(chats.get(db, chat).language or turn.language)
            outbox.post(db, chat, back, turn.now, cause=turn.key)
        return Outcome(command_ran("resume"), RESUMED.say(turn.language))

    def _share_withheld(self, db: Db, turn: Turn, whom: str) -> Outcome:
        if not turn.asker.owner:
            raise CommandRefused(OWNERS_ONLY.say(turn.language))
        count = sharing.release_withheld(db, self.settings(), turn.asker, self._audience_named(turn, whom), turn.now)
        if not count:
            raise CommandRefused(NONE_WITHHELD.say(turn.language))
        said = RELEASED.say(turn.language, count=count, whom=escape(whom))
        return Outcome(WITHHELD_ANSWERS_SHARED, said)

    def _audience_named(self, turn: Turn, whom: str) -> Audience | None:
        """None is the answer's own asker."""
        choices: dict[str, Audience | None] = {name: groups_audience([name]) for name in self.settings().people.groups}
        choices |= {"everyone": EVERYONE, "asker": None, "nobody": frozenset()}
        name = whom if whom in choices else _IN_CHINESE.get(whom, whom.lower())
        if name not in choices:
            raise CommandRefused(SHARE_WITH.say(turn.language, choices=escape(", ".join(choices))))
        return choices[name]

    def _decide(self, db: Db, turn: Turn, handoff: Approval, text: str) -> None:
        if handoff.state == "approved":
            raise CommandRefused(
                ALREADY_ANSWERED.say(turn.language, name=escape(handoff.decided_name), n=handoff.number)
            )
        decide(db, turn, handoff, approve=True, text=text)

    def _place(self, db: Db, turn: Turn, arguments: str) -> tuple[str, str, int | None]:
        """The chat, whose messages, and the handoff. Staff name a chat that was handed to them; owners, any chat."""
        if not self._is_staff(turn.asker):
            raise CommandRefused(STAFF_ONLY.say(turn.language))
        if turn.asker.owner and ":" in arguments and chats.get(db, arguments).last_at:
            chat = chats.get(db, arguments)
            return chat.id, EVERYBODY if chat.is_group else chat.id, None
        if not arguments and turn.chat.is_group:
            return turn.chat.id, EVERYBODY, None
        handoff = approval_named_in(db, turn, "handoff", arguments)[0] if arguments else None
        if handoff is None or not handoff.chat:
            raise CommandRefused(WHICH_CHAT.say(turn.language))
        if is_anothers(db, turn.asker, pauses.in_force(db, handoff.chat, handoff.asker, turn.now)):
            raise CommandRefused(ANOTHER_TEAM.say(turn.language))
        return handoff.chat, handoff.asker, handoff.id

    def _asked_for(self, db: Db, pause: Pause) -> bool:
        handoff = approvals.get(db, pause.handoff) if pause.handoff else None
        return handoff is not None and request_of(handoff).purpose == "person"

    def _is_staff(self, person: Person) -> bool:
        return repository.is_staff(self.settings(), person)


def _moved(turn: Turn, move: Callable[[], Phrase]) -> Outcome:
    try:
        return Outcome(HANDOFF_ASSIGNED, move().say(turn.language))
    except assignment.Refused as refusal:
        raise CommandRefused(refusal.markdown.say(turn.language)) from None


def _saved_answer_of(db: Db, turn: Turn, handoff: Approval) -> SavedAnswer:
    saved = saved_answers.get(db, handoff.id)
    if saved is None or not sharing.may_manage(turn.asker, saved):
        raise CommandRefused(NO_SAVED_ANSWER.say(turn.language))
    return saved
