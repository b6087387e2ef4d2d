"""Handing questions to staff, learning from their answers, pausing, gaps and feedback."""

from functools import cache

from yizhan.app.space import Space
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.commands.immediate import ImmediateCommandRunner
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.handoff import pausing, saved_answers, sharing
from yizhan.plugins.handoff.chat import StaffCommands
from yizhan.plugins.handoff.feedback import feedback_commands
from yizhan.plugins.handoff.jobs import HandoffResolver, ReviewSavedAnswers
from yizhan.plugins.handoff.personal_accounts import PersonalAccounts
from yizhan.plugins.handoff.repository import ConcludeHandoff, OfferAnswer
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.tables import feedback, pauses
from yizhan.plugins.handoff.tables.saved_answers import withheld
from yizhan.plugins.handoff.tools import handoff_tool
from yizhan.plugins.knowledge.answers import DOCUMENTS
from yizhan.plugins.knowledge.tables import gaps
from yizhan.search.tables import entries

PERSONAL_DATA = (
    PersonalData("unanswered", lambda db, who: [vars(each) for each in gaps.asked_by(db, who)], gaps.erase),
    PersonalData("feedback", lambda db, who: [vars(each) for each in feedback.given_by(db, who)], feedback.erase),
    PersonalData("pauses", lambda db, who: [vars(p) for p in pauses.running(db, 0) if p.person in who], pauses.erase),
    PersonalData("saved answers", saved_answers.export, saved_answers.erase),
)


def build(space: Space) -> Feature:
    handing = HandoffService(space.store, space.settings, PersonalAccounts(space.settings, space.links))
    teaching = HandoffResolver(space.store, space.settings, space.clock, space.answers)
    offers = sharing.AnswerOffers(space.store, space.settings, space.clock, space.answers)
    staff = StaffCommands(space.settings, handing).all

    def on_change(collection: str) -> None:
        if collection == DOCUMENTS:
            space.store.write_behind(teaching.documents_changed)

    @cache
    def listen() -> None:
        space.store.signals.listen(entries.TOPIC, on_change)

    async def watch_documents() -> None:
        """They may also have changed while no worker was running."""
        listen()
        await space.store.write(teaching.documents_changed)

    async def announce_withheld() -> None:
        if await space.store.read(withheld):
            await space.store.write(sharing.announce_withheld, space.settings(), space.clock.now())

    return Feature(
        on_arrival=[
            ImmediateCommandRunner(space.settings, lambda: space.features, staff).on_arrival,
            handing.on_arrival,
        ],
        screens=[pausing.screen],
        commands=[*(each.command for each in staff), *feedback_commands(space.store)],
        responders=[handing.respond],
        tools=[handoff_tool(handing.hand_off, lambda: space.settings().handoff.to is not None)],
        reviewers=[teaching.refuse_stale, handing.review],
        after_turn=[lambda db, turn, outcome, _: pausing.after_turn(db, space.settings(), turn, outcome)],
        jobs=[
            JobHandler(ConcludeHandoff, teaching.conclude),
            JobHandler(ReviewSavedAnswers, teaching.review_saved_answers),
            JobHandler(OfferAnswer, offers.offer),
        ],
        on_config=[watch_documents, announce_withheld],
        personal_data=PERSONAL_DATA,
    )
