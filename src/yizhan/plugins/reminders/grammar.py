"""What a message asks of the reminders, if anything. It is pure: text and today's date in, a request out."""

from dataclasses import dataclass
from datetime import date

from yizhan.core.numerals import ZH_COUNT, whole
from yizhan.core.wording import POLITE_ENDING, fold, pattern, trim
from yizhan.plugins.reminders.request_parser import ParsedReminder, parse_reminders
from yizhan.plugins.reminders.time_phrases import only_time
from yizhan.plugins.reminders.unparsed_words import A_WHILE, SKIPPED_DAYS
from yizhan.plugins.reminders.when import Span, TimeSpec

LONGEST = 500
DEFAULT_SNOOZE = Span(seconds=600)

_CUES = (
    r"提醒|闹[钟铃]|计时|[叫喊催]醒?一?下?我|通知我|提示我|推迟|延[后迟]|稍后|改[到成为]|[挪调]到|提前|一声|再[过等睡]"
    r"|more min"
    r"|remind|alarm|timer|snooze|me forget|(?:wake|ping|alert|notify|nudge|warn|buzz|tell) me|postpone|resched|make it"
)
_NOUN = r"提醒(?:事项)?|闹[钟铃]|定时任务|\b(?:reminders?|alarms?|timers?)\b"
_OPENING = (
    r"请你?|麻烦你?|帮我|帮忙|给我|我想|我要|那就?|算了|不对|\b(?:please|pls|can you|could you|ok|actually|no"
    r"|i want to)\b"
)
_LIST = (
    rf"(?:查看|查询|查|看看|看|列出|列|显示)?(?:一下|下(?![周个月午]))?(?P<zh>[^a-z]{{0,8}}?)(?:都|还"
    rf"|一共)?(?:设置?了|定了|有没有|(?<!所)有)?(?:哪些|什么|啥|几个|多少个?)?的?(?:{_NOUN})(?:列表|清单"
    rf"|都?有(?:哪些|什么|啥)|吗)?"
    rf"|(?:list|show|see|view|check|display|what(?:'s| are| is)?|which|any|do i have(?: any)?"
    rf"|how many)?(?: me)?(?: all)?(?: of)?(?: ?my| the)?(?: (?:upcoming|current|active|pending"
    rf"|next))? ?(?:{_NOUN})"
    r"(?: list| do i have| have i (?:got|set)| are (?:there|set)| did i set)?(?: set)?(?: (?P<en>.{1,24}))?"
)
_DROP = r"取消掉?|删除掉?|删掉|删了|去掉|关掉|关闭|关了|停止|停掉|清空|清除|移除|撤销"
_CANCEL = (
    rf"(?:{_DROP})一?下?(.*)|把?(.+?)都?给?(?:{_DROP}|不要|不用)了?|(?:不用|不要|不必|别)再?((?:提醒|叫)我?.*?)了?"
    rf"|(.+?(?:不用|不要|别)再?提醒我?)了?"
    r"|(?:cancel|delete|remove|clear|drop|stop|turn off|get rid of)\b(.*)"
    r"|(?:don'?t|do not|no need to) (remind me.*?)(?: any ?more)?"
    rf"|i (?:don'?t|do not|no longer) (?:need|want) (.*(?:{_NOUN}).*?)(?: any ?more)?"
)
_CHANGE = (
    r"[把将]?(.*?)(?:修?改[到成为在]|[挪调换移]到|调整[到为]|(?:推迟|延后|延迟|提前)到)(.+)"
    r"|(?:change|move|reschedule|update|push|postpone|make|switch|rename)\b(.*?) ?\b(?:to|for|until) (.+)"
)
_SHIFT = (
    r"[把将]?(.*?)再?(推迟|延后|延迟|往后推|提前)(.*)|(snooze|postpone|delay"
    r"|push back)\b(.*?)(?: ?\b(?:for|by|until|till) (.+)| ((?:\d|an? |half).*))?"
)
_PUSH = r"(?:push|move|put|shift|bring) (.*?) ?\b(back|later|earlier) (?:by )?(.+)"
_LONGER = r"(?:让我)?再[过等睡](.+)|(?:give me |just )?(.+ more min(?:ute)?s?)"
_AGAIN = (
    r"(.*?)再(?:提醒|叫|喊)我?(?:一[下次遍])?|(稍后|等会儿?|待会儿?|晚点|过会儿?)提醒我?"
    r"|remind me (?:again|later)\b(.*)|remind me (.*) again"
)
_ALL = r"所有|全部|清空|\b(?:all|every|everything)\b"
_LATEST = r"刚才|刚刚|上一[个条]|最后一[个条]|^[这那][个条]|^它$|\b(?:last|latest|that|this|it)\b"
_NUMBERED = rf"(?:第|#|no\.? ?|number )?({ZH_COUNT})[个条号]?|(first|second|third|fourth|fifth)(?: one)?"


@dataclass(frozen=True)
class Target:
    """Which reminders are meant. With nothing set, it is the one just spoken of."""

    words: str = ""
    place: int = 0
    """In the list, from 1."""
    every: bool = False
    named: bool = False
    """The word "reminder" was used, so this is for us even if nothing matches."""


@dataclass(frozen=True)
class Create:
    drafts: tuple[ParsedReminder, ...]


@dataclass(frozen=True)
class Show:
    when: TimeSpec


@dataclass(frozen=True)
class Cancel:
    target: Target


@dataclass(frozen=True)
class Change:
    target: Target
    when: TimeSpec | None = None
    subject: str = ""
    shift: int = 0
    """Seconds by which to move the next time."""


@dataclass(frozen=True)
class Snooze:
    when: TimeSpec
    sure: bool = True
    """False for "five more minutes", which is a snooze only just after a ring."""


