"""Reads a statement of money spent or received.

A number is money only with evidence: a verb of paying, a known thing beside it, or a currency with a plain noun.
A question, a plan, a price or a rule is never an entry.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from yizhan.core.dates import find_day, find_period
from yizhan.core.wording import blank, fold, pattern, trim
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.money import Amount, amounts, is_valid

MOST_NUMBERS = 40
MOST_BYTES = 120
"""Around one amount: 40 Chinese characters, or some 20 English words. More than that is prose."""

_ASKS_TO_RECORD = (
    r"^(?:请|麻烦)?(?:帮我|给我)?记(?:一?[下笔]账?|个?账|录(?:一下)?)[:, ]*"
    r"|[, ]*(?:帮我|给我)?记(?:一[下笔]账?|个?账|上|下来?)吧?$|^(?:please )?(?:(?:log|record"
    r"|add)(?: an?)?(?: expense)?|expense)\b:? *"
)
_NOT_A_RECORD = (
    r"\?|[吗么呢]|多少|几[个点块号天]|哪|啥|怎|如何|是不是|能不能|可不可以|是否|贵不贵|够不够|值不值|还是|如果"
    r"|假如|要是|打算|准备|计划|预计|预算|想|应该|可以|可能|(?<![智性功])能|必须|需要|(?<![主不])要"
    r"|上限|下限|限额|额度|标准|规定|政策|制度|不超|超过|以[上下内]|最[多少高低]|至少|每[人天月年晚次个杯斤份件张]"
    r"|人均|单价|原价|造价|亿|售价|报价|定价|价格|价值|涨|降价|便宜了|省了|优惠|折|满\d|余额|还剩|剩下|欠|借"
    r"|没[有花买付]|不[是用到花买]|别|提醒|记住|请问|改[成为到]|删|密码|验证码|编号|单号|尾号|房间|电话|号码|订单"
    r"|等于|[=*×%]|换算|汇率|翻译|申请|审批|报销(?!款?到|了|款)|一[晚平人]|[元块钱]一[张个斤杯份件]"
    r"|(?<=[元块钱\d])(?:太|好|真|有点)贵|[餐房车饭]补|补[贴助](?!到)|https?:"
    r"|^(?:how|what|why|when|where|who|which|is|are|was|were|do|does|did|can|could|should|would|may|has|have)\b"
    r"|\b(?:if|will|would|should|could|can|might|must|want|wanna|need|plan|planning|going to|gonna|budget|limit"
    r"|cap|allowance|policy|max|maximum|minimum"
    r"|per|each|every|up to|over|under|than|(?:is|are) [$£€¥]?\d[\d,.]*|sorry|costs|price[sd]?|worth|owes?|lend"
    r"|lent|borrow(?:ed)?|saved?|balance|off|not|never|remind|remember|convert|translate"
    r"|let's|please|room|page|chapter|version|error|code|number|order(?= #?\d)|a (?:day|night|week|month|year))\b"
    r"|n't\b|'ll\b"
)
_DID_NOT_HAPPEN = (
    r"差一?点|险些|本来|原本|一般|平[时常均]|通常|经常|以前|从前|当年|小时候|[待等]一?[会下]|马上|回头|比如|例如|假设"
    r"|包邮|[听据]说|写着|标着|招聘|期望|希望|估计|玩笑|骗你"
    r"|\b(?:almost|nearly|usually|normally|typically|often|always|sometimes|average|used to|about to|wish|hope"
    r"|imagine|suppose|example|e\.g|apparently|says?|said|heard|expect(?:ed|ing)?|estimated?|kidding|joking)\b"
)
"""A habit, a near miss, an example, a rumour or a hope."""
_PEOPLE = (
    r"别人|有人|公司(?!楼|附近|食堂|门口)|部门|老板(?!电器)|领导|经理|同[事学]|室友|邻居|客户|朋友|大家|老婆(?!饼)|老公"
    r"|儿子|女儿|[小老][王李张刘陈杨赵周吴徐孙胡朱林何郭](?![记家])"
)
_SOMEONE_ELSE = (
    rf"^(?:[他她你您它]|我[爸妈哥姐弟妹]|(?:我们?的?)?(?:{_PEOPLE}))(?!.{{0,2}}(?:聚餐|聚会|结婚|生日|婚礼))"
    r"|^(?!(?:i|we|just|also|then|and|got|was|have|only|already)\b)(?:[a-z']+ )+(?:spent|paid|bought|earned|received)\b"
)
_PAYS = (
    r"花费?了|花费|花掉了?|(?<![买鲜送])花(?= ?$)|用了|用掉了?|[支]?付了|付款了?|支付(?!宝)|实付|消费了?|支出了?"
    r"|[交缴充扣捐随]了|充值了?|买了|\b(?:spent|spend|paid|bought|purchased|cost(?: me)?|tipped|donated)\b"
)
_MAY_PAY = (
    r"^(?:去|给|请|在|和|跟)|[买交缴充吃喝]|[点订坐加看租剪修洗办寄发打]了|\b(?:got|had|grabbed|ordered|took|booked)\b"
)
_EARNS = (
    r"给了?我(?= ?$|[发转打])|发了(?= ?(?:奖金|工资))|到账了?|入账了?|进账了?|收入了?|收到了?|收了|收款|[赚挣]了"
    r"|卖了|退了|退回|退款|返现|报销[了款]|抢[了到]|收(?=红包)"
    r"|\b(?:earned|received|got paid|was paid|sold|refunded|reimbursed|made(?= *$)|came in)\b"
)
_EARNINGS = (
    r"工资|薪水|薪资|发薪|奖金|年终奖|绩效奖|提成|稿费|利息|分红|收益|兼职|外快"
    r"|\b(?:salary|wages?|pay ?check|payday|bonus|income|refund|cashback|interest|dividends?|freelance"
    r"|reimbursement)\b"
)
_OWED_BY_US = r"贷|[欠借]款|给(?!了?我)|\b(?:loan|mortgage|card)\b"
"""Interest on a loan and wages for someone else go out, though their nouns are those of income."""
_NOT_A_NOUN = (
    r"[是有这那我你他她它才就都也还又很太真挺只不没把被让叫说为比从到至第值]|在$|[的了得地]$|好(?![利丽])|左右"
    r"|大概|大约"
    r"|\b(?:is|are|am|be|it|its|that|this|there|the answer|you|he|she|they|me|my|only|about|around|at|by|in|on|to"
    r"|from|until|for|of|no|yes|top|like|love|give|send|get)\b|'s\b"
)
_SCENE = (
    r"(?:[早晚]上|[上中下]午|凌晨|傍晚|夜里|(?<= )[早晚](?![饭餐点]))(?!茶)(?:\d\d?点半?)?"
    r"|\b(?:this (?:morning|afternoon|evening)|in the (?:morning|afternoon|evening)|earlier|just now)\b"
    r"|用?(?:微信|支付宝|现金|信用卡|花呗|刷卡)(?:支付|付的|付款)?"
    r"|\b(?:by|in|with|via) (?:cash|card|credit card|paypal|alipay)\b"
)
_OPENING = (
    r"我们?|刚刚?才?|然后|另外|还有|[还又再也和跟去]|[个杯件份瓶碗张双](?![子人])|一共|总共|[+=]"
    r"|\b(?:i've|i|we|just|also|then|and|plus|another|on|for|at|in|from|an?|the|some|my|about|around|got|had"
    r"|grabbed|ordered|took)\b"
)
_EMOJI = r"[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]"
_CLOSING = (
    rf"[吃喝]了|已[交付]|aa|一共|总共|共计?|合计|总计|大概|大约|差不多|[了的又=+呀啦]|(?<![娃哈])哈+|{_EMOJI}|左右"
    r"|\b(?:for|was|were|came to|is|total|in total|about|around|and|me|on)"
)
_BREAK = r"[,;。、\n!]|\. |\b(?:and|plus|then)\b|还有|然后|另外|以及|\+"
_AFTER_BARE = (
    r" *(?:$|[,;。、\n!+)(~]|\.(?!\d)|[买吃喝打坐交充给在请和跟还然另了吧啊哈呀哦啦]"
    rf"|{_EMOJI}|奖金|工资|左右|的|[今昨前]天|到账"
    r"|\b(?:on|for|at|in|from|to|and|plus|then|today|yesterday|last|this|total|by|with|via|cash"
    r"|refund|bonus|cashback|interest)\b)"
)
_COUNTED = r" ?(?:[\d一两二三四五六七八九十]+[个只件本张杯瓶份斤盒包袋双条次碗晚]|x ?\d+)$"
_MEASURES = (
    r" *(?!晚[饭餐]|包子|点心|米线|路费)(?:[个只件本张杯瓶份斤盒包袋双条支台部次趟顿碗串箱桶颗根片套辆人位]"
    r"|[天周月年岁号点分秒楼层路站米克升度折页章期集级寸倍晚课班]"
    r"|积分|金币|比索|里拉|克朗|迪拉姆|小时|公[里斤]|千[米克卡]|毫升|[:/%-]\d?|[ap]m\b)"
)


@dataclass(frozen=True)
class Item:
    text: str
    value: Decimal
    mark: str
    category: str
    day: date
    doubtful: bool = False
    """It might not be money at all, so ask first."""


@dataclass(frozen=True)
class _Clause:
    before: str
    amount: Amount
    after: str


def read_items(text: str, today: date, *, asked: bool = False) -> list[Item]:
    """Empty unless the whole text is such a statement. `asked` means the person said that it is one."""
    if request := pattern(_ASKS_TO_RECORD).search(fold(text)):
        asked = asked or not pattern("一?下|录|add").search(request[0]) or "账" in request[0]
        text = text[: request.start()] + text[request.end() :]
    folded = fold(text)
    if not asked and pattern(f"{_NOT_A_RECORD}|{_DID_NOT_HAPPEN}").search(folded):
        return []
    items: list[Item] = []
    paying = asked
    try:
        sums = _sums(folded, today) or (amounts(folded) if asked and len(amounts(folded)) == 1 else [])
        clauses = list(_clauses(text, sums))
        # In a list with a thing that we know, a plain noun that we do not know is one more thing.
        listed = len(clauses) > 1 and any(categories.of_last_word(fold(_name(each.before))) for each in clauses)
        for clause in clauses:
            vouched = asked or (listed and _is_noun(fold(_name(clause.before))))
            item, paying = _item(
                clause,
                items[-1].day if items else today,
                today,
                paying=paying,
                asked=asked,
                vouched=vouched,
                follows=bool(items),
            )
            if item is None or (
                not asked and len((clause.before + clause.after).encode(errors="replace")) > MOST_BYTES
            ):
                return []
            items.append(item)
    except (ValueError, OverflowError):
        return []
    # 晚饭200，AA我付了50 names the bill and a share of it.
    shared = len(items) > 1 and pattern(r"aa ?我|[平均分]摊|\bmy (?:share|half|part)\b").search(folded)
    return [replace(item, doubtful=True) for item in items] if shared else _without_total(items)


def _without_total(items: list[Item]) -> list[Item]:
    """午饭35，打车22，一共57 is two entries."""
    if len(items) > 2 and not items[-1].text and items[-1].value == sum(item.value for item in items[:-1]):
        return items[:-1]
    return (
        items
        if len(items) == 1 or all(item.text for item in items)
        else [replace(item, doubtful=True) for item in items]
    )


def _sums(folded: str, today: date) -> list[Amount]:
    """The numbers that are not dates, counts or measures."""
    for _ in range(8):
        if not (
            day := pattern(r"[月/号日天周期拜]|\d-\d|\d(?:st|nd|rd|th)|[a-z] \d").search(folded)
            and find_day(folded, today)
        ):
            break
        folded = blank(folded, *day[0].span())
    numbers = amounts(folded)
    found = [amount for amount in numbers if _is_sum(amount, folded)] if len(numbers) <= MOST_NUMBERS else []
    # In 两块蛋糕30, 块 counts pieces.
    return [
        amount
        for amount in found
        if not (
            folded[amount.end - 1] == "块"
            and amount.value < 10
            and (amount is not found[-1] or amount.value == 1)
            and pattern(r"[^\x00-\x7f买的。]").match(folded, amount.end)
            and not categories.of_last_word(folded[: amount.start])
        )
    ]


def _is_sum(amount: Amount, folded: str) -> bool:
    if amount.mark:
        return True
    written = folded[amount.start : amount.end]
    if len(written) == 1 and not written.isdigit() and written != "十":
        return False
    if pattern(r"(?:\b(?:at|no\.?|line|route|gate)|[第周]|\d[:-]) ?$").search(folded[: amount.start]) or written[
        0
    ] == "0" != written[:2].strip("."):
        return False
    if pattern(_AFTER_BARE).match(folded, amount.end):
        return True
    # Another entry may follow at once, as in 午饭35打车22, where "3 books 40" has a count.
    following = pattern(r" *([^\d,;。\n]+)").match(folded, amount.end)
    known = following and categories.of_last_word(trim(following[1], _OPENING, f"{_PAYS}|{_CLOSING}|[¥$]"))
    preceding = trim(folded[: amount.start], _OPENING, _CLOSING)
    counts = (
        folded[amount.end : amount.end + 1].isascii()
        and not categories.of_last_word(preceding)
        and folded[amount.end :].isascii()
    )
    # In 午饭18 晚饭25, 晚 begins the next thing and does not count nights.
    listed = following and known and categories.of_last_word(preceding) and following.end() < len(folded)
    measures = pattern(_MEASURES).match(folded, amount.end) and not (
        listed and not pattern(r" ?[个号杯份张瓶]").match(folded, amount.end)
    )
    return bool(
        written[0].isdigit()
        and not counts
        and not measures
        and (known or (folded[amount.end] == " " and not folded.isascii()))
    )


def _clauses(text: str, sums: list[Amount]) -> Iterator[_Clause]:
    folded, start = fold(text), 0
    for amount, following in zip(sums, [*sums[1:], None], strict=False):
        before = text[start : amount.start]
        if following is None:
            end = start = len(text)
        elif cut := pattern(_BREAK).search(folded, amount.end, following.start):
            end, start = cut.span()
        else:
            end = start = amount.end if _name(before) else following.start
        yield _Clause(before, amount, text[amount.end : end])


def _name(text: str) -> str:
    """What is left once the verbs and small words are gone."""
    for found in pattern(
        f"{_PAYS}|{_SCENE}|到账了?|入账了?|收到了?|\\b(?:earned|received|got paid|came in)\\b"
    ).finditer(fold(text)):
        text = blank(text, *found.span())
    return trim(text, _OPENING, _CLOSING)


def _item(
    clause: _Clause, day: date, today: date, *, paying: bool, asked: bool, vouched: bool, follows: bool
) -> tuple[Item | None, bool]:
    """Also says whether a verb of paying carries on to the next clause."""
    text, day = _without_day(f"{clause.before}\0{clause.after}", day, today)
    before, _, after = text.partition("\0")
    # What follows a comma is a remark, unless nothing has named the thing yet.
    after = pattern(r"[,;。，；!！\n]").split(after)[0] if _name(before) else after
    words = fold(f"{before.strip()} {after}")
    name = " ".join(filter(None, (_name(before), _name(after))))
    pays = bool(pattern(_PAYS).search(fold(before)) or pattern(_PAYS).search(words)) and not pattern(
        r"(?:got|was) paid"
    ).search(words)
    earns = not pays and bool(pattern(f"{_EARNS}|{_EARNINGS}").search(words))
    if earns and pattern(_OWED_BY_US).search(words) and not pattern(f"{_EARNS}|给了?我").search(words):
        earns, pays = False, True
    if not is_valid(clause.amount.value) or day > today or (not asked and _is_hearsay(words, earns=earns)):
        return None, False
    sure = (
        True
        if vouched or (follows and not name)
        else _evidence(
            clause.amount, fold(before), fold(after), fold(name), verb=pays or (paying and not earns), earns=earns
        )
    )
    if sure is None:
        return None, False
    # A number left in the name may be the price of something that we do not know: "stamps 12 taxi 27".
    sure = sure and (asked or not pattern(r"[^\d ] ?\d[\d.]* [^\d]").search(_name(before)) or pays)
    category = (
        categories.INCOME
        if earns
        else categories.of(fold(name)) or ("food" if pattern("[吃喝]").search(name) else categories.OTHER)
    )
    return Item(name[:100], clause.amount.value, clause.amount.mark, category, day, doubtful=not sure), pays or paying


def _is_noun(name: str) -> bool:
    return bool(pattern(r"[a-z ]{2,20}|[^\x00-\x7f]{1,6}").fullmatch(name)) and not pattern(_NOT_A_NOUN).search(name)


def _is_hearsay(words: str, *, earns: bool) -> bool:
    words = trim(words, _SCENE, "。")
    return (
        bool(pattern(_SOMEONE_ELSE).search(words))
        and not (earns and pattern("给了?我|发").search(words))
        and "我" not in words[1:]
    )


def _without_day(text: str, day: date, today: date) -> tuple[str, date]:
    if found := find_day(fold(text), today):
        return blank(text, *found[0].span()), found[1]
    if (period := find_period(fold(text), today)) and period[2].first <= today <= period[2].last:
        return blank(text, period[0], period[1]), today
    if pattern(r"下个?(?:周|月|星期)|明年|去年|\b(?:next|last) (?:week|month|year)").search(fold(text)) or pattern(
        "上个?(?:周|月|星期)(?!的?工资)"
    ).search(text):
        raise ValueError("no single day is named")
    return text, day


def _evidence(amount: Amount, before: str, after: str, name: str, *, verb: bool, earns: bool) -> bool | None:
    """True if this is surely an entry, False if it is worth asking, and None if it is something else."""
    head = fold(_name(before))
    noun = (
        len(name) <= (30 if name.isascii() else 12)
        and len(name.split()) <= 4
        and not pattern(_NOT_A_NOUN).search(head or name)
    )
    if "," in head and not (verb or earns) and len(head) > 12:
        return None
    if earns:
        return _is_income(amount, before, after, name) or None
    if verb:
        weak = (
            pattern(r"(?:用了|买了|bought|purchased) ?$").search(before) and not amount.mark and not categories.of(name)
        )
        return len(name) <= 60 and not weak
    known = categories.of_last_word(pattern(_COUNTED).sub("", head or name)) or (
        noun and amount.mark and categories.of(name)
    )
    if not head and not amount.mark and not pattern(r" ?(?:(?:on|for)\b|[买吃打])").match(after):
        return None
    if (
        amount.mark
        and pattern(_MAY_PAY).search(before.strip() + after)
        and categories.of(name)
        and not pattern("[是卖]").search(name)
    ):
        return True
    if known and (
        noun or pattern(_MAY_PAY).search(before.strip()) or pattern(r"\w (?:with|at|to|from) \w").search(head)
    ):
        return _is_price(amount, before, after)
    if pattern(r"\w (?:with|at|to|from|for) \w|[去到回]").search(head) and categories.of_last_word(
        pattern(r" (?:with|at|to|from|for) |[去到回]").split(head)[0]
    ):
        return _is_price(amount, before, after)
    if noun and name and (amount.mark or pattern(r"^买|[费票]$|\bfees?$").search(name)):
        return True
    return False if noun and pattern("^[吃喝]").search(head) else None


def _is_income(amount: Amount, before: str, after: str, name: str) -> bool:
    if len(name) > 30 or pattern(r"[是有]|\b(?:is|are)\b").search(before):
        return False
    received = f"{_EARNINGS}|账|收入|给了?我|[赚挣卖退]|报销|红包|earned|paid|sold|refund|reimb"
    return bool(amount.mark or pattern(received).search(before + after))


def _is_price(amount: Amount, before: str, after: str) -> bool | None:
    """Beside a known thing, a bare number may still be a head count, a bus route or a score."""
    if amount.mark:
        return True
    if before.endswith((" is ", "是")) or (
        pattern(r"\b(?:is|was|has|at)\b|[是在]").match(after.strip()) and not after.strip().startswith("at")
    ):
        return None
    if before.endswith(" for ") and not pattern(_MAY_PAY).search(before):
        return None if amount.value <= 12 else False
    if pattern(r"[^\x00-\x7f]").match(after) and (remark := _name(after)) and not categories.of(remark):
        return False
    route = pattern(r"(?:公交车?|巴士|\bbus|\btram) ?$").search(before) and amount.value >= 20
    numbered = pattern(r"^ *(?:flight|ticket|game|lesson|course) ?$").search(before) and not amount.value % 1
    model = pattern(r"苹果 ?$").search(before) and amount.value > 999
    return not (route or numbered or model or amount.value >= 10**6)
