"""Departments and user groups, against stand-ins."""

import pytest

from yizhan.identity.directory import person_of
from yizhan.plugins.directory import service


@pytest.mark.parametrize("kind", ["feishu", "dingtalk", "wecom", "slack"])
async def test_groups_follow_departments_and_a_half_read_sync_changes_nothing(start_world, company, kind):
    async def standing():
        found = [await world.store.read(person_of, world.space.settings(), f"work:{n}") for n in ("li", "wu", "old")]
        return [(sorted(person.groups), person.departed) for person in found]

    world = await start_world(
        config={
            "channels": [company.channel(kind, company.url)],
            "people": {"groups": {"hr": []}},
            "directory": {kind: {"channel": "work", "groups": {"hr": "HR"}}},
        }
    )
    assert (await service.sync(world.space))[kind].people == 3
    assert await standing() == [(["hr"], False), ([], False), ([], False)]

    company.people, company.failing = {"wu": 3, "zhao": 4}, 4
    assert "refused" in (await service.sync(world.space))[kind].problem
    assert await standing() == [(["hr"], False), ([], False), ([], False)]

    company.failing = None
    assert not (await service.sync(world.space))[kind].problem
    assert await standing() == [([], True), (["hr"], False), ([], False)]
