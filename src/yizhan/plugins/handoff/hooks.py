"""Handing questions to staff, learning from their answers, pausing, gaps and feedback."""

from functools import cache, partial

from yizhan.approvals.kinds import ApprovalKind
from yizhan.core.profile import Specialist
from yizhan.pipeline.abilities import Ability
from yizhan.pipeline.chat_view import ChatAccess
from yizhan.plugin import Context, Hooks, JobHandler, Phrase, Responder, Turn, ordered
from yizhan.plugins.handoff import inbox, pausing, repository, searching, sharing, tickets, unanswered
from yizhan.plugins.handoff.chat import StaffCommands
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.feedback import Disputes, feedback_commands, offer_rating
from yizhan.plugins.handoff.jobs import HandoffResolver, ReviewSavedAnswers
from yizhan.plugins.handoff.repository import KIND, CheckTarget, ConcludeHandoff, OfferAnswer, SendTicketEvent
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.staff_access import StaffAccess, handoff_chats
from yizhan.plugins.handoff.tables import feedback, pauses
from yizhan.plugins.handoff.tables.saved_answers import withheld
from yizhan.plugins.handoff.tools import handoff_tool
from yizhan.plugins.knowledge.api import DOCUMENTS, KnowledgeAnswers
from yizhan.search.tables import entries

PASSING_ON = Phrase("pass you to a person")
ASK_FOR_A_PERSON = Phrase("“talk to a human”")


def setup(context: Context) -> Hooks:
    service = HandoffService(context.store, context.settings, context.channels, context.hooks, context.index)
    answers, disputes = context.require(KnowledgeAnswers), Disputes(context.store, context.settings, service)
    resolver = HandoffResolver(context.store, context.settings, context.clock, answers)
    offers = sharing.AnswerOffers(context.store, context.settings, context.clock, answers)
    staff = StaffCommands(context.settings, service).all

    def on_change(collection: str) -> None:
        if collection == DOCUMENTS:
            context.store.write_behind(resolver.documents_changed)

    @cache
    def listen() -> None:
        context.store.signals.listen(entries.TOPIC, on_change)

    async def watch_documents() -> None:
        """They may also have changed while no worker was running."""
        listen()
        await context.store.write(resolver.documents_changed)

    async def announce_withheld() -> None:
        if await context.store.read(withheld):
            await context.store.write(sharing.announce_withheld, context.settings(), context.clock.now())

    async def index_earlier_answers() -> None:
        if await context.store.read(searching.unindexed_answers):
            await context.store.write(searching.index_earlier_answers)

    async def is_staffed(_: Turn) -> bool:
        return await context.store.read(repository.is_staffed, context.settings())

    return Hooks(
        countdowns=[pauses.pauses.c.until],
        abilities=[ordered(200, Ability(PASSING_ON, ASK_FOR_A_PERSON, is_staffed))],
        on_arrival=[service.on_arrival],
        filters=[ordered(30, pausing.screen)],
        commands=[*staff, *feedback_commands(context.store)],
        responders=[
            ordered(20, Responder(service.matches, service.respond, for_guests=True)),
            # After the responders to which "不对" begins a correction.
            ordered(210, Responder(disputes.matches, disputes.respond, for_guests=True)),
        ],
        tools=[
            ordered(
                20, handoff_tool(service.hand_off, lambda: context.settings().section(HandoffSettings).to is not None)
            )
        ],
        reviewers=[
            ordered(10, resolver.refuse_stale),
            ordered(20, service.review),
            ordered(40, disputes.review),
            ordered(950, offer_rating),
        ],
        after_turn=[
            lambda db, turn, outcome, _: pausing.after_turn(db, context.settings(), context.hooks, turn, outcome)
        ],
        jobs=[
            JobHandler(ConcludeHandoff, resolver.conclude),
            JobHandler(ReviewSavedAnswers, resolver.review_saved_answers),
            JobHandler(unanswered.ResumeChat, lambda job: job.finish(unanswered.resume, job.work, context.clock.now())),
            JobHandler(OfferAnswer, offers.offer),
            JobHandler(CheckTarget, resolver.check_target),
            JobHandler(SendTicketEvent, tickets.TicketSender(context).send, attempts=tickets.ATTEMPTS),
        ],
        on_config=[watch_documents, announce_withheld, index_earlier_answers],
        specialists=[Specialist(name, ("hand_off",)) for name in ("chat", "help")],
        paused=[lambda db, turn: pauses.in_force(db, turn.chat.id, turn.asker.identity, turn.now) is not None],
        approval_kinds=[
            ApprovalKind(KIND, partial(inbox.describe, service), partial(inbox.on_answered, service), inbox.holding)
        ],
        chat_access=[ChatAccess(StaffAccess.of, handoff_chats)],
        chat_history=[searching.STAFF_REPLIES],
        ratings=[feedback.feedback],
    )
