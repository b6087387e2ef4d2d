"""A monthly budget, for all spending or for a category."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language
from yizhan.grammar.amounts import AMOUNT, Amount
from yizhan.grammar.clauses import Clause, longest_run
from yizhan.grammar.dates import month_end
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import Match, Rules, Terminal, phrases
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import PLEASE, SORRY, is_question, without_thanks
from yizhan.pipeline.edits import Edit, Plan, Records, combined
from yizhan.pipeline.requests import ClauseReader, Situation
from yizhan.plugin import Db, Phrase, Turn, answered
from yizhan.plugins.ledger import categories, tables
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.currency import currency_for, currency_of, show
from yizhan.plugins.ledger.requests import is_valid
from yizhan.plugins.ledger.tables import Budget, LedgerEntry

Action = Literal["set", "amend", "show", "remove"]

WARN_FROM = Decimal("0.8")

_ALL = Phrase("all spending")
_LINE = Phrase("{amount} a month ({what})")
_LEFT = Phrase("This month ({what}): {spent} of {amount} spent, {gap} left.")
_OVER = Phrase("This month ({what}): {spent} of {amount} spent, {gap} over budget.")
_NOT_COUNTED = Phrase(" Spending in {codes} is not counted.")
_NONE = Phrase("You have no such budget. Set one with “my monthly budget is 2000”.")

BUDGET_CHANGED = answered("monthly_budget_changed", Phrase("a monthly budget was changed"))
BUDGET_SHOWN = answered("monthly_budget_shown", Phrase("a monthly budget was shown"))


@frozen
class Request:
    action: Action
    category: str = ""
    amount: Amount | None = None
    named: bool = True
    """It is surely the monthly budget, as "my budget is 500" in a shop is not."""


def _what(budget: Budget, language: Language) -> str:
    return categories.NAMES.get(budget.category, _ALL).say(language)


def _line(row: Json, turn: Turn) -> str:
    budget = Budget(**row)
    amount = show(Decimal(budget.amount), budget.currency)
    return _LINE.say(turn.language, amount=amount, what=_what(budget, turn.language))


def _get(db: Db, turn: Turn, category: str) -> Json | None:
    budget = tables.budgets_of(db, turn.asker.identities).get(category)
    return vars(budget) if budget else None


BUDGETS = Records(
    "ledger_budget",
    Phrase("budget"),
    (
        Phrase("Budget set: {lines}"),
        Phrase("Budget changed: {lines}"),
        Phrase("Budget removed: {lines}"),
    ),
    line=_line,
    audiences=lambda _, turn: (turn.asker.audience,),
    get=_get,
    put=lambda db, turn, category, row: tables.put_budget(db, turn.asker, category, Budget(**row) if row else None),
)


def _this_month(db: Db, turn: Turn, unsaved: Sequence[Edit] = ()) -> list[LedgerEntry]:
    today = turn.local_time.date()
    first, last = today.replace(day=1), month_end(today)
    entries = {entry.key: entry for entry in tables.between(db, turn.asker.identities, first, last)}
    for edit in unsaved:
        entries.pop(edit.key, None)
        if edit.after:
            entries[edit.key] = LedgerEntry.from_json(edit.after)
    return [entry for entry in entries.values() if first <= entry.day <= last and entry.category != INCOME]


def _spent(budget: Budget, entries: Sequence[LedgerEntry]) -> Decimal:
    counted = (each for each in entries if budget.category in ("", each.category) and each.currency == budget.currency)
    return sum((each.amount for each in counted), Decimal())


def _standing(budget: Budget, entries: Sequence[LedgerEntry], language: Language) -> str:
    spent, amount = _spent(budget, entries), Decimal(budget.amount)
    figures = {"spent": spent, "amount": amount, "gap": abs(amount - spent)}
    slots = {name: show(value, budget.currency) for name, value in figures.items()}
    others = sorted({each.currency for each in entries if budget.category in ("", each.category)} - {budget.currency})
    note = _NOT_COUNTED.say(language, codes=", ".join(others)) if others else ""
    return (_OVER if spent > amount else _LEFT).say(language, what=_what(budget, language), **slots) + note


def warnings(db: Db, turn: Turn, unsaved: Sequence[Edit]) -> list[str]:
    """A line for each budget that these edits to the ledger draw on, once it is nearly used up."""
    budgets = tables.budgets_of(db, turn.asker.identities) if unsaved else {}
    before, after = (_this_month(db, turn), _this_month(db, turn, unsaved)) if budgets else ([], [])
    return [
        _standing(budget, after, turn.language)
        for budget in budgets.values()
        if _spent(budget, before) < _spent(budget, after) >= Decimal(budget.amount) * WARN_FROM
    ]


def plan(db: Db, turn: Turn, requests: Sequence[Request], situation: Situation) -> Plan | None:
    budgets, entries = tables.budgets_of(db, turn.asker.identities), _this_month(db, turn)
    language, private, plans = turn.language, (turn.asker.audience,), []
    for request in requests:
        if request.action == "amend" and len(situation.about) != 1:
            return None
        category = situation.about[0] if request.action == "amend" else request.category
        old, every = budgets.get(category), list(budgets.values())
        if request.amount:
            currency = currency_of(request.amount.mark, old.currency if old else currency_for(db, turn.asker))
            new = Budget(category, f"{request.amount.value:f}", currency)
            edit = Edit(BUDGETS, category, vars(old) if old else None, vars(new))
            sure = request.named and not request.amount.doubtful
            plans.append(Plan(BUDGET_CHANGED, (edit,), sure=sure))
        elif found := [old] if old and (category or request.action == "remove") else [] if category else every:
            if request.action == "remove":
                edits = tuple(Edit(BUDGETS, each.category, vars(each), None) for each in found)
                plans.append(Plan(BUDGET_CHANGED, edits, sure=bool(old)))
            else:
                text = "\n\n".join(_standing(each, entries, language) for each in found)
                plans.append(Plan(BUDGET_SHOWN, text=text, audiences=private, about=tuple(e.category for e in found)))
        elif request.named:
            plans.append(Plan(BUDGET_SHOWN, text=_NONE.say(language), audiences=private))
        else:
            return None
    return combined(plans)


def _category(text: Text, at: int) -> Iterator[tuple[int, str]]:
    for end in range(at + 1, min(at + 4, len(text.tokens) + 1)):
        words = Span(text, at, end).words
        found = "food" if words in ("groceries", "grocery") else categories.named(words)
        if found and found != INCOME:
            yield end, found


def _request(action: Action, m: Match) -> Request | None:
    if m.amount and not is_valid(m.amount.value):
        return None
    mine = action != "set" and any(token.word in ("my", "i", "我") for token in m.span.tokens)
    # A budget for travel or gifts is as likely to be for one occasion.
    named = bool(m.monthly or m.verb or mine or action == "amend") or m.category in ("food", "transport")
    return Request(action, m.category or "", m.amount, named)


_FOR = "[<monthly>] [(for | on) <category>] [<monthly>]"
_EN = f"[my | the | a] [<monthly>] [total | overall | spending | <category>] [<monthly>] budget {_FOR}"
_ZH = "[我] [的] [<monthly>] [的] [总 | <category>] [的] [<monthly>] 预算"
_DROP = "(取消 | 删除 | 删掉 | 清除)"
_REQUESTS = Rules[Request](
    (
        f"""[<verb>] {_EN} [is | to | of | at | :] [now] <amount> {_FOR}
        | (raise | lower | increase | reduce) {_EN} to <amount> {_FOR}
        | <verb> [a | my] <amount> [<monthly>] [<category>] budget {_FOR}
        | i want to spend (at most | no more than | less than) <amount> [on <category>] <monthly> {_FOR}
        | [把] [<verb>] {_ZH} [是 | 为 | : | <verb>] [<monthly>] <amount> [<monthly>]
        | <verb> [一个 | 个] [<monthly>] <amount> [的] [<category>] 预算
        | [我] <monthly> [<category>] 最多 [只] [能] 花 <amount>""",
        lambda m: _request("set", m),
    ),
    (
        f"""(whats | what is | hows | how is | show [me] | check) [left (of | in | on)] {_EN} [left | doing | looking]
        | how much (is left | do i have left | have i got left) (of | in | on | from) {_EN}
        | how much [of] {_EN} (is | do i have | have i got) left [<monthly>]
        | (am i | how am i doing) (over | under | within | on | with) {_EN} | {_EN} [left | status]
        | [查看 | 查 [一下] | 看看 | 看 [一] 下] {_ZH} [(还 | 已经) [剩 | 有 | 剩下] | 剩 [余] | 是 | 用了]
        [多少 [钱] | 够吗 | 情况]
        | {_ZH} 超 [支] 了 (吗 | 没 [有]) | [我] [<monthly>] (超支 | 超预算) 了 (吗 | 没 [有])
        | [我] [<monthly>] 还 (剩 | 有) 多少 [<category>] 预算 | [我] <monthly> 还 (能 | 可以) 花多少 [钱]
        | how much (can i [still] | do i have left to) spend <monthly>""",
        lambda m: _request("show", m),
    ),
    (
        f"(remove | delete | cancel | clear | drop) {_EN} | {_DROP} {_ZH} | [把] {_ZH} ({_DROP} | 不要) [了]",
        lambda m: _request("remove", m),
    ),
    (
        "[<sorry> [,]] (make (it | that) | change (it | that) to | 改成 | 改为) <amount> | <sorry> [,] [是] <amount>",
        lambda m: _request("amend", m),
    ),
    amount=AMOUNT,
    category=Terminal(_category),
    sorry=SORRY,
    monthly=phrases(
        """monthly | [for] (a | per | each | every | this | the) month | / month | this month 's
        | 每 [个] 月 | 本月 | 这 [个] 月 | 一个月 | 月 [度]"""
    ),
    verb=phrases(
        """set | change | update | make
        | (设 [置 | 定] | 定 | 改 | 调 [整]) [成 | 为 | 到 | 在]"""
    ),
)


def _read_one(span: Span) -> Request | None:
    span = without_thanks(span)
    request = _REQUESTS.parse(span) or _REQUESTS.parse(PLEASE.after(span))
    asks = is_question(span) and not PLEASE.opening(span)
    return None if request and request.action != "show" and asks else request


def _read(clauses: Sequence[Clause]) -> Reading[Request]:
    reading: Reading[Request] = Reading()
    at = 0
    while at < len(clauses):
        count, request = longest_run(clauses, at, _read_one) or (1, None)
        if request:
            reading.requests.append(request)
            plain = request.named and request.action != "amend"
            reading.claim(clauses[at : at + count], Evidence.ASKED if plain else Evidence.LIKELY)
        at += count
    return reading


READER = ClauseReader(BUDGETS, r"budget|预算|超支|还[能可].?花|(?:can i|left to|want to).* spend|最多.*花", _read, plan)
