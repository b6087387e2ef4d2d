"""What follows a handoff: the answer reaches those who asked and is saved, until a document under it changes."""

from dataclasses import dataclass

from yizhan.approvals import handoffs
from yizhan.approvals.handoffs import Conclude, Matter, matter_of, quotation
from yizhan.approvals.notices import tell_deciders
from yizhan.config.settings import CurrentSettings
from yizhan.conversation import outbox
from yizhan.conversation.turn import Outcome, Turn
from yizhan.core.clock import Clock
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.readers import ANYONE, EVERYONE, OPERATOR, Audience, person_audience
from yizhan.core.sources import Entry
from yizhan.gate.handoff import is_personal
from yizhan.jobs import work as jobs
from yizhan.jobs.job import Job, Later
from yizhan.knowledge import lessons as shelf
from yizhan.knowledge.answers import DOCUMENTS, Answers
from yizhan.people.directory import person_of
from yizhan.store import approvals, chats, gaps, lessons, messages, pauses
from yizhan.store.approvals import Approval
from yizhan.store.db import Db
from yizhan.store.lessons import Lesson
from yizhan.store.store import Store

RELATED = 6
LONGEST_REMINDER = 80
REVIEW_AFTER = 1.0
REVIEW_WITHIN = 10.0

ANSWER = Phrase("{name} answers “{question}”:\n\n{text}", "{name} 回答了“{question}”：\n\n{text}")
SAYS = Phrase("{name}: {text}", "{name}：{text}")
CLOSED = Phrase("A colleague has closed your request “{question}”. {text}", "同事已关闭你的请求“{question}”。{text}")
LAPSED = Phrase(
    "Sorry, nobody answered your request “{question}” in time.", "抱歉，你的请求“{question}”没有得到及时答复。"
)
TAKEN = Phrase("{name} has dealt with question {n}.", "{name} 已处理 {n} 号问题。")
FOR_EVERYONE = Phrase(
    "Answer {n} is saved for everyone. To keep it to the asker: /share {n} asker",
    "{n} 号解答已保存，所有人可见。只给提问者看：/share {n} asker",
)
PERSONAL = Phrase(
    "Answer {n} is saved for the asker only, as it seems to be about them. To open it: /share {n} everyone",
    "{n} 号解答已保存，仅提问者可见，因为它似乎与其个人有关。公开：/share {n} everyone",
)
RESTRICTED = Phrase(
    "Answer {n} is saved for the asker only, as it touches a restricted document. To open it: /share {n} everyone",
    "{n} 号解答已保存，仅提问者可见，因为它涉及受限文档。公开：/share {n} everyone",
)
AS_BEFORE = Phrase(
    "Answer {n} is saved for the same readers as before. /share {n} changes that.",
    "{n} 号解答已保存，可见范围不变。可用 /share {n} 修改。",
)
NOT_SAVED = Phrase(
    "Sent, and not saved. Write more with /answer {n}, and give the chat back with /resume {n}.",
    "已发送，不会保存。可继续用 /answer {n} 回复，用 /resume {n} 交还给我。",
)
REVIEW = Phrase(
    "A document has changed, so the saved answer to this is withdrawn:\n\n{question}\n\n{answer}",
    "相关文档有变动，这个问题的解答已撤下待复核：\n\n{question}\n\n{answer}",
)
IT_WAS = Phrase(
    "It was as follows. /answer with only the number keeps it.\n\n{words}",
    "原解答如下，/answer 后只写编号即可保留。\n\n{words}",
)


@dataclass(frozen=True)
class ReviewLessons(jobs.Work):
    kind = "review-answers"

    @property
    def key(self) -> str:
        return "all"


