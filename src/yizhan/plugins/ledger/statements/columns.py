"""Finds a statement's row of headings, below whatever is printed above it."""

import re
from collections.abc import Mapping, Sequence

from yizhan.core.frozen import frozen
from yizhan.core.wording import fold

SEARCHED_ROWS = 60

# For each part, the best heading comes first.
_HEADINGS = {
    "date": """交易时间 交易创建时间 交易日期 交易日 transactiondate transdate date dateoftransaction starteddate 日期
        记账日期 记账日 记账时间 入账日期 postingdate posteddate postdate bookingdate completeddate valuedate
        buchungstag buchungsdatum datum""",
    "other date": "交易日期 记账日期",
    "out": """记账金额(支出) 交易金额(支出) 支出金额 支出 借方发生额 借方金额 转出金额
        debit debits debitamount withdrawal
        withdrawals withdrawalamount moneyout paidout out""",
    "in": """记账金额(收入) 交易金额(收入) 收入金额 收入 存入金额 存入 贷方发生额 贷方金额
        转入金额 credit credits creditamount
        deposit deposits depositamount moneyin paidin in""",
    "amount": "金额 人民币金额 入账金额 记账金额 交易金额 发生额 amount billingamount transactionamount value betrag",
    "fee": "fee",
    "direction": "收/支 收支 收支类型 收支状态 借贷 借贷标志 借贷状态 debit/credit credit/debit dr/cr cr/dr direction",
    "kind": "交易类型 业务类型 类型 type transactiontype",
    "payee": """交易对方 商户名称 交易场所 交易地点 交易地点/附言 对方户名 对手信息 对方账号与户名 payee
        merchant counterparty name item
        beguenstigter/zahlungspflichtiger""",
    "about": """商品说明 商品名称 商品 交易摘要 摘要 交易描述 交易说明 项目 description
        transactiondescription narrative details
        transactiondetails transaction particulars memo reference verwendungszweck""",
    "note": "客户摘要 交易附言 附言 用途 对方户名 备注 memo notes",
    "category": "交易分类 分类 类别 category",
    "status": "交易状态 当前状态 status state",
    "method": "收/付款方式 支付方式",
    "id": "交易订单号 交易单号 交易号",
    "currency": "记账币种 币种 币别 货币 交易币种 billingcurrency currency waehrung währung",
    "balance": "余额 账户余额 联机余额 本次余额 balance runningbalance runningbal saldo",
    "card": "card# cardno cardnumber cardmember 卡号末四位 卡号后四位",
}
_UNIT = re.compile(r"\((?!支出|收入)([^()]*)\)$")


@frozen
class Columns:
    row: int
    """That of the headings, from 0."""
    places: Mapping[str, int]
    unit: str
    """As in "Amount (EUR)"."""

    def of(self, row: Sequence[str]) -> dict[str, str]:
        """Every part, and an empty text for one that is missing. WeChat Pay writes that as a slash."""
        cells = {part: " ".join(row[place].split()) for part, place in self.places.items() if place < len(row)}
        return dict.fromkeys(_HEADINGS, "") | {part: cell for part, cell in cells.items() if cell != "/"}

    @property
    def is_wallet(self) -> bool:
        """Alipay's or WeChat Pay's."""
        return {"direction", "status", "id"} <= self.places.keys()


def find_columns(rows: Sequence[Sequence[str]]) -> Columns | None:
    for number, row in enumerate(rows[:SEARCHED_ROWS]):
        said = [re.sub(r"[\s_.*]", "", fold(cell[:60])) for cell in row]
        names, places = [_UNIT.sub("", each) for each in said], dict[str, int]()
        for part, headings in _HEADINGS.items():
            free = (names.index(each) for each in headings.split() if each in names)
            if (place := next((each for each in free if each not in places.values()), None)) is not None:
                places[part] = place
        if {"out", "in"} <= places.keys():
            places.pop("amount", None)
        figures = places.get("amount", places.get("out") if "in" in places else None)
        if "date" in places and figures is not None:
            unit = _UNIT.search(said[figures])
            return Columns(number, places, unit[1] if unit else "")
    return None
