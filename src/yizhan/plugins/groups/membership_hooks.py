"""The check on who is really in a group chat that is listed under `people.chats`."""

from yizhan.app.space import Space
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.groups.membership import GroupMembership, RecheckMembers


def build(space: Space) -> Feature:
    membership = GroupMembership(space.store, space.settings, space.clock, space.links)
    return Feature(
        before_turn=[membership.confirm_readers],
        before_send=[membership.veto],
        jobs=[JobHandler(RecheckMembers, membership.recheck)],
    )
