"""What a message asks of the ledger, if anything. It is pure: text and today's date in, a request out."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from yizhan.core.dates import Period, find_day, find_period, month_of
from yizhan.core.wording import POLITE_ENDING, blank, fold, pattern, trim
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.money import Amount, amounts, only_amount
from yizhan.plugins.ledger.spending import Item, read_items

LONGEST = 600
ALL_TIME = Period(date.min, date.max)

Side = Literal["spent", "earned", "both"]

_SUM_CUES = (
    r"(?<![a-z\d])\d+(?![a-jl-vx-z\d])|\d(?:rmb|usd|eur|yuan|cny|gbp|hkd|jpy)|(?:rmb|usd|cny|eur)\d"
    r"|[十百千万拾佰仟块元毛刀]|\b(?:spent|paid|bucks|dollars?|euros?|pounds|quid|yuan|\w+ty|\w+teen|twelve|ten"
    r"|five)\b"
)
_REQUEST_CUES = (
    r"[花账笔删改销]|支出|消费|开支|收[入支]|[赚挣]|用了|明细|撤回|去掉|取消|不是|不对|错了|应该是|其实是|不算"
    r"|买了什么|\b(?:spen[dt]|expens|i buy|sorry|oops|earn|income|ledger|undo|scratch|delete|remove|change|correct"
    r"|how much|transactions|total|not\b|actually|should be|make)"
)
_OPENING = (
    r"请问?|麻烦你?|帮我|帮忙|给我|我想|不对|错了|[记说写打]错了|哦|抱歉|不好意思"
    r"|\b(?:please|pls|can you|could you|ok|oops|sorry|no|wait)\b"
)
_UNDO = r"(?:撤销|撤回)(?:一下|上一步|刚才的?(?:操作)?)?|undo(?: that| it| last| the last(?: one)?)?|scratch that"
_LATEST = r"刚才|刚刚|上一[笔条]|最后一[笔条]|最近一[笔条]|\b(?:last|latest|previous)\b(?! night| \w+day)"
_ENTRY = r"[那这]一?[笔条]|记录|记账|账目?|支出|消费|\b(?:entry|expense|transaction|record|purchase)\b"
_DROP = r"删除掉?|删掉|删了|删|去掉|撤销|撤回|取消"
_DELETE = rf"(?:{_DROP})一?下?(.+)|把?(.+?)给?(?:{_DROP}|不算|不要记|别记)了?|(?:delete|remove|undo|cancel|drop) (.+)"
_CORRECT = (
    r"[把将]?(.*?)(?:的?(?:金额|分类|类别|日期))?,? ?(?:[记写]错了,?)?(?:(?<=错了,)是|(?<=错了)是|修?改[成为到]"
    r"|更正为|应该是|其实是|实际是|应为|归到|算作?)(.+)"
    r"|(?:change|correct|update|make|fix|set|move|edit) (.+?)(?: amount| category)? (?:to|as) (.+)|make (it|that) (.+)"
    r"|(.+?) (?:should be|should have been|was actually|is actually) (.+)"
    r"|actually,? (?:(.+?) (?:was|is|cost) |it's )(.+)|()actually,? (.+)"
)
_NOT_BUT = r"(?P<a>.*?)不是(?P<old>.+?),? ?而?是(?P<new>.+)"
_IS_NOT = r"(?P<a>.*?)(?:是| was | is )(?P<new>.+?),? ?(?:不是|not )(?P<old>.+)"
_HABIT = r"\bdo i (?:get|earn|make|pay)\b"
_ASKS = r"多少|几[块笔]|哪些|什么|哪|\b(?:how much|what|where|total)\b"
_SPENT = (
    r"买了(?=些?什么|啥|哪些)|(?<=did i )buy|花费|花销|花掉|花|消费|支出|开销|开支|用了(?=多少钱)"
    r"|\b(?:spen[dt]|spending|expenses?|expenditure|pay|paid|cost)\b"
)
_EARNED = r"收入|进账|入账|[赚挣]|\b(?:earn(?:ed|ings)?|income|make|made|received?)\b"
_BOTH = r"收支|查账|账单|账本|账目|流水|结余|记账(?:记录)?|记了|\b(?:ledger|transactions)\b"
_LISTED = (
    r"明细|清单|记录|流水|哪些|什么|哪|账单|账本|列[出一]|\b(?:list|show|where|transactions|ledger|details?"
    r"|itemi[sz]ed?)\b|\bwhat did"
)
_FILLER = (
    r"(?:查看|查询|查查|查|看看|看|统计|算算|算|汇总|列出|显示|告诉我|导出|下载)(?:一?下)?|一共|总共|总计|合计"
    r"|累计|总额?|共|到?目前为止|到现在|至今|以来|已经|大概|多少钱?|几[块笔]钱?|哪些|什么|哪[儿里]?"
    r"|明细|清单|记录|情况|报告|报表|分类|各类|类别|方面|上面|所有|全部|表格|文件|[我的了在上是有都钱按给吗为成买和各]"
    r"|\b(?:how much|money|what's|what|where|did|do|does|have|has|i've|i|my|me|is|are|was|were|the|in|on|for|of"
    r"|so far|total|all|altogether|show|list|tell|give|see|view"
    r"|summary|report|breakdown|by category|details?|since|from|between|during|over|to date|time|ever|export"
    r"|download|as|to|an?|file|spreadsheet|go|get)\b|csv|xlsx|excel|'s\b"
)
_NOT_OURS = (
    r"怎么|如何|怎样|为什么|为啥|[能要该需会]|可以|标准|上限|政策|规定|流程|报销|时间|多久|分钟|小时"
    r"|多少[天年人个]|公司|部门|项目|我们|[你他她]|\b(?:how (?:do|to|can|many|long)|much time|can|could|should|may"
    r"|will|would|policy|limit|allowed|we|our|you|they|he|she|company|team|why|submit|claim)\b"
)


@dataclass(frozen=True)
class Target:
    """Which entry is meant: the latest that fits."""

    words: str = ""
    value: Decimal | None = None
    day: date | None = None
    named: bool = False
    """It was called an entry, so this is for us even if nothing fits."""


@dataclass(frozen=True)
class Record:
    items: tuple[Item, ...]
    then: "Total | None" = None
    """A question that followed in the same message."""


@dataclass(frozen=True)
class Total:
    period: Period
    side: Side = "spent"
    about: str = ""
    """A category's name, or words in the item."""
    listed: bool = False
    sure: bool = True
    """False if it could be about something else, so that it is ours only if an entry fits."""


