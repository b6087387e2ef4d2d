"""Begins an answer again when its asker writes more, so that one answer covers it all."""

from dataclasses import replace

from yizhan.config.settings import CurrentSettings
from yizhan.jobs import work as jobs
from yizhan.pipeline.hooks import Arrival, PipelineHooks
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import parse_command
from yizhan.plugin import Db
from yizhan.plugins.groups import tables
from yizhan.plugins.groups.config import GroupChatSettings
from yizhan.plugins.groups.interruption_policy import interrupts
from yizhan.plugins.groups.service import load


def interrupt(settings: CurrentSettings, hooks: PipelineHooks, db: Db, arrival: Arrival) -> None:
    event, limit = arrival.event, settings().section(GroupChatSettings).interruptions
    if not limit or event.kind != "message" or event.bot or event.own or event.backlog or not event.text.strip():
        return
    if hooks.intents().social(event.text):
        return
    waiting = messages.waiting(db, arrival.chat)
    # Only when the new turn would take them all in: one person's words, with nothing in between.
    merges = all(m.sender == arrival.sender and not m.injected and not parse_command(m.text) for m in waiting)
    if len(waiting) < 2 or not merges:
        return
    state, _ = load(db, arrival.chat, arrival.sender)
    so_far = state.interruptions if state.interrupted == waiting[0].id else 0
    due = arrival.now + settings().chat.merge_window
    if interrupts(event.text, so_far, limit) and jobs.restart(db, TakeTurn(arrival.chat), due):
        counted = replace(state, interrupted=waiting[0].id, interruptions=so_far + 1)
        tables.put(db, arrival.chat, tables.WHOLE_CHAT, vars(counted))
