"""A person's ledger, a month at a time."""

import asyncio
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal
from uuid import uuid4

from fastapi import APIRouter, File, Form, HTTPException, Response, UploadFile
from pydantic import BaseModel, Field

from yizhan.config.section import KnownLanguage
from yizhan.core.frozen import frozen
from yizhan.core.validation import explained
from yizhan.documents.sheets import ROWS_LIMITS
from yizhan.grammar.dates import Period
from yizhan.plugin import Db, Member, Phrase, Problem
from yizhan.plugins.ledger import categories, reports, sheets, tables
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.currency import currency_for
from yizhan.plugins.ledger.fields import AS_CODE, Day
from yizhan.plugins.ledger.requests import is_valid
from yizhan.plugins.ledger.statements.cells import DateOrder
from yizhan.plugins.ledger.statements.reader import Hints, Sign, read_statement
from yizhan.plugins.ledger.statements.service import import_now
from yizhan.plugins.ledger.tables import Budget, LedgerEntry
from yizhan.web.idempotency import CreationKey
from yizhan.web.months import Month, resolve_month, today_of
from yizhan.web.paging import Limit, Page, TextCursor, page_of
from yizhan.web.request_context import RequestContext
from yizhan.web.target_person import PersonParam, resolve_person
from yizhan.web.trimmed import Trimmed

router = APIRouter(prefix="/api/me/ledger", tags=["ledger"])


class NewLedgerEntry(BaseModel):
    day: Day
    item: Trimmed = Field(max_length=100)
    amount: Trimmed = Field(
        pattern=explained(r"^-?[0-9]{1,10}(\.[0-9]{1,2})?$", Phrase("write an amount, such as 12.50")),
        examples=["12.50"],
    )
    currency: Annotated[
        str, Field(pattern=explained("^[A-Z]{3}$", Phrase("write a currency's three letters, such as CNY"))), AS_CODE
    ]
    category: str = Field(max_length=40, examples=["food"])


@frozen
class LedgerTotals:
    """In one currency, as different ones are never added together."""

    currency: str
    spent: Decimal
    earned: Decimal
    by_category: dict[str, Decimal]
    by_day: list[Decimal]
    """What was spent on each day of the month."""


@frozen
class LedgerMonth:
    month: str
    today: date
    currency: str
    """The person's usual one."""
    categories: dict[str, Phrase]
    totals: list[LedgerTotals]
    budgets: list[Budget]


@frozen
class ImportReport:
    added: int
    known: int
    unread_rows: list[str]
    last_day: date | None
    text: str


@router.get("")
async def show_ledger(ctx: Member, person: PersonParam = "", month: Month = "") -> LedgerMonth:
    """A month's totals. Amounts are decimals written as text."""

    def read(db: Db) -> LedgerMonth:
        who = resolve_person(db, ctx, person)
        days = resolve_month(month, who, ctx.now)
        entries = tables.between(db, who.identities, days.first, days.last)
        usual = currency_for(db, who)
        used = sorted({entry.currency for entry in entries}, key=lambda code: (code != usual, code))
        totals = [_totals([e for e in entries if e.currency == code], code, days.last.day) for code in used]
        budgets = list(tables.budgets_of(db, who.identities).values())
        return LedgerMonth(f"{days.first:%Y-%m}", today_of(who, ctx.now), usual, categories.NAMES, totals, budgets)

    return await ctx.space.store.read(read)


@router.get("/entries")
async def list_ledger_entries(
    ctx: Member, person: PersonParam = "", month: Month = "", cursor: TextCursor = "", limit: Limit = 50
) -> Page[LedgerEntry]:
    """A month's entries, newest first."""

    def read(db: Db) -> list[LedgerEntry]:
        who = resolve_person(db, ctx, person)
        days = resolve_month(month, who, ctx.now)
        entries = sorted(tables.between(db, who.identities, days.first, days.last), key=_place, reverse=True)
        return [entry for entry in entries if not cursor or _place(entry) < cursor]

    return page_of(await ctx.space.store.read(read), limit, _place)


