"""Reads a request for new reminders: which words ask for one, which name its time, and what is left as its subject."""

import re
from dataclasses import dataclass, replace
from datetime import date

from yizhan.core.wording import blank, fold, pattern, trim
from yizhan.plugins.reminders import unparsed_words
from yizhan.plugins.reminders.time_phrases import UNTIL, TimePhrase, time_phrases
from yizhan.plugins.reminders.when import TimeSpec

_ASKS = (
    r"(?P<plain>提醒一?下?(?:我们|我|大家|咱们|俺)(?![的过了])(?:一下|一声|一次|下(?![午周个星礼班下月楼单载课雨]))?"
    r"|\bremind (?:me|us|everyone)\b|\b(?:don'?t|do not) let me forget\b)"
    r"|(?P<noun>的?(?:提醒(?:事项|一下|一次)?|闹钟|闹铃|倒计时|计时器?)|\b(?:reminder|alarm|timer)\b)"
    r"|(?P<loose>(?:叫醒?|喊|通知|催|提示)一?下?我(?:一下|一声)?|(?:[跟和]我说|告诉我)一声"
    r"|\b(?:wake|ping|alert|notify|nudge|warn|buzz|tell(?= me (?:to|at|in)\b)) me(?: up)?\b)"
)
_POLITE = (
    r"请你?|麻烦你?|劳驾|拜托|帮我|帮忙|给我|记得|记住|别忘[了记]|不要忘[了记]|一定|务必|到时候?|届时|能不能"
    r"|可不可以|能否|可以|你能|你好|好的|对了|然后|另外|还有|顺便|^[以今]后$"
    r"|我?需要你?|我想[让请要]?你?|准时|定时|[你能要再也并且就嗯那嘿喂哦]"
    r"|\b(?:please|pls|plz|kindly|hey|hi|hello|ok|okay|also|and|then|just|oh|(?:can|could|would|will) (?:you|u)"
    r"|i(?:'d| would) like(?: you to)?|i (?:need|want)(?: you to)?|remember to|(?:make|be) sure (?:to|you)"
    r"|don'?t forget to)\b"
)
_HESITATION = (
    r"那个|[哎唉诶欸呃噢啊嗨]|[额哈]+(?=[ ,]|$)"
    r"|\b(?:u[mh]+|erm?|hmm+|so|yo|well|btw|by the way|right|alright|actually)\b"
)
_MAKE = (
    r"(?:设[置定立]?|[定订加建来]|添加|新[建增]|创建)(?:一?[个条下])?"
    r"|\b(?:set(?: up)?|create|add|make|schedule|new|start|give)(?: me)?(?: an?| another)?\b|\ban?\b"
)
_MARKS = r"[\s,.;:!?。、~]"
_ABOUT_REMINDERS = (
    r"怎么|怎样|如何|为什么|为啥|什么|哪|是否|会不会|有没有|谢|不用|不要(?!忘)|不必|别(?!忘)|没有?$|已经|刚才|如果|要是"
    r"|\b(?:how|why|what|which|where|does|did|didn't|thanks?|never|stop|if|used to|no need)\b|\b(?:don't|not) $"
)
_RECALL = (
    r"(?:一下)?.*(?:是什么|是多少|是谁|在哪|怎么|多少)|\W*(?:again\W+)?(?:what|who|how|why|where|which|whether|of"
    r"|your|the(?!.* to )|when (?:is|was|are|do|does|did))\b"
)
_ANOTHER_REMINDS = (
    r"^我?(?:老[婆公板师]|[爸妈]+|同事|秘书|助理|系统|手机|日历)[会说]?$|[他她][会说]?$|\b(?:to|will|they)$"
)
_TELLS_OF_ONE = r"^[^把]*的(?:邮件|消息|通知|短信|那件事|事情?).{0,3}了$"
_SUBJECT_OPENING = (
    r"记得|别忘了|一下|内容是?|说(?=[,:])|[的:\"“]|要(?![求闻点])|该(?=[^项公])"
    r"|\b(?:to|that|about|of|for|please|again|saying|called)\b"
)
_SUBJECT_CLOSING = (
    r"[\"”]|谢谢你?|好吗|好不好|可以吗|行吗|[吗吧啊呀哦啦哟喔]|(?<![小哈])哈|[并也再]且?"
    r"|\b(?:please|pls|thx|thanks|thank you|and|with an?|ok)"
)


