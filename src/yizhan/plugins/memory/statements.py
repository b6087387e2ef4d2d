"""Reads a clause as a claim. What is not plainly a statement is left alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from yizhan.core.wording import fold, pattern
from yizhan.grammar.amounts import AMOUNT
from yizhan.grammar.clauses import Clause, split
from yizhan.grammar.days import DAY
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import PLEASE, SORRY, is_deed, is_noun_phrase, is_question, tagged
from yizhan.grammar.zones import PLACE
from yizhan.plugins.memory.claims import (
    ALLERGY,
    BIRTHDAY,
    DISLIKES,
    EMPLOYER,
    HOME,
    INCOME,
    IS,
    IS_IN,
    JOB,
    LIKES,
    LONGEST_STATEMENT,
    NAME,
    NEGATION,
    Claim,
)

SELF_CUE = (
    r"\b(?:i|im|my|call me)\b.*\b(?:name|live|living|based|moved|relocated|work|birthday|earn|allergic|like|love|enjoy"
    r"|hate|dislike|is)\b|\b(?:i'?m|i am|call me)\b|我.*(?:[叫住搬是爱]|家在|工作|上班|生日|薪|工资|过敏|喜欢|讨厌)"
)

LEAD = phrases("<sorry> | <please> | fyi | but | 现在", sorry=SORRY, please=PLEASE)
_TRAIL = phrases(
    """now | these days | recently | too | a lot | very much | any more | anymore | last (week | month | year)
    | yesterday
    | 了 | 啦 | 哦 | 呀 | 啊"""
)
_DETERMINER = phrases("the | a | an | my | our | some | more | 这 | 那 | 一")
_NATIONALITY_OR_STATE = (
    r"sorry|fine|ok|okay|good|great|well|here|back|home|out|off|new|late|sick|ill|busy|free|ready|done|sure|lost|stuck"
    r"|happy|sad|angry|hungry|afraid|away|online|offline|pregnant|single|vegan|vegetarian|admin|staff|wrong|incorrect"
    r"|french|german|dutch|(?:americ|canad|indi|ital|austral|russ|kore|mexic|brazil)i?an|\w{3,}(?:ing|ed|ese|ish)"
    r"|\w+day|tomorrow|later"
)
"""What follows "I'm" or "call me" with a capital, and is still no name."""
_TRADE = phrases(
    """engineer | developer | programmer | designer | teacher | doctor | nurse | lawyer | accountant | student | manager
    | analyst | scientist | researcher | writer | chef | driver | architect | consultant | dentist | pilot | professor
    | artist | 师 | 程序员 | 医生 | 护士 | 经理 | 学生 | 会计"""
)
_KIN = phrases(
    """wife | husband | partner | sister | brother | mother | mum | mom | father | dad | son | daughter | boss | manager
    | dog | cat | 老婆 | 妻子 | 老公 | 丈夫 | 姐姐 | 妹妹 | 哥哥 | 弟弟 | 妈妈 | 爸爸 | 儿子 | 女儿 | 老板 | 经理
    | 狗 | 猫"""
)


def _is_han(span: Span) -> bool:
    return span.tokens[0].is_han


def _is_proper(span: Span) -> bool:
    words = span.said.removeprefix("the ").split()
    return len(words) <= 4 and all(word[0].isupper() for word in words) and is_noun_phrase(span)


def _has_tag(span: Span, *tags: str) -> bool:
    return any(tag.startswith(tags) for _, tag in tagged(span.words))


def _is_thing(span: Span) -> bool:
    if _DETERMINER.opening(span):
        return False
    return (
        len(span) <= 10 and is_deed(span) and "了" not in span.words
        if _is_han(span)
        else len(span) <= 4 and is_noun_phrase(span)
    )


def _is_name(span: Span) -> bool:
    if _is_han(span):
        words = tagged(span.words)
        named = words[0][1].startswith("nr") or span.words[0] in "小阿老王李张刘陈杨赵黄周吴"
        return 2 <= len(span) <= 4 and named and (len(words) == 1 or not words[-1][1].startswith("v"))
    return len(span) <= 2 and _is_proper(span) and not re.fullmatch(_NATIONALITY_OR_STATE, span.tokens[0].word)


def _is_any_name(span: Span) -> bool:
    if _is_han(span):
        return _is_name(span) or (2 <= len(span) <= 4 and is_noun_phrase(span))
    return _is_name(span) or (
        len(span) == 1 and _is_thing(span) and not re.fullmatch(_NATIONALITY_OR_STATE, span.words)
    )


def _is_place(span: Span) -> bool:
    if _is_han(span):
        named = _has_tag(span, "ns") or span.words[-1] in "区市县路街村镇园苑"
        return len(span) <= 12 and named and is_deed(span) and "的" not in span.words
    return _is_proper(span) or bool(PLACE.whole(span))


def _is_employer(span: Span) -> bool:
    if not _is_han(span):
        return _is_proper(span)
    named = _has_tag(span, "nt", "nz", "nr", "ns") or span.words[-1] in "司院校学行厂局所"
    return (
        2 <= len(span) <= 12
        and is_deed(span)
        and span.words != "公司"
        and (named or _has_tag(span, "n"))
        and span.words[0] != "家"
    )


def _is_trade(span: Span) -> bool:
    return (
        bool(_TRADE.closing(span))
        and len(span) <= (9 if _is_han(span) else 3)
        and _is_thing(span)
        and "的" not in span.words
    )


def _claim(relation: str, fits: Callable[[Span], object] = bool) -> Callable[[Match], Claim | None]:
    def build(m: Match) -> Claim | None:
        subject = m.who.said if m.who else ""
        named = relation or Span(m.span.text, (m.best or m.of).start, m.of.end).said
        short = all(part is None or (len(part) <= 12 and not NEGATION.closing(part)) for part in (m.who, m.of))
        return Claim("", "" if subject == "我" else subject, named, m.value.said) if short and fits(m.value) else None

    return build


def _said(notation: str) -> Rules[Span]:
    return Rules[Span]((notation, lambda m: m.span), kin=_KIN)


_I = "i [now | currently | really | also | just | recently | still | actually]"
_I_AM = "(i am | im) [now | currently | also]"
_WO = "{现在 | 目前 | 已经 | 最近 | 刚 [刚] | 上 [个] (月 | 周) | 也 | 还 | 其实}"
_X = "<value:words>"
_SYMBOLS = {"kin": _said("<kin>"), "favourite": _said("favourite | favorite | 最喜欢的")}

_ABOUT_SELF = Rules[Claim](
    (f"my name (is | 's) {_X} | 我的名字 (是 | 叫) {_X}", _claim(NAME, _is_any_name)),
    (f"({_I_AM} | [you can] call me | 我叫 | [你] [可以] 叫我) {_X}", _claim(NAME, _is_name)),
    (
        f"""({_I} live | {_I_AM} (living | based)) in {_X} | ({_I} | (ive | i have) [just]) (moved
        | relocated) [from <words>] to {_X}
        | [我] {_WO} ([家] 住 [在] | 家在 | [从 <words>] 搬 [家] (到 | 去) [了]) {_X} [住]""",
        _claim(HOME, _is_place),
    ),
    (f"{_I} work as (a | an) {_X}", _claim(JOB, _is_thing)),
    (f"{_I_AM} (a | an) {_X} | 我 {_WO} [的 (职业 | 工作)] 是 [[一] (名 | 个 | 位)] {_X}", _claim(JOB, _is_trade)),
    (f"{_I} work (at | for) {_X} | [我] {_WO} 在 {_X} (工作 | 上班)", _claim(EMPLOYER, _is_employer)),
    ("my birthday is [on] <value:text> | 我 [的] 生日 [是 | 在] <value:text>", _claim(BIRTHDAY, DAY.whole)),
    (
        f"({_I} earn | 我 [的] (月薪 | 年薪 | 工资) [是]) {_X}",
        _claim(INCOME, phrases("<amount> [(a | per) (year | month | week)]", amount=AMOUNT).whole),
    ),
    (f"{_I_AM} allergic to {_X} | 我 {_WO} 对 {_X} 过敏", _claim(ALLERGY, _is_thing)),
    (
        f"""{_I} ((dont | do not | no longer) (like | love | enjoy) | hate | dislike) {_X}
        | [我] {_WO} (不 [再] [太] 喜欢 | 讨厌 | 不爱) [吃 | 喝] {_X}""",
        _claim(DISLIKES, _is_thing),
    ),
    (f"(my | 我) <best:favourite> <of:words> (is | 是) {_X}", _claim("", _is_thing)),
    (
        f"{_I} (like | love | enjoy) {_X} | [我] {_WO} [很 | 最 | 特别 | 非常] (喜欢 [吃 | 喝] | 爱 (吃 | 喝)) {_X}",
        _claim(LIKES, _is_thing),
    ),
    (f"my <of:kin> ['s name] is [called | named] {_X} | 我 [的] <of:kin> 叫 {_X}", _claim("", _is_name)),
    **_SYMBOLS,
)

_WHO = "<who:words>"
_BE = "(is | are) [now | actually]"
_SHI = "[现在 | 其实] (是 | 为)"
_WHEN_TOLD = Rules[Claim](
    (
        f"({_I} (live in | moved to) | 我 {_WO} [家] (住在 | 搬到 [了])) {_X}"
        f"| {_WHO} (lives in | moved to | 住在 | 搬到) {_X}",
        _claim(HOME),
    ),
    (f"({_I} work | {_WHO} works) (at | for) {_X} | (我 {_WO} | {_WHO}) 在 {_X} (工作 | 上班)", _claim(EMPLOYER)),
    (f"{_WHO} is allergic to {_X} | {_WHO} 对 {_X} 过敏", _claim(ALLERGY)),
    (f"my <of:words> {_BE} {_X} | 我的 <of:words> ({_SHI} | 叫) {_X}", _claim("")),
    (f"{_WHO} 's <of:words> {_BE} {_X} | {_WHO} 的 <of:words> {_SHI} {_X}", _claim("")),
    (f"{_WHO} (likes | loves | 喜欢) {_X}", _claim(LIKES)),
    (f"{_WHO} ({_BE} | [现在 | 其实] 是) {_X}", _claim(IS)),
    (f"[我把 | 我的 | 我] {_WHO} [现在] [放 | 停 | 存] 在 {_X}", _claim(IS_IN)),
)
"""These would misread ordinary talk ("my laptop is broken"), so they are for what we are told to remember."""
_CHANGED = Rules[Claim](
    (
        f"""[我把 | 把] [我 [的]] {_WHO} [已经 | 现在] (换 | 改 | 变 | 更新 | 更换) (成 | 为 | 到) [了] {_X}
        | {_WHO} [has | have | was] changed to {_X} | (change | update | i changed | ive changed) {_WHO} to {_X}""",
        _claim(IS),
    ),
    (f"[我把 | 我的 | 我] {_WHO} [改] (放 | 挪 | 移) (到 | 在) [了] {_X}", _claim(IS_IN)),
)


def _read(span: Span, rules: Rules[Claim]) -> Claim | None:
    """Its text is the clause without the words that only lead up to it."""
    if is_question(span):
        return None
    starts = [span]
    while (
        len(starts) < 4 and (lead := LEAD.opening(starts[-1])) and (lead.span.tokens[0].is_latin or len(lead.span) > 1)
    ):
        starts.append(starts[-1].since(lead.span.end))
    for said in reversed(starts):
        if claim := rules.parse(_TRAIL.before(said)):
            return replace(claim, text=said.said)
    return None


def told(span: Span) -> Claim | None:
    """Any statement that gives something a value."""
    claim = _read(span, _WHEN_TOLD)
    return None if claim is None or NEGATION.opening(Text(claim.object).whole) else claim


def changed(span: Span) -> Claim | None:
    """One that says in so many words that the value is new."""
    return _read(span, _CHANGED)


def about_self(clauses: Sequence[Clause]) -> dict[int, Claim]:
    """By clause number. Chinese drops a subject that it has already given, so one clause must have it."""
    found, has_subject = {}, False
    for clause in clauses:
        has_subject |= "我" in clause.span.words or not _is_han(clause.span)
        if has_subject and (claim := _read(clause.span, _ABOUT_SELF)):
            unsaid = _is_han(clause.span) and "我" not in claim.text
            found[clause.number] = replace(claim, text=f"我{claim.text}") if unsaid else claim
    return found


_LEAVING = phrases(
    "i (dont | do not | no longer) (live | work) (in | at | there) [<words>] | 我 [已经] 不 (住 | 在) <words>"
)


def says_nothing_more(span: Span) -> bool:
    """Beside a statement: "actually", or "I don't live there any more"."""
    return not LEAD.after(span) or bool(_LEAVING.parse(span))


def self_statements(text: str) -> tuple[list[Claim], bool]:
    """What the speaker plainly says of themselves, and whether that is all. Only questions may come with it."""
    if len(text) > LONGEST_STATEMENT or not pattern(SELF_CUE).search(fold(text)):
        return [], False
    clauses = split(Text(text))
    found = about_self(clauses)
    rest = [each for each in clauses if each.number not in found and not says_nothing_more(each.span)]
    if not found or any(each.number < min(found) or not is_question(each.span) for each in rest):
        return [], False
    return list(found.values()), not rest


def explicit_claims(text: str) -> list[Claim]:
    """Something to remember. All of it is kept, as relations where every clause can be read as one."""
    claims, whole = self_statements(text)
    if whole:
        return claims
    text = " ".join(text.split()).rstrip(".。!！")
    clauses = split(Text(text)) if len(text) <= LONGEST_STATEMENT else []
    read = [claim for clause in clauses if (claim := changed(clause.span) or told(clause.span))]
    if len(read) == len(clauses) == 1:
        return [replace(read[0], text=text)]
    apart = read and len(read) == len(clauses) and all(names_its_subject(claim) for claim in read)
    return read if apart else [Claim(text)]


def names_its_subject(claim: Claim) -> bool:
    return not claim.subject or is_deed(Text(claim.subject).whole)
