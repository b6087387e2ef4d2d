"""The ledger."""

from functools import partial

from yizhan.app.space import Space
from yizhan.ledger import talk
from yizhan.store import ledger
from yizhan.tools.ledger import ledger_tools
from yizhan.turns.feature import Feature, PersonalData


def build(space: Space) -> Feature:
    return Feature(
        commands=talk.commands(space.store),
        responders=[partial(talk.respond, space.store)],
        tools=ledger_tools(space.store),
        personal_data=[PersonalData("ledger", ledger.export, ledger.erase)],
    )