@dataclass(frozen=True)
class Correct:
    target: Target
    amount: Amount | None = None
    category: str | None = None
    day: date | None = None


@dataclass(frozen=True)
class Delete:
    target: Target


@dataclass(frozen=True)
class Undo:
    pass


@dataclass(frozen=True)
class Export:
    period: Period
    format: Literal["csv", "xlsx"]


Request = Record | Total | Correct | Delete | Undo | Export


def read(text: str, today: date) -> Request | None:
    if len(text) > LONGEST:
        return None
    folded = fold(text)
    if pattern(_REQUEST_CUES).search(folded):
        try:
            # An apology turns "taxi was 32" from a new entry into a correction.
            folded = pattern(r"^(?:sorry|oops),? (?=.* was )(?!.*(?:actually| not ))").sub("actually ", folded)
            if request := _request(trim(folded, _OPENING, POLITE_ENDING), today):
                return request
        except (ValueError, OverflowError):
            return None
    items = read_items(text, today) if pattern(_SUM_CUES).search(folded) else []
    return Record(tuple(items)) if items else _record_then_ask(text, today)


def _record_then_ask(text: str, today: date) -> Record | None:
    """午饭35，今天花了多少"""
    found = pattern(r"(?s)(.*[\d元块])[ ,;.。\n]+(\D*(?:多少|how much)\D*)").fullmatch(fold(text))
    items = read_items(text[: found.end(1)], today) if found else []
    question = read(found[2], today) if found and items else None
    return Record(tuple(items), question) if isinstance(question, Total) and question.sure else None


def _request(text: str, today: date) -> Request | None:
    if pattern(_UNDO).fullmatch(text):
        return Undo()
    if pattern(_NOT_OURS).search(
        text.replace("应该是", "").replace("should be", "").replace("should have", "").replace("不要记", "")
    ):
        return None
    return _question(text, today) or _correction(text, today) or _deletion(text, today)


