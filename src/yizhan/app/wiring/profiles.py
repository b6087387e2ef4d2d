"""Personas, and the router with its specialists."""

from yizhan.agent.router import Router
from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature


def build(space: Space) -> Feature:
    router = Router(space.model, space.settings, lambda: space.features.commands)
    return Feature(
        profiles=[router.profile],
        tools=[router.passing_tool()],
        reviewers=[router.review],
        after_turn=[router.after_turn],
    )
