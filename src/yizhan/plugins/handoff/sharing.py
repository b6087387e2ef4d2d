"""A saved answer is its asker's alone until a person shares it."""

from dataclasses import replace

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import quotation
from yizhan.approvals.tables import Approval
from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import Audience, Person, person_audience
from yizhan.core.sources import Provenance
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.pipeline.owners import notify_owners
from yizhan.plugin import Button, Db, Job, Phrase
from yizhan.plugins.handoff import repository
from yizhan.plugins.handoff import saved_answers as answer_index
from yizhan.plugins.handoff.repository import OfferAnswer, request_of
from yizhan.plugins.handoff.tables import saved_answers
from yizhan.plugins.handoff.tables.saved_answers import SavedAnswer
from yizhan.plugins.knowledge.api import ANSWERS, KnowledgeAnswers, gaps

LISTED = 10

OFFER = Phrase(
    "Question {n} is like one that you answered for someone else:\n\n{earlier}\n\n"
    "If nothing in it is personal, /share {n} everyone sends that answer and gives it to whoever asks later."
)
WITHHELD = Phrase(
    "Saved answers that are withheld: {count}. An earlier version gave them to everyone without asking, and some may "
    "be personal. /withheld lists them, and so does the console under Knowledge."
)
WITHHELD_LIST = Phrase(
    "Withheld answers: {count}. The newest:\n\n{listed}\n\n"
    "Decide one with /share N everyone or /share N asker, or all with /share withheld everyone."
)
NUMBERED = Phrase("**Answer {n}**")
UNNUMBERED = Phrase("**No number, as its asker was erased.** The console can decide it singly.")
SHARE = Phrase("Share with everyone")


def share_button(number: int, language: Language) -> Button:
    return Button(SHARE.say(language), f"/share {number} everyone")


def may_manage(person: Person, saved: SavedAnswer) -> bool:
    """Its author, owners and those who may read it. For anyone else, sharing it would be a way to read it."""
    return person.owner or saved.author in person.identities or person.readers.may_see(saved.audience)


def may_read_answer(db: Db, person: Person, handoff: Approval) -> bool:
    """An answer is for its own readers, which need not be all of staff."""
    if person.owner or handoff.decided_by in person.identities:
        return True
    if handoff.state != "approved" or request_of(handoff).purpose == "person":
        return True
    saved = saved_answers.get(db, handoff.id)
    return person.readers.may_see(saved.audience if saved else request_of(handoff).shared_with)


def asker_alone(saved: SavedAnswer) -> Audience:
    """Nobody, once the asker has been erased."""
    return person_audience(*filter(None, [saved.asker]))


def offered_to(db: Db, person: Person, handoff: Approval) -> SavedAnswer | None:
    """The earlier answer that this person could share in reply to an open question."""
    offered = request_of(handoff).offered if handoff.kind == repository.KIND and handoff.state == "pending" else None
    saved = saved_answers.get(db, offered) if offered else None
    return saved if saved and may_manage(person, saved) else None


def share(
    db: Db,
    settings: Settings,
    by: Person,
    saved: SavedAnswer,
    audience: Audience,
    now: float,
    *,
    answering: Approval | None = None,
) -> list[int]:
    """Sets its readers, and sends it to those of them who wait on the same words, or on `answering`.

    Returns the numbers of the questions that this answered. One that is only alike needs a person to name it.
    """
    answer_index.save(db, replace(saved, audience=audience, withheld=False))
    waiting = {*gaps.open_repeats(db, saved.handoff), *([answering.id] if answering else [])}
    answered = []
    for handoff in filter(None, (approvals.get(db, each) for each in sorted(waiting))):
        if (
            now < handoff.expires
            and approval_service.may_decide(by, handoff)
            and admits(db, settings, audience, handoff)
        ):
            repository.amend(
                db, handoff, replace(request_of(handoff), shared_with=tuple(sorted(audience)), reuses=True)
            )
            answered.append(approval_service.resolve(db, handoff.id, by, now, approve=True, text=saved.answer).number)
    return answered


