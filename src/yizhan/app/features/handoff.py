"""Handing questions to staff, learning from their answers, pausing, gaps and feedback."""

from functools import cache

from yizhan.app.space import Space
from yizhan.approvals.handoffs import Conclude, OfferAnswer
from yizhan.jobs.job import Handler
from yizhan.knowledge import lessons
from yizhan.knowledge.answers import DOCUMENTS
from yizhan.store import entries, feedback, gaps, pauses
from yizhan.store.lessons import withheld
from yizhan.tools.handoff import handoff_tool
from yizhan.turns.commands.at_once import Interceptor
from yizhan.turns.commands.feedback import feedback_commands
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.staff import pausing, sharing
from yizhan.turns.staff.commands import StaffCommands
from yizhan.turns.staff.handoff import Handing
from yizhan.turns.staff.personal_accounts import PersonalAccounts
from yizhan.turns.staff.teaching import ReviewLessons, Teaching

PERSONAL_DATA = (
    PersonalData("unanswered", lambda db, who: [vars(each) for each in gaps.asked_by(db, who)], gaps.erase),
    PersonalData("feedback", lambda db, who: [vars(each) for each in feedback.given_by(db, who)], feedback.erase),
    PersonalData("pauses", lambda db, who: [vars(p) for p in pauses.running(db, 0) if p.person in who], pauses.erase),
    PersonalData("saved answers", lessons.export, lessons.erase),
)


def build(space: Space) -> Feature:
    handing = Handing(space.store, space.settings, PersonalAccounts(space.settings, space.links))
    teaching = Teaching(space.store, space.settings, space.clock, space.answers)
    offers = sharing.Offers(space.store, space.settings, space.clock, space.answers)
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
        on_arrival=[Interceptor(space.settings, lambda: space.features, staff).on_arrival, handing.on_arrival],
        screens=[pausing.screen],
        commands=[*(each.command for each in staff), *feedback_commands(space.store)],
        responders=[handing.respond],
        tools=[handoff_tool(handing.hand_off, lambda: space.settings().handoff.to is not None)],
        reviewers=[teaching.refuse_stale, handing.review],
        after_turn=[lambda db, turn, outcome, _: pausing.after_turn(db, space.settings(), turn, outcome)],
        jobs=[
            Handler(Conclude, teaching.conclude),
            Handler(ReviewLessons, teaching.review_lessons),
            Handler(OfferAnswer, offers.offer),
        ],
        on_config=[watch_documents, announce_withheld],
        personal_data=PERSONAL_DATA,
    )
