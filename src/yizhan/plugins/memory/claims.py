"""Reads facts out of sentences with no model. What is not plainly a statement is left alone."""

import re
from dataclasses import dataclass, replace

from yizhan.plugins.memory.tables.facts import key_of

LONGEST_STATEMENT = 300

NAME, HOME, JOB, EMPLOYER, BIRTHDAY, INCOME = "name", "lives in", "works as", "works at", "birthday", "earns"
LIKES, DISLIKES, ALLERGY = "likes", "dislikes", "is allergic to"
PROFILE_RELATIONS = (NAME, HOME, JOB, EMPLOYER, BIRTHDAY, ALLERGY)
_ONE_AT_A_TIME = (NAME, HOME, JOB, EMPLOYER, BIRTHDAY, INCOME)

_FIRST_PERSON = re.compile(r"\b(?:i|im|my|call me)\b|我", re.IGNORECASE)
_NOT_ASSERTED = (
    r"(?i)\b(?:if|suppose|imagine|pretend|say|says|said|wrote|translate|example|assuming|kidding|rewrite)\b"
    r"|如果|假如|假设|要是|比如|翻译|开玩笑|(?<!小)说|[\"“”「」]"
)
_ASKS = r"(?i)[?？]|[吗呢么]\W*$|什么|哪|谁|多少|怎么|啥|是不是|\b(?:what|where|who|how|why|when|which)\b"
_CLAUSE_END = r"(?<=[?？])|[;!。；！，\n]|,(?!\d{3}| ?\d{4})|\.(?:\s|$)|\s(?:and|but)\s(?=(?i:i|my)\b)"
_LEAD = (
    r"(?i)^(?:(?:hi|hello|hey|actually|no|well|oh|sorry|btw|by the way|fyi|also|and|but|correction:?|now)\b\s*"
    r"|你好|您好|其实|对了|不对|另外|还有|现在)+"
)
_LEAVING = (
    r"(?i)i (?:don't|do not|no longer) (?:live|work) (?:in|at|there)\b[\w ]*|我(?:已经)?不(?:住|在\w+[住作班])\w*"
)
"""Says nothing that the correction beside it does not."""
_TRAIL = r"(?i)(?:\s+(?:now|these days|recently|too|a lot|very much|any ?more|last \w+|yesterday)|[了啦哦呀啊~～])+$"

_VAGUE = r"(?!(?i:to|it|that|this|these|those|you|your|him|her|them|the|a|an|my|our|some|more|when|fear|hope)\b)"
_FEW_WORDS = rf"{_VAGUE}[\w'-]+(?: [\w'-]+){{0,3}}"
_PROPER = r"(?:the )?[A-Z][\w'&-]*(?: [A-Z][\w'&-]*){0,3}"
_PLACE = rf"(?:{_PROPER}|{_VAGUE}[a-z]+(?<!ing)|[a-z]+[jq]ing|(?:new|san|los|hong) [a-z]+)"
_NOT_A_NAME = (
    r"(?!(?i:sorry|fine|ok|okay|good|great|well|here|back|home|in|out|off|not|new|late|sick|ill|busy|free|ready|done|"
    r"sure|lost|stuck|happy|sad|angry|hungry|afraid|away|online|offline|pregnant|single|vegan|vegetarian|admin|staff|"
    r"french|german|dutch|(?:americ|canad|indi|ital|austral|russ|kore|mexic|brazil)i?an|\w{3,}(?:ing|ed|ese|ish))\b)"
)
_PERSON = rf"{_NOT_A_NAME}[A-Z][a-z]+(?: [A-Z][a-z]+)?"
_TRADE = (
    r"(?:[\w-]+ ){0,2}(?i:engineer|developer|programmer|designer|teacher|doctor|nurse|lawyer|accountant|student|"
    r"manager|analyst|scientist|researcher|writer|chef|driver|architect|consultant|dentist|pilot|professor|artist)"
)
_KIN = "wife|husband|partner|sister|brother|mother|mum|mom|father|dad|son|daughter|boss|manager|dog|cat"
_HAN_KIN = "老婆|妻子|老公|丈夫|姐姐|妹妹|哥哥|弟弟|妈妈|爸爸|儿子|女儿|老板|经理|狗|猫"
_HAN_THING = r"(?![你他她它这那个一])[^\s的了不很要想会能就去来给是我]"
_I = r"(?i:i)(?: (?:now|currently|really|also|just|recently|still|actually))?"
_I_AM = r"(?i:i am|i'm|im)(?: (?:now|currently))?"
_WO = "我(?:现在|目前|已经|最近|刚刚?|上个?[月周]|也|还|其实)*"