def admits(db: Db, settings: Settings, audience: Audience, handoff: Approval) -> bool:
    return person_of(db, settings, handoff.asker).readers.may_see(audience)


def release_withheld(db: Db, settings: Settings, owner: Person, audience: Audience | None, now: float) -> int:
    """All at once. With no audience each goes back to its asker. Returns how many there were."""
    withheld = saved_answers.withheld(db)
    for saved in withheld:
        share(db, settings, owner, saved, asker_alone(saved) if audience is None else audience, now)
    return len(withheld)


def announce_withheld(db: Db, settings: Settings, now: float) -> None:
    if count := len(saved_answers.withheld(db)):
        notify_owners(db, settings, lambda language: WITHHELD.say(language, count=count), now, cause="withheld-answers")


def list_withheld(db: Db, owner: Person, language: Language, now: float, *, cause: str) -> bool:
    """In the owner's direct chat. False if there are none."""
    withheld, parts = saved_answers.withheld(db), []
    for saved in withheld[:LISTED]:
        handoff = approvals.get(db, saved.handoff)
        title = NUMBERED.say(language, n=handoff.number) if handoff else UNNUMBERED.say(language)
        parts.append(f"{title}\n\n{_quoted(saved)}")
    if parts:
        text = WITHHELD_LIST.say(language, count=len(withheld), listed="\n\n".join(parts))
        _show(db, owner.identity, text, withheld[:LISTED], now, cause)
    return bool(parts)


@frozen
class AnswerOffers:
    """When a question comes again, offers its earlier answer to whoever wrote that."""

    store: Store
    settings: CurrentSettings
    clock: Clock
    answers: KnowledgeAnswers

    async def offer(self, job: Job[OfferAnswer]) -> None:
        handoff = await self.store.read(approvals.get, job.work.approval)
        saved = await self.answers.matching(request_of(handoff).question, ANSWERS) if handoff else []
        alike = [found for entry in saved if (found := answer_index.source_handoff(entry))]
        await job.finish(self._offer, job.work.approval, alike)

    def _offer(self, db: Db, handoff_id: int, alike: list[int]) -> None:
        settings, handoff = self.settings(), approvals.get(db, handoff_id)
        if handoff is None or handoff.state != "pending":
            return
        # Search does not hold a withheld answer, so the same words are looked up as well.
        earlier = filter(None, (saved_answers.get(db, each) for each in (*gaps.repeated_by(db, handoff.id), *alike)))
        usable = (each for each in earlier if each.audience or each.withheld)
        saved = next((each for each in usable if not admits(db, settings, each.audience, handoff)), None)
        if saved is None:
            return
        repository.amend(db, handoff, replace(request_of(handoff), offered=saved.handoff))
        if saved.author and approval_service.may_decide(person_of(db, settings, saved.author), handoff):
            language = chats.get(db, saved.author).language or saved.language
            text = OFFER.say(language, n=handoff.number, earlier=_quoted(saved))
            _show(
                db,
                saved.author,
                text,
                [saved],
                self.clock.now(),
                f"offer:{handoff.id}",
                share_button(handoff.number, language),
            )


def _quoted(saved: SavedAnswer) -> str:
    return f"{quotation(saved.question)}\n\n{quotation(saved.answer)}"


def _show(db: Db, chat: str, text: str, quoted: list[SavedAnswer], now: float, cause: str, *buttons: Button) -> None:
    """The message is marked as the askers', so that erasing one of them erases it. No model reads it."""
    provenance = Provenance(audiences=frozenset(filter(None, map(asker_alone, quoted))))
    if posted := outbox.post(db, chat, text, now, cause=cause, buttons=buttons, provenance=provenance):
        outbox.keep_out_of_prompts(db, posted)