Request = Create | Show | Cancel | Change | Snooze


def might_concern(text: str) -> bool:
    """The quick test that nearly every message fails."""
    return len(text) <= LONGEST and pattern(_CUES).search(fold(text)) is not None


def read(text: str, today: date) -> Request | None:
    plain = trim(text, _OPENING, POLITE_ENDING)
    for reader in (_show, _snooze, _push, _cancel):
        if request := reader(plain, today):
            return request
    change = _change(plain, today)
    drafts = parse_reminders(text, today)
    if change and not (drafts and pattern("提醒我|叫我|remind me").search(fold(text))):
        return change
    return Create(tuple(drafts)) if drafts else None


def read_target(text: str) -> Target:
    folded = fold(text)
    named = bool(pattern(rf"{_NOUN}|\bremind").search(folded))
    words = pattern(rf"(?:不用|不要|别)再?|[提]醒我|叫我|\bremind(?:ing)? me\b|{_NOUN}").sub(" ", folded)
    words = trim(words, r"我的?|关于|[的把]|\b(?:the|my|about|to|for|of)\b", r"[的了]|的?时间|那[个条]|\b(?:one|time)")
    if found := pattern(_NUMBERED).fullmatch(words):
        ordinals = ("first", "second", "third", "fourth", "fifth")
        return Target(place=ordinals.index(found[2]) + 1 if found[2] else _place(found[1]), named=named)
    every = bool(pattern(_ALL).search(words)) and not pattern(r"every \w").search(words)
    words = pattern(f"{_ALL}|{_LATEST}" if every else _LATEST).sub(" ", words)
    return Target(trim(words, r"[的那这个条]|设置?的|\b(?:the|my|of|about|to|for)\b", "的"), every=every, named=named)


def _place(text: str) -> int:
    try:
        return whole(text) or -1
    except ValueError:
        return -1


def _parts(source: str, text: str) -> list[str] | None:
    """The groups that took part in a whole match, in the person's own spelling."""
    found = pattern(source).fullmatch(fold(text))
    return (
        [text[slice(*found.span(n))] for n, part in enumerate(found.groups(), 1) if part is not None] if found else None
    )


def _show(text: str, today: date) -> Show | None:
    found = pattern(_LIST).fullmatch(fold(text))
    if found is None:
        return None
    ours = r"我的?|设置?了?|定了|还|所有|全部|现在|目前|当前|待办|未完成|已设置?|的|\bfor\b"
    days = trim(found["zh"] or found["en"] or "", ours, ours)
    when = only_time(days, today) if days else TimeSpec()
    return Show(when) if when and not (when.has_time or when.unit) else None


def _snooze(text: str, today: date) -> Snooze | Change | None:
    if parts := _parts(_AGAIN, text):
        length = trim(parts[0], A_WHILE, A_WHILE)
        when = only_time(length, today) if length else TimeSpec(delay=DEFAULT_SNOOZE)
        return Snooze(when) if when and when.is_said else None
    if (parts := _parts(_LONGER, text)) and (when := only_time(parts[0], today)) and when.delay:
        return Snooze(when, sure=False)
    if not (parts := _parts(_SHIFT, text)):
        return None
    verb, words, length = (
        (parts[1], parts[0], parts[2])
        if pattern("推|延|提前").search(fold(parts[1]))
        else (fold(parts[0]), parts[1], "".join(parts[2:]))
    )
    length = f"{length} min" if length.strip().isdigit() and not pattern("until|till").search(text) else length
    when = only_time(length.removeprefix("到"), today) if length.strip("一下 ") else TimeSpec(delay=DEFAULT_SNOOZE)
    target = read_target(words)
    if when is None or (verb == "提前" and (not length or "提醒我" in words)):
        return None
    if not (target.words or target.place) and verb != "提前":
        return Snooze(when)
    return (
        Change(target, shift=when.delay.length * (-1 if verb == "提前" else 1)) if when.delay else Change(target, when)
    )


def _push(text: str, today: date) -> Change | None:
    parts = _parts(_PUSH, text)
    when = only_time(parts[2], today) if parts else None
    if not (parts and when and when.delay):
        return None
    return Change(read_target(parts[0]), shift=when.delay.length * (-1 if fold(parts[1]) == "earlier" else 1))


def _cancel(text: str, _: date) -> Cancel | None:
    parts = _parts(_CANCEL, text)
    if not parts or pattern(
        r"怎么|如何|怎样|为什么|方法|能不能|吗|提醒我.*(?:取消|删|关|停)|叫我.*(?:取消|删|关|停)|\b(?:how|in outlook)\b"
    ).search(fold(text)):
        return None
    if pattern(rf"^(?:不要|别)忘|(?:提醒|叫)我.*(?:{SKIPPED_DAYS})").search(fold(text)):
        return None
    target = read_target(parts[0])
    return Cancel(Target(target.words, target.place, True, target.named) if "清空" in text else target)


def _change(text: str, today: date) -> Change | None:
    if len(parts := _parts(r"()make it (.+)", text) or _parts(_CHANGE, text) or []) != 2:
        return None
    target, when = read_target(parts[0]), only_time(parts[1], today)
    if pattern(r"怎么|如何|怎样|吗").search(text) or pattern(r"an? ").match(fold(parts[0]).strip()):
        return None
    if not target.named and (
        (when and when.impossible) or (target.words and parts[1].strip().replace(".", "").isdigit())
    ):
        return None  # 打车改成12 is about money.
    if when:
        return Change(target, when)
    renames = fold(text).startswith("rename") or pattern("内容|名字|标题").search(parts[0])
    target = read_target(pattern("的?(?:内容|名字|标题)").sub("", parts[0]))
    return Change(target, subject=parts[1].strip()) if renames and target.named else None