@dataclass(frozen=True)
class ParsedReminder:
    subject: str
    when: TimeSpec


def parse_reminders(text: str, today: date) -> list[ParsedReminder]:
    """Empty unless the whole text asks for reminders. A draft's time may still be missing."""
    drafts: list[ParsedReminder] = []
    for sentence in _sentences(text):
        draft = _draft(sentence, today)
        if draft is None:
            only = _draft(text, today)
            return [only] if only else []
        if drafts and draft.when.warnings and not draft.when.is_said:
            drafts[-1] = replace(drafts[-1], when=drafts[-1].when.plus(draft.when) or drafts[-1].when)
        elif drafts:
            carried = draft.when.has_time and not (draft.when.has_day or draft.when.delay)
            earlier = replace(
                drafts[-1].when, times=draft.when.times, part=draft.when.part, warnings=draft.when.warnings
            )
            drafts.append(
                ParsedReminder(
                    draft.subject or drafts[-1].subject, earlier if carried and earlier.has_day else draft.when
                )
            )
        else:
            drafts.append(draft)
    if len(drafts) == 2 and not drafts[0].subject and not drafts[1].when.is_said:
        return [ParsedReminder(drafts[1].subject, drafts[0].when)]
    return drafts


def _sentences(text: str) -> list[str]:
    """One for each time the text asks, cut at the last break before the asking."""
    folded, cuts, since = fold(text), [0], None
    for ask in pattern(_ASKS).finditer(folded):
        breaks: list[re.Match[str]] = (
            list(pattern(r"[,;。\n]|\. |\band\b").finditer(folded, since, ask.start())) if since else []
        )
        if breaks:
            cuts.append(breaks[-1].start())
        since = ask.end()
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _draft(text: str, today: date) -> ParsedReminder | None:
    folded = fold(text)
    ask = pattern(_ASKS).search(folded)
    if ask is None or pattern(_ABOUT_REMINDERS).search(folded[: ask.start()]):
        return None
    timer = bool(pattern("计时|闹|timer|alarm").search(ask[0]))
    phrases = time_phrases(folded[: ask.start()] + "|" * len(ask[0]) + folded[ask.end() :], today, alone=timer)
    when, used = _choose(phrases, folded, ask)
    if timer and when.lasting and not when.is_said:
        when = TimeSpec(delay=when.lasting)
    for phrase in used:
        text = blank(text, phrase.start, phrase.end)
    before = trim(text[: ask.start()], f"{_HESITATION}|{_POLITE}|{_MAKE}|的", f"{_POLITE}|{_MAKE}")
    after = trim(text[ask.end() :], _SUBJECT_OPENING, _SUBJECT_CLOSING)
    qualified = unparsed_words.qualifies_the_time(folded, used, when)
    # What stands before 提醒我 is then the rest of the time, and not someone else who does the reminding.
    if qualified and after and ask["plain"] and any(phrase.end == ask.start() for phrase in used):
        before = ""
    if not _is_request(folded, ask, when, fold(text[: ask.start()]), fold(before), fold(after)):
        return None
    if qualified or unparsed_words.stands_for_a_time(fold(text[ask.end() :]), fold(before), when):
        when = TimeSpec(unread=True)
    if (
        before
        and after
        and pattern("[,.;:!。]").search(folded, 0, min((p.start for p in used if p.start < ask.start()), default=0))
    ):
        before = ""  # A remark that came before the request began.
    waking = "起床" if "叫醒" in ask[0] else "wake up" if "wake" in ask[0] else ""
    return ParsedReminder("，".join(filter(None, (before, after))) or waking, when)


