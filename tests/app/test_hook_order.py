"""Where several features share a hook, their order decides what users see."""

from yizhan.app import wiring

ORDER = {
    "on_arrival": "basics rules handoff handoff approvals manners people memory tools voice drafts sensors report",
    "screens": "basics rules rules handoff manners drafts",
    "responders": "rules rules handoff people reminders ledger memory social disputes skills drafts",
    "recallers": "basics memory skills voice",
    "profiles": "manners profiles",
    "instructions": "skills voice web",
    "reviewers": "handoff handoff manners disputes profiles drafts sensors",
    "after_turn": "rules handoff manners manners memory profiles sensors upkeep report",
    "before_send": "membership drafts sensors",
}


async def test_hooks_run_in_their_recorded_order(world):
    built = wiring.build_each(world.space)
    assert {hook: " ".join(name for name in built for _ in getattr(built[name], hook)) for hook in ORDER} == ORDER
