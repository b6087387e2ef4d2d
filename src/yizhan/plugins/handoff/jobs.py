"""What follows a handoff: the answer reaches those who asked and is saved, until a document under it changes."""

from collections.abc import Callable, Collection
from functools import partial

from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import excerpt, notify_deciders, quotation
from yizhan.approvals.tables import Approval
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import ANYONE, EVERYONE, Audience, person_audience
from yizhan.core.sources import Entry
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.jobs import work as jobs
from yizhan.jobs.job import RetryAt
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, Job, Outcome, Phrase, Turn, escape
from yizhan.plugins.handoff import repository, searching, targets, unanswered
from yizhan.plugins.handoff import saved_answers as answer_index
from yizhan.plugins.handoff.repository import CheckTarget, ConcludeHandoff, HandoffRequest, TicketEvent, request_of
from yizhan.plugins.handoff.sharing import share_button
from yizhan.plugins.handoff.staff_answer import StaffAnswer
from yizhan.plugins.handoff.tables import pauses, saved_answers
from yizhan.plugins.handoff.tables.saved_answers import SavedAnswer
from yizhan.plugins.knowledge.api import DOCUMENTS, KnowledgeAnswers, gaps

REVIEW_AFTER = 1.0
REVIEW_WITHIN = 10.0

ANSWER = Phrase("{name} answers “{question}”:\n\n{text}")
SAYS = Phrase("{name}: {text}")
CLOSED = Phrase("A colleague has closed your request “{question}”. {text}")
LAPSED = Phrase("Sorry, nobody answered your request “{question}” in time.")
TAKEN = Phrase("{name} has dealt with question {n}.")
FOR_ASKER = Phrase(
    "Answer {n} is saved for the asker only. If nothing in it is personal, give it to whoever asks later: "
    "/share {n} everyone"
)
SHARED = Phrase("Answer {n} is saved for the readers that you chose. /share {n} changes that.")
RESTRICTED = Phrase("Take care: it touches a restricted document.")
OTHERS_WAIT = Phrase(
    "Others asked the same, and now wait under their own numbers. Sharing it with them answers those too."
)
AS_BEFORE = Phrase("Answer {n} is saved for the same readers as before. /share {n} changes that.")
NOT_SAVED = Phrase("Sent, and not saved. Write more with /answer {n}, and give the chat back with /resume {n}.")
REVIEW = Phrase("A document has changed, so the saved answer to this is withdrawn:\n\n{question}\n\n{answer}")
IT_WAS = Phrase("It was as follows. /answer with only the number keeps it.\n\n{words}")


@frozen
class ReviewSavedAnswers(jobs.JobSpec):
    kind = "review-answers"

    @property
    def key(self) -> str:
        return "all"


