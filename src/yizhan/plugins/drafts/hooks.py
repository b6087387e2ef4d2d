"""Drafts, and giving way to the owner of a personal account."""

from yizhan.approvals.kinds import ApprovalKind
from yizhan.plugin import Context, Hooks, Job, JobHandler, ordered
from yizhan.plugins.drafts import repository as drafts
from yizhan.plugins.drafts.personal_accounts import PersonalAccounts
from yizhan.plugins.drafts.review import DraftReview


def setup(context: Context) -> Hooks:
    personal = PersonalAccounts(context.settings, context.channels)
    drafting = DraftReview(context.store, context.settings, context.clock, personal, context.hooks)

    async def conclude(job: Job[drafts.SendDraft]) -> None:
        await job.finish(drafts.conclude, context.settings(), job.work.approval, context.clock.now())

    return Hooks(
        on_arrival=[drafting.on_arrival],
        filters=[ordered(60, personal.screen)],
        before_answer=[ordered(200, personal.unless_read)],
        withholds=[drafting.withholds],
        reviewers=[ordered(300, drafting.review)],
        before_send=[ordered(50, drafting.before_send)],
        jobs=[JobHandler(drafts.SendDraft, conclude)],
        approval_kinds=[ApprovalKind(drafts.KIND, drafts.describe, holding=drafts.holding)],
    )