@dataclass(frozen=True)
class Teaching:
    store: Store
    settings: CurrentSettings
    clock: Clock
    answers: Answers

    async def conclude(self, job: Job[Conclude]) -> None:
        handoff = await self.store.read(approvals.get, job.work.approval)
        if handoff is None or handoff.state == "withdrawn":
            await job.finish(self._ask_again, job.work.approval, handoff.asker if handoff else "")
        elif handoff.state != "approved" or not (handoff.text or matter_of(handoff).earlier_answer):
            await job.finish(self._unanswered, handoff)
        elif matter_of(handoff).purpose == "person":
            await job.finish(self._converse, handoff)
        else:
            await job.finish(self._answered, handoff, await self._related(handoff))

    def documents_changed(self, db: Db) -> None:
        if lessons.any_rests_on_documents(db):
            now = self.clock.now()
            jobs.add(db, ReviewLessons(), now, due=now + REVIEW_AFTER, latest=now + REVIEW_WITHIN)

    async def review_lessons(self, job: Job[ReviewLessons]) -> None:
        await job.finish(self._withdraw_stale)

    async def refuse_stale(self, turn: Turn, outcome: Outcome) -> Outcome:
        """The review follows a change by a moment, and in that moment the old answer must not be given."""
        cited = [handoff for handoff in map(shelf.handoff_behind, outcome.sources) if handoff]
        if not cited:
            return outcome
        if await self.store.read(lambda db: any(lessons.is_stale(db, handoff) for handoff in cited)):
            await self.store.write(self._withdraw_stale)
            raise Later(self.clock.now())
        return outcome

    async def _related(self, handoff: Approval) -> list[Entry]:
        """Searched as the operator: staff may have answered from a document that the asker cannot see."""
        matter = matter_of(handoff)
        texts = (matter.question, handoff.text or matter.earlier_answer)
        found = [hit.entry for text in texts for hit in await self.answers.recall(text, OPERATOR, k=RELATED)]
        return [entry for entry in found if entry.collection == DOCUMENTS]

    def _answered(self, db: Db, handoff: Approval, related: list[Entry]) -> None:
        matter, now = matter_of(handoff), self.clock.now()
        answer = handoff.text or matter.earlier_answer
        audience, why = self._audience(db, handoff, answer, related)
        author = (handoff.decided_by, handoff.decided_name)
        shelf.save(
            db, Lesson(handoff.id, matter.question, answer, handoff.asker, *author, matter.language, audience, now)
        )
        lessons.rest_on(db, handoff.id, {entry.id for entry in related})
        self._tell_staff(db, handoff, why)
        if matter.purpose == "review":
            return
        if audience == EVERYONE:
            self._tell_askers(db, handoff, ANSWER, answer)
        else:
            text = _worded(ANSWER, matter.language, handoff, matter.question, answer)
            self._tell_asker_alone(db, handoff, text)
            self._ask_again(db, handoff.id, handoff.asker)

    def _audience(self, db: Db, handoff: Approval, answer: str, related: list[Entry]) -> tuple[Audience, Phrase]:
        matter = matter_of(handoff)
        if matter.purpose == "review" and not ANYONE.may_see(matter.earlier_audience):
            return frozenset(matter.earlier_audience), AS_BEFORE
        if not ANYONE.may_see_all(entry.audience for entry in related):
            return person_audience(handoff.asker), RESTRICTED
        asked = messages.get(db, matter.message) if matter.message else None
        if asked is None and matter.purpose == "review":
            return EVERYONE, FOR_EVERYONE
        name = person_of(db, self.settings(), handoff.asker, asked.sender_name if asked else "").name
        if is_personal(matter.question, answer, name):
            return person_audience(handoff.asker), PERSONAL
        return EVERYONE, FOR_EVERYONE

    def _converse(self, db: Db, handoff: Approval) -> None:
        """The first words of a conversation are seldom an answer, so they are not saved."""
        text = _worded(SAYS, matter_of(handoff).language, handoff, "", handoff.text)
        outbox.post(db, handoff.chat, text, self.clock.now(), cause=f"handoff:{handoff.id}")
        self._tell_staff(db, handoff, NOT_SAVED)

    def _unanswered(self, db: Db, handoff: Approval) -> None:
        if matter_of(handoff).purpose == "review":
            return
        pause = pauses.in_force(db, handoff.chat, handoff.asker, self.clock.now())
        if pause and pause.handoff == handoff.id:
            pauses.lift(db, pause.chat, pause.person)
        self._tell_askers(db, handoff, LAPSED if handoff.state == "expired" else CLOSED, handoff.text)

    def _tell_askers(self, db: Db, handoff: Approval, phrase: Phrase, text: str) -> None:
        """Each is reminded in their own words. A reason for closing is for the first asker only."""
        matter, now = matter_of(handoff), self.clock.now()
        waiting = [(each.chat, each.message, each.question) for each in gaps.waiting_on(db, handoff.id)]
        for chat, message, question in [(handoff.chat, matter.message, matter.question), *waiting]:
            asked = messages.get(db, message) if message else None
            said = text if phrase is ANSWER or chat == handoff.chat else ""
            words = _worded(phrase, matter.language, handoff, question or (asked.text if asked else ""), said)
            outbox.post(db, chat, words, now, cause=f"handoff:{handoff.id}", answering=asked)

    def _tell_asker_alone(self, db: Db, handoff: Approval, text: str) -> None:
        report: tuple[str, ...] = ()
        if handoff.chat != handoff.asker:
            language, name = matter_of(handoff).language, escape(person_of(db, self.settings(), handoff.asker).name)
            notes = (outbox.SENT_PRIVATELY, outbox.MESSAGE_ME)
            report = (handoff.chat, *(note.say(language, name=name) for note in notes))
        outbox.post(db, handoff.asker, text, self.clock.now(), cause=f"handoff:{handoff.id}", report=report)

    def _tell_staff(self, db: Db, handoff: Approval, receipt: Phrase) -> None:
        """The author gets the receipt. A chat is told once for a cause, so only the others hear that it is taken."""
        settings, now, cause = self.settings(), self.clock.now(), f"concluded:{handoff.id}"
        language = chats.get(db, handoff.decided_by).language or matter_of(handoff).language
        outbox.post(db, handoff.decided_by, receipt.say(language, n=handoff.number), now, cause=cause)
        slots = {"name": escape(handoff.decided_name), "n": handoff.number}
        tell_deciders(db, settings, handoff, lambda language: TAKEN.say(language, **slots), now, cause=cause)

    def _ask_again(self, db: Db, handoff: int, served: str) -> None:
        """For those who waited on a handoff whose answer will not reach them. Each asker now gets their own."""
        settings, now = self.settings(), self.clock.now()
        again: dict[str, int] = {}
        for asking in gaps.waiting_on(db, handoff):
            if asking.asker != served:
                if asking.asker not in again:
                    language = chats.get(db, asking.chat).language or settings.language
                    again[asking.asker] = handoffs.hand_over(db, settings, asking, language, now)
                gaps.link(db, asking.message, again[asking.asker])

    def _withdraw_stale(self, db: Db) -> None:
        for lesson in lessons.stale(db):
            shelf.remove(db, lesson.handoff)
            if lesson.audience:
                self._open_review(db, lesson)

    def _open_review(self, db: Db, lesson: Lesson) -> None:
        """Not all staff may read an answer that was not for everyone, so that one has to be written anew."""
        earlier = lesson.answer if lesson.audience == EVERYONE else ""
        it_was = IT_WAS.say(lesson.language, words=quotation(earlier)) if earlier else ""
        handoffs.open_handoff(
            db,
            self.settings(),
            Matter("review", lesson.question, lesson.language, None, earlier, tuple(sorted(lesson.audience))),
            self.clock.now(),
            cause=f"review:{lesson.handoff}",
            chat="",
            asker=lesson.asker,
            shown=REVIEW.say(lesson.language, question=quotation(lesson.question), answer=it_was).strip(),
        )


def _worded(phrase: Phrase, language: Language, handoff: Approval, question: str, text: str) -> str:
    short = " ".join(question.split())
    short = short[:LONGEST_REMINDER] + "…" * (len(short) > LONGEST_REMINDER)
    return phrase.say(language, name=escape(handoff.decided_name), question=escape(short), text=escape(text)).strip()