_ABOUT_SELF = (
    (NAME, rf"(?i:my name is|my name's) (?P<object>{_PERSON}|{_NOT_A_NAME}(?!wrong|missing|incorrect)[^\W\d]+)"),
    (NAME, rf"(?:{_I_AM}|(?i:(?:please |you can )?call me)) (?P<object>(?!\w+day|Tomorrow|Later){_PERSON})"),
    (
        NAME,
        rf"(?:我叫|我的名字[是叫]|你?可以叫我)(?P<object>(?!外卖|车|人|醒|错|快递|保安){_HAN_THING}{{2,4}}|[A-Za-z]+)",
    ),
    (HOME, rf"(?:{_I} live|{_I_AM} (?:living|based)) in (?P<object>{_PLACE})"),
    (HOME, rf"(?:{_I}|(?i:i've|i have)(?: just)?) (?:moved|relocated) (?:from \w+ )?to (?P<object>{_PLACE})"),
    (HOME, rf"{_WO}(?:家?住在|家在|住(?![院宿酒])|(?:从\w+?)?搬家?[到去]了?)(?P<object>{_HAN_THING}{{2,12}}?)住?"),
    (JOB, rf"{_I} work as an? (?P<object>{_FEW_WORDS})"),
    (JOB, rf"{_I_AM} an? (?P<object>{_TRADE})"),
    (
        JOB,
        rf"{_WO}(?:的(?:职业|工作))?是(?:一?[名个位])?(?P<object>{_HAN_THING}{{0,6}}(?:师|程序员|医生|护士|经理|学生|会计))",
    ),
    (EMPLOYER, rf"{_I} work (?:at|for) (?P<object>{_PROPER})"),
    (EMPLOYER, rf"{_WO}在(?P<object>(?!家|周|忙|努力|认真|找){_HAN_THING}{{2,12}})(?:工作|上班)"),
    (BIRTHDAY, r"(?i:my birthday is (?:on )?)(?P<object>(?=.*\d)[\w ,/-]{3,24})"),
    (BIRTHDAY, r"我的?生日[是在]?(?P<object>\w{1,8}月\w{1,4})"),
    (
        INCOME,
        rf"(?:{_I} earn |我的?(?:月薪|年薪|工资)是?)(?P<object>[$¥€£]?\d[\d,.]*[k万千]?[元块]?(?: (?:a|per) \w+)?)",
    ),
    (ALLERGY, rf"{_I_AM} allergic to (?P<object>{_FEW_WORDS})"),
    (ALLERGY, rf"我对(?P<object>{_HAN_THING}{{1,8}})过敏"),
    (DISLIKES, rf"{_I} (?:(?:don't|do not|no longer) (?:like|love|enjoy)|hate|dislike) (?P<object>{_FEW_WORDS})"),
    (DISLIKES, rf"{_WO}(?:不再?太?喜欢|讨厌|不爱)[吃喝]?(?P<object>{_HAN_THING}{{1,10}})"),
    (LIKES, rf"{_I} (?:like|love|enjoy) (?P<object>{_FEW_WORDS})"),
    (LIKES, rf"{_WO}(?:很|最|特别|非常)?(?:喜欢[吃喝]?|爱[吃喝])(?P<object>{_HAN_THING}{{1,10}})"),
    ("", rf"(?i:my) (?P<relation>favou?rite \w+) is (?P<object>{_FEW_WORDS})"),
    ("", rf"(?i:my) (?P<relation>{_KIN})(?:'s name)? is (?:called |named )?(?P<object>{_PERSON})"),
    ("", rf"我的?(?P<relation>{_HAN_KIN})叫(?P<object>{_HAN_THING}{{2,4}})"),
    ("", rf"我(?P<relation>最喜欢的\w{{1,4}})是(?P<object>{_HAN_THING}{{1,10}})"),
)
# These would misread ordinary talk ("my laptop is broken"), so they are only for what we are told to remember.
_WHO = r"(?P<subject>[^,，]{1,30}?)"
_WHEN_TOLD = (
    (HOME, r"(?:(?i:i live in|i moved to) |我住在|我搬到)(?P<object>.+)"),
    ("", r"(?i:my) (?P<relation>[\w -]{1,30}?) (?:is|are) (?P<object>.+)"),
    ("", r"我的(?P<relation>\w{1,12}?)[是为叫：:](?P<object>.+)"),
    ("", rf"{_WHO}'s (?P<relation>[\w -]{{1,30}}?) (?:is|are) (?P<object>.+)"),
    (HOME, rf"{_WHO}(?: lives in | moved to |住在|搬到)(?P<object>.+)"),
    (EMPLOYER, rf"{_WHO} works (?:at|for) (?P<object>.+)"),
    (EMPLOYER, rf"{_WHO}在(?P<object>.+)(?:工作|上班)"),
    (ALLERGY, rf"{_WHO} is allergic to (?P<object>.+)"),
    (LIKES, rf"{_WHO}(?: likes | loves |(?<!不)喜欢)(?P<object>.+)"),
    ("", rf"{_WHO}的(?P<relation>\w{{1,12}}?)是(?P<object>.+)"),
    ("is", rf"{_WHO}(?: is | are |(?<![不总但还])是)(?P<object>.+)"),
)
_HAS_ONE_VALUE = (
    r"(?i)(?:code|number|address|name|birthday|password|size|e-?mail|plate|spot|colou?r|date|boss|manager|wife|husband"
    r"|[码号]|地址|名字|生日|邮箱|车牌|车位|老板|经理|老婆|老公)$|^favou?rite|^最喜欢"
)


