"""The ledger, for whatever the grammar does not catch. The model writes no SQL, and reaches only the asker's rows."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from yizhan.core.wording import fold
from yizhan.db.store import Store
from yizhan.grammar.amounts import Amount
from yizhan.grammar.dates import Period
from yizhan.pipeline.edits import Plan
from yizhan.pipeline.requests import Situation
from yizhan.plugin import Call, Db, Effect, Outcome, Tool, ToolError, tool
from yizhan.plugins.ledger import budget, reports, tables
from yizhan.plugins.ledger.fields import AS_CODE, Day
from yizhan.plugins.ledger.requests import Correct, Export, Record, Side, Target, Total, is_valid
from yizhan.plugins.ledger.service import LedgerService
from yizhan.tools.outcomes import run_as_tool
from yizhan.tools.tool import Result

Category = Literal[
    "food",
    "transport",
    "shopping",
    "home",
    "entertainment",
    "medical",
    "education",
    "travel",
    "gifts",
    "other",
    "income",
]
Currency = Annotated[str, Field(pattern="^([A-Z]{3})?$"), AS_CODE]
MOST_ROWS = 30
_KEYWORDS = "money expense spending bookkeeping"


def ledger_tools(store: Store) -> list[Tool]:
    return [_add_tool(store), _query_tool(store), _change_tool(store), _export_tool(store), _budget_tool(store)]


def _add_tool(store: Store) -> Tool:
    @tool(effect=Effect.WRITES, listed=False, keywords=f"{_KEYWORDS} log spent paid bought cost purchase salary 记账")
    async def ledger_add(
        call: Call, item: str, amount: float, category: Category, currency: Currency = "", day: Day | None = None
    ) -> Result:
        """Record one expense or income of the asker's. Ask first if the amount is doubtful."""
        new = Record(item[:100], _exact(amount), currency, category, day or call.turn.local_time.date())
        return await run_as_tool(
            store, call, lambda db: _outcome(call, LedgerService(db, call.turn, call.key).plan([new]))
        )

    return ledger_add


def _query_tool(store: Store) -> Tool:
    @tool(effect=Effect.READS, listed=False, keywords=f"{_KEYWORDS} report total sum spent much 账单")
    async def ledger_query(
        call: Call,
        first: date,
        last: date,
        side: Side = "spent",
        about: str = "",
        rows: Literal["latest", "largest"] | None = None,
    ) -> str:
        """Total the asker's spending or income. `about` is a category or item. `rows` lists entries."""
        total = Total(Period(first, last), side, (fold(about),) if about else ())
        found = reports.select(await store.read(tables.between, call.turn.asker.identities, first, last), total)
        listed = sorted(found, key=lambda entry: entry.amount) if rows == "largest" else found if rows else []
        lines = [f"id {entry.key}: {reports.line(entry, 'en')}" for entry in reversed(listed[-MOST_ROWS:])]
        return "\n".join([reports.summary(found, total, "en"), f"Entries: {len(found)}", *lines])

    return ledger_query


def _change_tool(store: Store) -> Tool:
    @tool(effect=Effect.WRITES, listed=False, keywords=f"{_KEYWORDS} fix edit remove wrong 改账")
    async def ledger_change(
        call: Call,
        id: str,
        amount: float | None = None,
        category: Category | None = None,
        day: Day | None = None,
        delete: bool = False,
    ) -> Result:
        """Correct or delete an expense, by its id from ledger_query."""

        def alter(db: Db) -> Outcome | None:
            service, old = LedgerService(db, call.turn, call.key), tables.get(db, call.turn.asker.identities, id)
            if old is None:
                return None
            change = Correct(Target(), None if amount is None else Amount(_exact(amount)), category or "", day)
            return (service.delete(old) if delete else service.correct(old, change)).outcome(call.turn)

        return await run_as_tool(store, call, alter)

    return ledger_change


def _export_tool(store: Store) -> Tool:
    @tool(effect=Effect.WRITES, listed=False, keywords=f"{_KEYWORDS} excel csv download 导出账单")
    async def ledger_export(call: Call, first: date, last: date, format: Literal["csv", "xlsx"] = "xlsx") -> Result:
        """Send the asker their expenses as a spreadsheet."""
        return await run_as_tool(
            store,
            call,
            lambda db: (
                LedgerService(db, call.turn, call.key).export(Export(Period(first, last), format)).outcome(call.turn)
            ),
        )

    return ledger_export


def _budget_tool(store: Store) -> Tool:
    @tool(effect=Effect.WRITES, listed=False, keywords=f"{_KEYWORDS} limit cap allowance left 预算")
    async def ledger_budget(
        call: Call, amount: float | None = None, category: Category | None = None, currency: Currency = ""
    ) -> Result:
        """Set the asker's monthly budget, for all spending or a category. 0 removes it. No amount shows it."""
        if category == "income":
            raise ToolError("A budget is for spending.")
        sum_ = Amount(_exact(amount), currency) if amount else None
        request = budget.Request("set" if amount else "show" if amount is None else "remove", category or "", sum_)
        return await run_as_tool(
            store, call, lambda db: _outcome(call, budget.plan(db, call.turn, [request], Situation()))
        )

    return ledger_budget


def _outcome(call: Call, plan: Plan | None) -> Outcome | None:
    return plan.outcome(call.turn) if plan else None


def _exact(amount: float) -> Decimal:
    """A float's shortest spelling is the decimal that the model wrote."""
    value = Decimal(repr(amount))
    if not is_valid(value):
        raise ToolError(f"{amount} is not an amount.", next_step="Give a positive number with two decimals at most.")
    return value