def _is_request(folded: str, ask: re.Match[str], when: TimeSpec, head: str, before: str, after: str) -> bool:
    polite = pattern(r"能|可以|好吗|行吗|\b(?:can|could|would|will) (?:you|u)\b").search(folded)
    if pattern(r"(?:[吗呢]|(?<![什怎])么|了没有?)[?。! ]*$").search(folded) and not polite:
        return False
    if pattern(_TELLS_OF_ONE).search(after):
        return False
    if before:
        # The event may come first (明天3点开会，提醒我), but 明天老板叫我加班 has someone else doing the asking.
        apart = pattern(
            rf"(?:[,.;:!。\n]|记得|请|别忘了|到时候?|[前后时]|时候|{unparsed_words.A_WHILE})"
            rf"(?:{_MARKS}|{_POLITE}|{_MAKE})*+$"
        ).search(head)
        if not (
            apart or (not after and when.is_said and ask["plain"] and not pattern(_ANOTHER_REMINDS).search(before))
        ):
            return False
    if ask["plain"]:
        return (when.is_said and (when.has_time or not folded.isascii())) or not pattern(_RECALL).match(
            folded, ask.end()
        )
    if ask["loose"]:
        return when.has_time and not (before and after) and "的是" not in after
    made = pattern(_MAKE).search(head) and not before
    if made:
        return when.is_said or not pattern(r"\?|吗|功能|方法|步骤|教程|失败|不了|^(?:in|on)\b").search(
            after + folded[-1]
        )
    return (
        (when.has_time or bool(when.warnings))
        and (not before or not after)
        and not pattern(r"^(?:没|不|is|was|didn)|响|\b(?:is|are|will)\b").search(after)
    )


def _choose(phrases: list[TimePhrase], folded: str, ask: re.Match[str]) -> tuple[TimeSpec, list[TimePhrase]]:
    """The phrases next to the asking set the time. Others only fill its gaps, and otherwise belong to the subject."""

    def distance(phrase: TimePhrase) -> int:
        between = folded[phrase.end : ask.start()] + folded[ask.end() : phrase.start]
        if pattern(rf"(?:{_MARKS}|{_POLITE}|{_MAKE}|\bfor\b)*+").fullmatch(between):
            return 0 if phrase.start < ask.start() else 1
        return 2 if phrase.start < ask.start() else 3 if _is_last(phrase, folded) else 4

    when, used = TimeSpec(), []
    for phrase in sorted(
        phrases, key=lambda phrase: (distance(phrase), not phrase.when.has_time and distance(phrase) > 2)
    ):
        if _belongs(phrase, distance(phrase), when, folded, ask) and (merged := when.plus(phrase.when)):
            when = merged
            used.append(phrase)
    return when, used


def _is_last(phrase: TimePhrase, folded: str) -> bool:
    return not trim(folded[phrase.end :], _SUBJECT_CLOSING, _SUBJECT_CLOSING) or folded[phrase.end] in ",;。"


def _belongs(phrase: TimePhrase, distance: int, so_far: TimeSpec, folded: str, ask: re.Match[str]) -> bool:
    said, preceding, following = phrase.when, folded[: phrase.start], folded[phrase.end :]
    if said.impossible and pattern(UNTIL).match(folded, phrase.start):
        return True
    if not said.is_said:
        return bool(
            said.warnings or said.zone or said.until or so_far.unit or distance < 2 or folded[phrase.start] in "连持"
        )
    if distance == 0:
        return True
    describes = following.startswith(("的", "'s"))
    if distance == 1:
        # 晚上8点提醒我明天开会 rings tonight.
        return not so_far.is_said or not (
            describes or so_far.delay or (so_far.has_time and not said.unit and not folded.isascii())
        )
    if distance == 2:
        # In 周五下班前5点提醒我 the day is the reminder's, while in 周五开会，5点提醒我订票 it is the meeting's.
        same_clause = not pattern("[,.;!。的]").search(folded, phrase.end, ask.start())
        return not so_far.has_time or (same_clause and said.has_day and not (so_far.has_day or so_far.delay))
    if describes or (
        pattern(r"\b(?:for|the|my|a|an|our|about|of|from|is|due|before|after|last) $").search(preceding)
        and not (said.unit and distance == 3)
    ):
        return not so_far.is_said and said.has_time
    opens_clause = pattern(r"(?:at|on|in|by|every|each|next|this|to(?:morrow|night|day))\b").match(folded, phrase.start)
    if distance == 4:
        return not so_far.has_time and bool(opens_clause or (said.has_time and not so_far.is_said))
    reports = pattern(r"\b(?:that|about)\b").search(folded, ask.end(), phrase.start)
    set_apart = preceding.rstrip().endswith(",") or said.unit
    return not so_far.has_time or bool(
        not so_far.delay and (set_apart or (opens_clause and not reports and not so_far.has_day))
    )
