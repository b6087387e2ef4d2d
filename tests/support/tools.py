"""Calling tools in a `World`, through a chat turn."""

from yizhan.approvals import tables as approvals

OWNER = {"people": {"owners": ["sim:ada"]}}


def give(world, *tools):
    """Adds tools until the next restart. They are found by search, and can be called by name."""

    async def source(turn):
        return tools

    world.space.hooks.tool_sources += (source,)


async def calls(world, speaker, *wanted, group=None):
    """Has the model make these `(name, arguments)` calls in one round, and returns what it was told of each.

    The speaker agrees if asked whether the arguments may go outside.
    """
    world.model.will_call(*wanted)
    world.model.will_say("Done.")
    await speaker.asks("please go ahead with that", group=group)
    for approval in await world.store.read(approvals.page, "pending"):
        if approval.cause.startswith("outgoing:") and approval.asker == speaker.identity:
            await speaker.asks(f"/approve {approval.number}")
    return world.model.requests[-1].tool_results[-len(wanted) :]


async def call(world, speaker, tool, /, **arguments):
    (result,) = await calls(world, speaker, (tool, arguments))
    return result


async def approved_call(world, speaker, number, tool, /, **arguments):
    """For a risky tool, which the owner Ada approves."""
    world.model.will_call((tool, arguments))
    world.model.will_say("Done.")
    assert f"number {number}" in await speaker.asks("please go ahead with that")
    await world.ada.asks(f"/approve {number}")
    return world.model.requests[-1].tool_results[-1]