@router.get("/export")
async def export_ledger(
    ctx: Member,
    month: Month = "",
    first: date | None = None,
    last: date | None = None,
    format: Literal["csv", "xlsx"] = "xlsx",
) -> Response:
    """Your own ledger as a spreadsheet: a month, or else from `first` to `last`, of which one may be left open."""
    who = await ctx.space.store.read(ctx.person)
    if first or last:
        days = Period(first or date.min, last or date.max)
        name = f"{first or 'start'}-to-{last or 'end'}"
    else:
        days = resolve_month(month, who, ctx.now)
        name = f"{days.first:%Y-%m}"
    if days.first > days.last:
        raise Problem("The period ends before it begins.", next_step="Swap the two days.", field="last")
    entries = await ctx.space.store.read(tables.between, who.identities, days.first, days.last)
    data = await asyncio.to_thread(sheets.to_csv if format == "csv" else sheets.to_xlsx, entries)
    headers = {"Content-Disposition": f'attachment; filename="ledger-{name}.{format}"'}
    return Response(data, headers=headers, media_type="application/octet-stream")


@router.post("/entries", status_code=201)
async def add_ledger_entry(ctx: Member, new: NewLedgerEntry, key: CreationKey) -> LedgerEntry:
    """Record an expense, or income, which is the category `income`."""
    entry = _entry(new, key, ctx.caller.identity, ctx.now)
    await ctx.space.store.write(tables.put, entry)
    return entry


@router.post("/import")
async def import_statement(
    ctx: Member,
    file: Annotated[UploadFile, File()],
    dates: Annotated[DateOrder, Form()] = "",
    spending: Annotated[Sign, Form()] = "",
    language: Annotated[KnownLanguage | None, Form()] = None,
) -> ImportReport:
    """Add what is new in a statement of Alipay, WeChat Pay or a bank.

    `dates` and `spending`, its sign, are needed only for a file that can be read two ways.
    """
    data = await file.read(ROWS_LIMITS.max_bytes + 1)
    statement = await asyncio.to_thread(read_statement, file.filename or "", data, Hints(dates, spending))
    done = await import_now(ctx.space, ctx.caller.identity, statement, uuid4().hex)
    last = max((entry.day for entry in done.entries), default=None)
    report = done.report(language or ctx.language)
    return ImportReport(len(done.entries), done.known, statement.unread, last, report)


@router.put("/entries/{key:path}", status_code=204)
async def correct_ledger_entry(ctx: Member, key: str, new: NewLedgerEntry) -> None:
    """Replace one of your own."""

    def correct(db: Db) -> None:
        old = _own(db, ctx, key)
        tables.put(db, _entry(new, old.key, old.identity, old.created, refund=old.amount < 0))

    await ctx.space.store.write(correct)


@router.delete("/entries/{key:path}", status_code=204)
async def delete_ledger_entry(ctx: Member, key: str) -> None:
    """Delete one of your own."""
    await ctx.space.store.write(lambda db: tables.remove(db, _own(db, ctx, key).key))


def _own(db: Db, ctx: RequestContext, key: str) -> LedgerEntry:
    if entry := tables.get(db, ctx.person(db).identities, key):
        return entry
    raise HTTPException(404, "Your ledger has no such entry.")


def _entry(new: NewLedgerEntry, key: str, identity: str, created: float, *, refund: bool = False) -> LedgerEntry:
    if not is_valid(abs(Decimal(new.amount)) if refund else Decimal(new.amount)):
        raise Problem("{amount} is not an amount.", next_step="Give more than zero.", field="amount", amount=new.amount)
    if new.category not in categories.NAMES:
        raise Problem(
            "There is no category {category!r}.",
            next_step="Use {names}.",
            category=new.category,
            names=", ".join(categories.NAMES),
        )
    item = " ".join(new.item.split())
    return LedgerEntry(key, identity, new.day, item, Decimal(new.amount), new.currency, new.category, created)


def _place(entry: LedgerEntry) -> str:
    return f"{entry.day} {entry.created:015.3f} {entry.key}"


def _totals(entries: list[LedgerEntry], currency: str, days: int) -> LedgerTotals:
    by_category = {name: sums[currency] for name, sums in reports.by_category(entries).items()}
    earned, by_day = by_category.pop(INCOME, Decimal()), [Decimal()] * days
    for entry in entries:
        if entry.category != INCOME:
            by_day[entry.day.day - 1] += entry.amount
    return LedgerTotals(currency, sum(by_day, Decimal()), earned, by_category, by_day)
