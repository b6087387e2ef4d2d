"""Where several plugins share a hook, their order decides what users see."""

from yizhan.plugin import Hooks

ORDER = {
    "filters": "kernel kernel rules handoff groups kernel drafts",
    "responders": "rules handoff accounts kernel ledger ledger memory kernel kernel handoff",
    "before_answer": "skills drafts",
    "lookups": "memory knowledge memory",
    "retrievers": "knowledge memory skills writing_style",
    "profiles": "groups kernel",
    "instructions": "skills writing_style kernel",
    "reviewers": "memory kernel handoff handoff groups handoff kernel groups drafts sensors tts handoff",
    "before_send": "kernel drafts sensors",
}


async def test_hooks_run_in_their_recorded_order(world):
    def owner(kind, hook):
        for name, added in world.space.running.items():
            (own := Hooks()).merge([added])
            if any(each is hook for each in getattr(own, kind)):
                return name
        return "kernel"

    assert {kind: " ".join(owner(kind, hook) for hook in getattr(world.space.hooks, kind)) for kind in ORDER} == ORDER
