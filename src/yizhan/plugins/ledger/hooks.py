"""The ledger's hooks."""

from functools import partial

from yizhan.pipeline.hooks import PersonalData
from yizhan.plugin import Context, Hooks, Phrase, Responder, ordered
from yizhan.plugins.ledger import chat, tables
from yizhan.plugins.ledger.currency import keep_currency
from yizhan.plugins.ledger.tools import ledger_tools


def setup(context: Context) -> Hooks:
    return Hooks(
        commands=chat.commands(context.store),
        responders=[ordered(60, Responder(chat.matches, partial(chat.respond, context.store)))],
        abilities=[Phrase("keep a ledger", "记账")],
        tools=ledger_tools(context.store),
        on_new_zone=[keep_currency],
        personal_data=[PersonalData("ledger", tables.export, tables.erase)],
    )
