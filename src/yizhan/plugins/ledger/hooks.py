"""The ledger."""

from functools import partial

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.ledger import chat, tables
from yizhan.plugins.ledger.tools import ledger_tools


def build(space: Space) -> Feature:
    return Feature(
        commands=chat.commands(space.store),
        responders=[partial(chat.respond, space.store)],
        tools=ledger_tools(space.store),
        personal_data=[PersonalData("ledger", tables.export, tables.erase)],
    )