@dataclass(frozen=True)
class Claim:
    text: str
    subject: str = ""
    """Empty for the speaker."""
    relation: str = ""
    object: str = ""

    @property
    def slot(self) -> str:
        """Two claims with the same slot either repeat or contradict each other."""
        subject, relation, value = key_of(self.subject), key_of(self.relation), key_of(self.object)
        if not relation:
            return key_of(self.text)
        if relation in (LIKES, DISLIKES):
            return f"{subject}|taste|{value}"
        single = relation in _ONE_AT_A_TIME or re.search(_HAS_ONE_VALUE, subject if relation == "is" else relation)
        return f"{subject}|{relation}" if single else f"{subject}|{relation}|{value}"

    @property
    def belongs_in_profile(self) -> bool:
        return not self.subject and self.relation in PROFILE_RELATIONS


def self_statements(text: str) -> tuple[list[Claim], bool]:
    """What the speaker plainly says of themselves, and whether that is all that the text says."""
    if len(text) > LONGEST_STATEMENT or not _FIRST_PERSON.search(text) or re.search(_NOT_ASSERTED, text):
        return [], False
    read = [_read(clause, _ABOUT_SELF) for clause in _clauses(text) if not re.fullmatch(_LEAVING, clause)]
    claims = [claim for claim in read if claim]
    return claims, bool(claims) and all(read)


def explicit_claims(text: str) -> list[Claim]:
    """Something to remember. All of it is kept, as a relation where it can be read as one."""
    claims, whole = self_statements(text)
    if whole:
        return claims
    text = " ".join(text.split()).rstrip(".。!！")
    claim = _read(text, _WHEN_TOLD) if len(text) <= LONGEST_STATEMENT and len(_clauses(text)) == 1 else None
    return [replace(claim, text=text) if claim else Claim(text)]


def _clauses(text: str) -> list[str]:
    parts = re.split(_CLAUSE_END, text.replace("’", "'"))
    clauses = [clause for part in parts if (clause := re.sub(_LEAD, "", part.strip()))]
    if clauses and clauses[0].startswith("我"):
        # Chinese drops a subject that it has already given.
        return [
            f"我{clause}" if re.match("住在|搬[到去家]|喜欢|在.+(?:工作|上班)", clause) else clause
            for clause in clauses
        ]
    return clauses


def _read(clause: str, patterns: tuple[tuple[str, str], ...]) -> Claim | None:
    if re.search(_ASKS, clause):
        return None
    bare = re.sub(_TRAIL, "", clause)
    for relation, pattern in patterns:
        if found := re.fullmatch(pattern, bare):
            parts = found.groupdict()
            return Claim(clause, parts.get("subject", ""), parts.get("relation", relation), parts["object"])
    return None
