"""Conversations, linked accounts, the first meeting, and a person's own data."""

from yizhan.app.downloads import personal_downloads
from yizhan.app.space import Space
from yizhan.config.home import Home
from yizhan.pipeline.commands.conversations import Conversations
from yizhan.pipeline.commands.immediate import ImmediateCommandRunner
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.intents import registry
from yizhan.pipeline.personal_data import PersonalDataService
from yizhan.plugins.accounts import chat
from yizhan.plugins.accounts.onboarding import Onboarding


def records_of(space: Space) -> PersonalDataService:
    return PersonalDataService(space.store, space.clock, lambda: space.features)


def build(space: Space) -> Feature:
    records = records_of(space)
    meeting = Onboarding(lambda: registry(space.settings().screening.intents), space.answers, space.links)
    at_once = [*chat.commands(), records.erase_command]
    return Feature(
        on_arrival=[ImmediateCommandRunner(space.settings, lambda: space.features, at_once).on_arrival],
        commands=[
            *Conversations(space.store, lambda: space.features).commands,
            *meeting.commands,
            records.export_command,
            *(each.command for each in at_once),
        ],
        responders=[meeting.respond],
        jobs=records.handlers,
        # By the space's folder, which for a simulation or a backup is not in the real home.
        personal_data=[personal_downloads(Home(space.folder.parents[1]))],
    )