@frozen
class HandoffResolver:
    store: Store
    settings: CurrentSettings
    clock: Clock
    answers: KnowledgeAnswers

    async def conclude(self, job: Job[ConcludeHandoff]) -> None:
        handoff = await self.store.read(approvals.get, job.work.approval)
        if handoff is None:
            await job.finish(self._erased, job.work.approval)
        elif handoff.state == "withdrawn":
            await job.finish(self._ended, handoff, "withdrawn", self._withdrawn)
        elif handoff.state != "approved" or not (handoff.text or request_of(handoff).earlier_answer):
            await job.finish(
                self._ended, handoff, "expired" if handoff.state == "expired" else "closed", self._unanswered
            )
        elif request_of(handoff).purpose == "person":
            await job.finish(self._ended, handoff, "answered", self._converse)
        elif request_of(handoff).reuses:
            await job.finish(self._ended, handoff, "answered", self._reused)
        else:
            related = await self._related(handoff)
            await job.finish(self._ended, handoff, "answered", partial(self._answered, related=related))

    async def check_target(self, job: Job[CheckTarget]) -> None:
        await job.finish(targets.check, self.settings(), job.work, self.clock.now())

    def documents_changed(self, db: Db) -> None:
        if saved_answers.any_cites_documents(db):
            now = self.clock.now()
            jobs.add(db, ReviewSavedAnswers(), now, due=now + REVIEW_AFTER, latest=now + REVIEW_WITHIN)

    async def review_saved_answers(self, job: Job[ReviewSavedAnswers]) -> None:
        await job.finish(self._withdraw_stale)

    async def refuse_stale(self, turn: Turn, outcome: Outcome) -> Outcome:
        """The review follows a change by a moment, and in that moment the old answer must not be given."""
        cited = [handoff for handoff in map(answer_index.source_handoff, outcome.sources) if handoff]
        if not cited:
            return outcome
        if await self.store.read(lambda db: any(saved_answers.is_stale(db, handoff) for handoff in cited)):
            await self.store.write(self._withdraw_stale)
            raise RetryAt(self.clock.now())
        return outcome

    async def _related(self, handoff: Approval) -> list[Entry]:
        """The passages that the answer rests on. Staff may have answered from a document that the asker cannot see."""
        request = request_of(handoff)
        texts = (request.question, handoff.text or request.earlier_answer)
        return [entry for text in texts for entry in await self.answers.matching(text, DOCUMENTS)]

    def _ended(self, db: Db, handoff: Approval, event: TicketEvent, follow_up: Callable[[Db, Approval], None]) -> None:
        repository.announce(db, self.settings(), handoff, event, self.clock.now())
        follow_up(db, handoff)

    def _erased(self, db: Db, handoff: int) -> None:
        repository.announce_erased(db, self.settings(), handoff, self.clock.now())
        self._ask_again(db, handoff, [])

    def _withdrawn(self, db: Db, handoff: Approval) -> None:
        self._ask_again(db, handoff.id, [handoff.asker])

    def _answered(self, db: Db, handoff: Approval, related: list[Entry]) -> None:
        request, now = request_of(handoff), self.clock.now()
        answer = handoff.text or request.earlier_answer
        audience, saved = _audience(handoff)
        author = (handoff.decided_by, handoff.decided_name)
        answer_index.save(
            db,
            SavedAnswer(handoff.id, request.question, answer, handoff.asker, *author, request.language, audience, now),
        )
        saved_answers.set_sources(db, handoff.id, {entry.id for entry in related})
        receipt = [saved]
        if saved is FOR_ASKER and not ANYONE.may_see_all(entry.audience for entry in related):
            receipt.append(RESTRICTED)
        if request.purpose != "review":
            served = self._send_answer(db, handoff, audience)
            if self._ask_again(db, handoff.id, served, offered=handoff.id):
                receipt.append(OTHERS_WAIT)
        self._notify_staff(db, handoff, *receipt)

    def _reused(self, db: Db, handoff: Approval) -> None:
        """Whoever shared the saved answer had their receipt then."""
        self._ask_again(db, handoff.id, self._send_answer(db, handoff, frozenset(request_of(handoff).shared_with)))
        self._notify_staff(db, handoff)

    def _send_answer(self, db: Db, handoff: Approval, audience: Audience) -> set[str]:
        """To its asker, and to those who wait with them and are in the audience. Returns who they are."""
        settings, request, served = self.settings(), request_of(handoff), set()
        waiting = [(each.chat, each.asker, each.message, each.question) for each in gaps.waiting_on(db, handoff.id)]
        for chat, asker, message, question in [
            (handoff.chat, handoff.asker, request.message, request.question),
            *waiting,
        ]:
            asked = messages.get(db, message) if message else None
            person = person_of(db, settings, asker, asked.sender_name if asked else "")
            if handoff.asker not in person.identities and not person.readers.may_see(audience):
                continue
            served.add(asker)
            text = _worded(ANSWER, request.language, handoff, question, handoff.text)
            answer = StaffAnswer(text, audience, request.language, f"handoff:{handoff.id}")
            posted = answer.post(db, settings, chat, person, asked, self.clock.now())
            searching.index_answer(db, posted, handoff, asker)
        return served

    def _converse(self, db: Db, handoff: Approval) -> None:
        """The first words of a conversation are seldom an answer, so they are not saved."""
        text = _worded(SAYS, request_of(handoff).language, handoff, "", handoff.text)
        posted = outbox.post(db, handoff.chat, text, self.clock.now(), cause=f"handoff:{handoff.id}")
        searching.index_answer(db, posted, handoff, handoff.asker)
        unanswered.staff_replied(db, handoff.chat, handoff.asker)
        self._notify_staff(db, handoff, NOT_SAVED)

    def _unanswered(self, db: Db, handoff: Approval) -> None:
        if request_of(handoff).purpose == "review":
            return
        pause = pauses.in_force(db, handoff.chat, handoff.asker, self.clock.now())
        if pause and pause.handoff == handoff.id:
            unanswered.end_pause(db, pause.chat, pause.person, self.clock.now())
        self._notify_askers(db, handoff, LAPSED if handoff.state == "expired" else CLOSED, handoff.text)

    def _notify_askers(self, db: Db, handoff: Approval, phrase: Phrase, text: str) -> None:
        """Each is reminded in their own words. A reason for closing is for the first asker only."""
        request, now = request_of(handoff), self.clock.now()
        waiting = [(each.chat, each.message, each.question) for each in gaps.waiting_on(db, handoff.id)]
        for chat, message, question in [(handoff.chat, request.message, request.question), *waiting]:
            asked = messages.get(db, message) if message else None
            said = text if chat == handoff.chat else ""
            words = _worded(phrase, request.language, handoff, question or (asked.text if asked else ""), said)
            outbox.post(db, chat, words, now, cause=f"handoff:{handoff.id}", answering=asked)

    def _notify_staff(self, db: Db, handoff: Approval, *receipt: Phrase) -> None:
        """The author gets the receipt, and the others hear that it is taken."""
        settings, now, cause = self.settings(), self.clock.now(), f"concluded:{handoff.id}"
        if receipt:
            language = chats.get(db, handoff.decided_by).language or request_of(handoff).language
            text = "\n\n".join(each.say(language, n=handoff.number) for each in receipt)
            buttons = [share_button(handoff.number, language)] if FOR_ASKER in receipt else []
            outbox.post(db, handoff.decided_by, text, now, cause=cause, buttons=buttons)
        slots = {"name": escape(handoff.decided_name), "n": handoff.number}
        taken = partial(TAKEN.say, **slots)
        notify_deciders(db, settings, handoff, taken, now, cause=cause, but=handoff.decided_by)

    def _ask_again(self, db: Db, handoff: int, served: Collection[str], offered: int | None = None) -> bool:
        """Each who waited on a handoff whose answer will not reach them now gets their own. Whether there were any."""
        settings, now = self.settings(), self.clock.now()
        again: dict[str, int] = {}
        for asking in gaps.waiting_on(db, handoff):
            if asking.asker not in served:
                if asking.asker not in again:
                    language = chats.get(db, asking.chat).language or settings.language
                    again[asking.asker] = repository.open_takeover(
                        db, settings, asking, language, now, offered, _team(db, handoff)
                    )
                gaps.link(db, asking.message, again[asking.asker])
        return bool(again)

    def _withdraw_stale(self, db: Db) -> None:
        for saved in saved_answers.stale(db):
            answer_index.remove(db, saved.handoff)
            # An answer for its asker alone has been delivered, and nobody else was ever to be given it.
            if saved.audience - person_audience(saved.asker):
                self._open_review(db, saved)

    def _open_review(self, db: Db, saved: SavedAnswer) -> None:
        """Not all staff may read an answer that was not for everyone, so that one has to be written anew."""
        earlier = saved.answer if saved.audience == EVERYONE else ""
        it_was = IT_WAS.filled(words=quotation(earlier)) if earlier else ""
        repository.open_handoff(
            db,
            self.settings(),
            HandoffRequest(
                "review",
                saved.question,
                saved.language,
                None,
                earlier,
                tuple(sorted(saved.audience)),
                team=_team(db, saved.handoff),
            ),
            self.clock.now(),
            cause=f"review:{saved.handoff}",
            chat="",
            asker=saved.asker,
            shown=lambda language: REVIEW.say(language, question=quotation(saved.question), answer=it_was).strip(),
        )


def _team(db: Db, handoff: int) -> str:
    """A question that comes back goes to those who have read it before."""
    return repository.team_of(found) if (found := approvals.get(db, handoff)) else ""


def _audience(handoff: Approval) -> tuple[Audience, Phrase]:
    """Only a person's choice widens it: nothing in the words can tell whether an answer is personal."""
    request = request_of(handoff)
    if request.shared_with:
        return frozenset(request.shared_with), SHARED
    if request.purpose == "review":
        return frozenset(request.earlier_audience), AS_BEFORE
    return person_audience(handoff.asker), FOR_ASKER


def _worded(phrase: Phrase, language: Language, handoff: Approval, question: str, text: str) -> str:
    return phrase.say(
        language, name=escape(handoff.decided_name), question=excerpt(question), text=escape(text)
    ).strip()