def _question(text: str, today: date) -> Total | Export | None:
    spent, earned, both = (pattern(source).search(text) for source in (_SPENT, _EARNED, _BOTH))
    spent = spent or pattern(r"(?:^|\bmy )total\b(?= this| last| today| for|$)|^how much(?= on )").search(text)
    if not (spent or earned or both) or pattern(rf"{_HABIT}|{_DROP}|改|delete|remove|change").search(text):
        return None
    found = find_period(text, today)
    rest = blank(text, found[0], found[1]) if found else text
    about = " ".join(pattern(f"{_BOTH}|{_SPENT}|{_EARNED}|{_FILLER}|[,.:?。]").sub(" ", rest).split())
    if pattern(r"\d").search(about) or any(amount.mark or amount.value > 9 for amount in amounts(about)):
        return None
    if pattern(r"导出|下载|\b(?:export|download)\b").search(text):
        return None if about else Export(found[2] if found else ALL_TIME, "csv" if "csv" in text else "xlsx")
    asks, mine = pattern(_ASKS).search(text), pattern(r"我|\b(?:i|my)\b").search(text)
    noun = pattern(rf"{_BOTH}|花[费销]|消费|支出|开[销支]|收入|spending|expenses|income|earnings").search(text)
    if (
        not (asks or noun)
        or not (found or mine or not about)
        or (text.isascii() and not (mine or found or not asks or "total" in text))
    ):
        return None
    ever = pattern(r"所有|全部|\b(?:all time|ever)\b").search(text)
    side: Side = "both" if both or (spent and earned) else "earned" if earned else "spent"
    sure = (
        not about
        or bool(categories.named(about) or (asks and categories.of_last_word(about) and not earned))
        or bool(mine and asks and len(about) < 20 and " " not in about and not pattern("pay|make|receive").search(text))
    )
    return Total(
        found[2] if found else ALL_TIME if ever else month_of(today),
        side,
        about,
        bool(pattern(_LISTED).search(text)),
        sure,
    )


def _groups(source: str, text: str) -> list[str]:
    found = pattern(source).fullmatch(text)
    return [part for part in found.groups() if part is not None] if found else []


def _correction(text: str, today: date) -> Correct | None:
    if pattern(r"[吗?]|多少").search(text):
        return None
    if found := pattern(_NOT_BUT).fullmatch(text) or pattern(_IS_NOT).fullmatch(text):
        old, new = only_amount(found["old"].strip()), only_amount(found["new"].strip())
        return Correct(_target(f"{found['a']} {found['old']}", today), new) if old and new else None
    parts = _groups(_CORRECT, text) or _groups(r"()(?:是|it was |it's )(.+)", text)
    if not parts:
        return None
    target, value = _target(parts[0] if len(parts) > 1 else "", today), trim(parts[-1], "。", "[的类]|分类")
    if amount := only_amount(value):
        return Correct(target, amount)
    if category := categories.named(value):
        return Correct(target, category=category)
    day = find_day(value, today)
    return Correct(target, day=day[1]) if day and day[0][0] == value and day[1] <= today else None


def _deletion(text: str, today: date) -> Delete | None:
    parts = _groups(_DELETE, text)
    if not parts or pattern(r"吗|所有|全部|提醒|聊天|\b(?:all|every|reminder)").search(text):
        return None
    target = _target(parts[0], today)
    # Cancelling a taxi is not about the ledger.
    return Delete(target) if target.named or not pattern("取消|cancel|drop").search(text) else None


def _target(text: str, today: date) -> Target:
    day = find_day(text, today)
    rest = blank(text, *day[0].span()) if day else text
    rest = pattern(rf"{_LATEST}|{_ENTRY}|[那这]个|\b(?:the|that|this|it|my|one|from|for|of|on)\b|'s\b|的").sub(
        " ", rest
    )
    sums = [amount for amount in amounts(rest) if amount.mark or rest[amount.start].isdigit()]
    rest = blank(rest, sums[0].start, sums[0].end) if sums else rest
    words = trim(rest, "[把从]", "从")
    named = bool(pattern(r"笔|账|支出|消费|\b(?:entry|expense|transaction)\b").search(text))
    return Target(words, sums[0].value if sums else None, day[1] if day else None, named)
