"""A statement that is sent in chat. The whole import is one change, which `undo` takes back."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.grammar.clauses import LONGEST, Clause
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import Rules, phrases
from yizhan.grammar.tokens import Text
from yizhan.grammar.words import PLEASE, THANKS
from yizhan.pipeline.attachments import Attachments
from yizhan.pipeline.edits import Edit, Plan, Records
from yizhan.pipeline.requests import ClauseReader, conclude
from yizhan.plugin import Context, Db, Outcome, Phrase, Problem, Turn, answered, escape
from yizhan.plugins.ledger import tables
from yizhan.plugins.ledger.statements import service
from yizhan.plugins.ledger.statements.reader import NOT_A_STATEMENT, Hints, Statement, StatementProblem, read_statement
from yizhan.plugins.ledger.tables import LedgerEntry

HOW = Phrase(
    "Send me the statement from Alipay, WeChat Pay or your bank as CSV or Excel. If it is a zip, unpack it first."
)
ONE_AT_A_TIME = Phrase("Only {name} was read. Send the others one at a time.")

STATEMENT_READ = answered("statement_read", Phrase("a statement was read"))
STATEMENT_UNREAD = answered("statement_unread", Phrase("a statement could not be imported"))

_KINDS = ("sheets", "delimited")
_CAPTION = Rules[tuple[str, str]](
    ("import | log | record | add | 导入 | 记账 | 记一下 | 入账 | 记到", ("asked", "yes")),
    ("day [-] first | 日在前", ("dates", "day-first")),
    ("month [-] first | 月在前", ("dates", "month-first")),
    ("negative | 负数", ("spending", "negative")),
    ("positive | 正数", ("spending", "positive")),
    (
        """<please> | <thanks> | this | these | it | my | the | a | to | into | here | heres | is | are | ledger | file
        | again | statement | bank | card | credit | alipay | wechat | pay
        | dates | spending | expenses | (last | this) month
        ['s] | 把 | 这 [个 | 份 | 是] | 是 | 我 | 的 | 到 | 一下 | 账单
        | 账本 | 流水 | 明细 | 支付宝 | 微信 [支付] | 银行 [卡]
        | 信用卡 | 支出 | 重新 | (上 | 这) [个] 月""",
        ("", ""),
    ),
    please=PLEASE,
    thanks=THANKS,
)
_WISH = phrases(
    """{<please> | how (do | can) i | can i | i want to} import [my | a
        | the] [alipay | wechat [pay] | bank | credit card]
    (statement | statements | transactions) | {<please> | 我想 | 我要 | 怎么 | 如何} 导入 [一下] [我的]
    [支付宝 | 微信 [支付] | 银行 [卡]] [的] (账单 | 流水) [吗]""",
    please=PLEASE,
)


def _get(db: Db, turn: Turn, batch: str) -> Json | None:
    who = turn.asker.identities
    rows = [row for row in tables.imported_rows(db, who) if row.batch == batch]
    entries = [entry.to_json() for row in rows if (entry := tables.get(db, who, row.entry))]
    return {"entries": entries, "rows": list(map(vars, rows))} if entries else None


def _put(db: Db, turn: Turn, batch: str, data: Json | None) -> None:
    if data is None:
        tables.remove_import(db, turn.asker.identities, batch)
    else:
        service.save(db, data)


IMPORTS = Records(
    "ledger_import",
    Phrase("from the statement"),
    (service.IMPORTED, service.IMPORTED, Phrase("Import removed: {lines}")),
    line=lambda data, turn: service.summary(list(map(LedgerEntry.from_json, data["entries"])), turn.language),
    audiences=lambda _, turn: (turn.asker.audience,),
    get=_get,
    put=_put,
)


def _read_wish(clauses: Sequence[Clause]) -> Reading[str]:
    wishes = [clause for clause in clauses if _WISH.whole(clause.span)]
    return Reading(["import"] * len(wishes), {clause.number: Evidence.PLAIN for clause in wishes})


READER = ClauseReader(
    IMPORTS, "import|导入", _read_wish, lambda _db, turn, *_: Plan(STATEMENT_UNREAD, text=HOW.say(turn.language))
)


def spreadsheets_in(turn: Turn) -> list[Attachment]:
    files = (each for said in turn.messages for each in said.attachments if each.kind == "file")
    return [each for each in files if turn.addressed_to_us and FORMATS.get(suffix_of(each.name)) in _KINDS]


@frozen
class StatementChat:
    context: Context

    async def respond(self, turn: Turn, files: list[Attachment]) -> Outcome | None:
        """None for another kind of spreadsheet, and for one that came with a question."""
        context, caption = self.context, Text(" ".join(said.text for said in turn.messages)[:LONGEST]).whole
        found = _CAPTION.scan(caption)
        if any(not token.is_mark for rest in caption.without(each.span for each in found) for token in rest.tokens):
            return None
        said: Json = {name: value for name, value in (each.value for each in found) if name}
        asked, hints = bool(said), Hints(said.get("dates", ""), said.get("spending", ""))
        try:
            data = await Attachments(context.media, context.channels, context.hooks).bytes_of(turn, files[0])
            statement = await asyncio.to_thread(read_statement, files[0].name, data, hints)
        except Problem as problem:
            why = problem.why if isinstance(problem, StatementProblem) else None
            if not asked and (why in (None, NOT_A_STATEMENT) or context.agent.has_model):
                return None
            text = escape(problem.phrase.say(turn.language))
            return Outcome(STATEMENT_UNREAD, text, audiences=(turn.asker.audience,))
        if not (asked or statement.is_wallet or statement.transactions):
            return None
        outcome = await context.store.read(self._outcome, turn, statement, sure=asked or statement.is_wallet)
        others = ONE_AT_A_TIME.say(turn.language, name=escape(files[0].name)) if files[1:] else ""
        return replace(outcome, text=f"{outcome.text}\n\n{others}".strip())

    def _outcome(self, db: Db, turn: Turn, statement: Statement, *, sure: bool) -> Outcome:
        new = service.prepare(db, turn.asker, statement, turn.key, turn.now, self.context.hooks.masked)
        data = new.to_json()
        plan = Plan(
            STATEMENT_READ,
            (Edit(IMPORTS, turn.key, None, data),) if new.entries else (),
            new.notes(turn.language),
            # A bank's file cannot be told from any other sheet of dates and amounts.
            sure=sure,
            audiences=(turn.asker.audience,),
            effects=() if new.entries else (lambda db: service.save(db, data),),
        )
        return conclude(turn, {IMPORTS.name: plan})
