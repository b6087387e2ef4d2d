"""The ledger's hooks."""

from functools import partial

from yizhan.core.profile import PersonalPrompt, Specialist
from yizhan.pipeline.abilities import Ability
from yizhan.plugin import Context, Hooks, Phrase, Responder, ordered
from yizhan.plugins.ledger import budget, chat
from yizhan.plugins.ledger.currency import keep_currency
from yizhan.plugins.ledger.statements import chat as statements
from yizhan.plugins.ledger.tools import ledger_tools

INTENT_PHRASES = ("spent", "expense", "budget", "ledger", "income", "记账", "花了", "支出", "收入", "预算", "账单")
SPECIALIST = Specialist(
    "ledger",
    ("ledger_*",),
    "recording, correcting or totalling the person's own spending and income, and their receipts",
    "You keep this person's ledger. Take every figure from the tools, and ask when an amount is unclear.",
)
PERSONAL = PersonalPrompt("You keep their ledger, and correct it with ledger_change.", ("ledger_add", "ledger_query"))
ABILITY = Ability(
    Phrase("keep a ledger"),
    Phrase("“lunch 12.50”, “how much did I spend this month”, “my monthly budget is 2000”, “import a statement”"),
)


def setup(context: Context) -> Hooks:
    return Hooks(
        commands=chat.commands(context.store),
        clause_readers=[ordered(55, budget.READER), ordered(60, chat.READER), statements.READER],
        responders=[
            ordered(55, Responder(statements.spreadsheets_in, statements.StatementChat(context).respond)),
            ordered(60, Responder(chat.has_pictures, partial(chat.read_pictures, context.store))),
        ],
        abilities=[ABILITY],
        personal_prompts=[PERSONAL],
        tools=ledger_tools(context.store),
        on_new_zone=[keep_currency],
        intent_phrases=[lambda: {"domain.money": INTENT_PHRASES}],
        specialists=[ordered(10, SPECIALIST)],
    )
