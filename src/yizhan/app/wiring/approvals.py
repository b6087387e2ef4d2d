"""Deciding approvals in chat, and letting them expire."""

from functools import partial

from yizhan.app.space import Space
from yizhan.approvals import service as desk
from yizhan.approvals.commands import approve_or_reject, pending
from yizhan.core.language import Phrase
from yizhan.jobs.job import Job, JobHandler
from yizhan.pipeline.commands.immediate import ImmediateCommand, ImmediateCommandRunner
from yizhan.pipeline.hooks import Feature, PersonalData


def build(space: Space) -> Feature:
    async def expire(job: Job[desk.ExpireApproval]) -> None:
        await job.finish(desk.expire, job.work.approval, space.clock.now())

    commands = [
        ImmediateCommand("pending", Phrase("list what waits for your decision", "列出等你处理的事项"), pending),
        ImmediateCommand(
            "approve", Phrase("approve number N", "同意第 N 号"), partial(approve_or_reject, approve=True)
        ),
        ImmediateCommand("reject", Phrase("reject number N", "拒绝第 N 号"), partial(approve_or_reject, approve=False)),
    ]
    return Feature(
        on_arrival=[ImmediateCommandRunner(space.settings, lambda: space.features, commands).on_arrival],
        commands=[each.command for each in commands],
        jobs=[JobHandler(desk.ExpireApproval, expire)],
        personal_data=[PersonalData("approvals", desk.export, lambda db, who: desk.erase(db, who, space.clock.now()))],
    )
