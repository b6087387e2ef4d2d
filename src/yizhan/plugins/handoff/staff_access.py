"""What an owner or a member of staff may read of a chat, and how they step into it from the console."""

from dataclasses import dataclass, replace

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.readers import Person
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.pipeline.chat_view import ChatView
from yizhan.pipeline.tables.messages import END, Message
from yizhan.plugin import Db, Problem, escape
from yizhan.plugins.handoff import repository, unanswered
from yizhan.plugins.handoff.chat import RESUMED
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.jobs import SAYS
from yizhan.plugins.handoff.pausing import ANOTHER_TEAM, is_anothers, pause_now
from yizhan.plugins.handoff.tables import pauses
from yizhan.plugins.handoff.tables.pauses import EVERYBODY, Pause
from yizhan.plugins.handoff.transcript import HandoffScope, sign

MOST_WAITING = 1000


def handoff_chats(db: Db, person: Person, now: float) -> set[str]:
    """Those with a handoff that waits for this person, or that still holds the chat for them."""
    found = [*approvals.page(db, "pending", limit=MOST_WAITING), *_holding(db, pauses.running(db, now))]
    return {handoff.chat for handoff in found if handoff.chat and _is_theirs(handoff, person)}


def _holding(db: Db, running: list[Pause]) -> list[Approval]:
    return [handoff for pause in running if pause.handoff and (handoff := approvals.get(db, pause.handoff))]


def _is_theirs(approval: Approval, person: Person) -> bool:
    return approval.kind == repository.KIND and approval_service.may_decide(person, approval)


@dataclass(frozen=True)
class StaffAccess(ChatView):
    handoff: Approval | None
    """What lets staff in. An owner needs none."""
    running: list[Pause]
    handed: HandoffScope | None = None
    """None for an owner, who reads it all."""

    @classmethod
    def of(cls, db: Db, person: Person, chat_id: str, now: float) -> "StaffAccess | None":
        """None if the chat is not theirs to see."""
        running = [pause for pause in pauses.running(db, now) if pause.chat == chat_id]
        view = cls(db, person, chats.get(db, chat_id), now, None, running)
        if person.owner:
            return view
        found = [*_holding(db, running), *reversed(approvals.pending_in(db, chat_id, repository.KIND))]
        theirs = [each for each in found if _is_theirs(each, person)]
        return replace(view, handoff=theirs[0], handed=HandoffScope(db, person, chat_id, theirs)) if theirs else None

    @property
    def own_pauses(self) -> list[Pause]:
        """Those that this person may end."""
        theirs = (pause for pause in self.running if self.handoff is None or pause.person == self.handoff.asker)
        return [pause for pause in theirs if not is_anothers(self.db, self.person, pause)]

    @property
    def taken_over(self) -> bool:
        return bool(self.running)

    @property
    def taken_until(self) -> float | None:
        return max((pause.until for pause in self.own_pauses), default=None)

    def latest(self, most: int, before: int = END) -> list[Message]:
        return self.handed.latest(most, before) if self.handed else super().latest(most, before)

    def may_read(self, message: Message) -> bool:
        return self.handed is None or self.handed.may_read(message)

    def may_explain(self, message: Message) -> bool:
        return self.handed is None or self.handed.may_explain(message)

    def take_over(self, settings: Settings) -> None:
        """Staff silence us for their asker, and an owner for the whole chat."""
        if not self.chat.last_at:
            raise Problem("Nobody has written to Yizhan in this chat.", next_step="Choose one from the list.")
        whose = self.handoff.asker if self.handoff else EVERYBODY if self.chat.is_group else self.chat.id
        earlier = next((pause for pause in self.running if pause.person == whose), None)
        if is_anothers(self.db, self.person, earlier):
            raise Problem(ANOTHER_TEAM)
        until = max(self.now + settings.section(HandoffSettings).pause, earlier.until if earlier else 0)
        handoff = self.handoff.id if self.handoff else earlier.handoff if earlier else None
        pause_now(self.db, Pause(self.chat.id, whose, until, handoff), self.now)

    def end_takeover(self, settings: Settings) -> None:
        for pause in self.own_pauses:
            unanswered.end_pause(self.db, pause.chat, pause.person, self.now)
        for handoff in _holding(self.db, self.own_pauses):
            if repository.request_of(handoff).purpose == "person":
                approval_service.withdraw(self.db, handoff.id, self.now)
                back = RESUMED.say(self.chat.language or settings.language)
                outbox.post(self.db, self.chat.id, back, self.now, cause=f"resumed:{handoff.id}")

    def reply(self, settings: Settings, text: str, key: str) -> None:
        """In their own name, taking the chat over. The same `key` is sent once."""
        self.take_over(settings)
        said = SAYS.say(self.chat.language or settings.language, name=escape(self.person.name), text=escape(text))
        posted = outbox.post(self.db, self.chat.id, said, self.now, cause=f"console:{self.person.identity}:{key}")
        sign(self.db, posted, self.person, text, self.handoff)
