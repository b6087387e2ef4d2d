"""Drafts, and giving way to the owner of a personal account."""

from yizhan.app.space import Space
from yizhan.jobs.job import Job, JobHandler
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.handoff import drafts
from yizhan.plugins.handoff.drafting import DraftReview
from yizhan.plugins.handoff.personal_accounts import PersonalAccounts


def build(space: Space) -> Feature:
    personal = PersonalAccounts(space.settings, space.links)
    drafting = DraftReview(space.store, space.settings, space.clock, personal)

    async def conclude(job: Job[drafts.SendDraft]) -> None:
        await job.finish(drafts.conclude, space.settings(), job.work.approval, space.clock.now())

    return Feature(
        on_arrival=[drafting.on_arrival],
        screens=[personal.screen],
        responders=[personal.unless_read],
        withholds=[drafting.withholds],
        reviewers=[drafting.review],
        before_send=[drafting.before_send],
        jobs=[JobHandler(drafts.SendDraft, conclude)],
    )
