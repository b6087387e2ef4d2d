"""Messages that call us by name, which is no part of what they ask, and those in a group that answer our question."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from yizhan.config.settings import CurrentSettings
from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.grammar.rules import phrases
from yizhan.grammar.times import WHEN
from yizhan.grammar.tokens import Span, Text, tokenize
from yizhan.grammar.words import PLEASE, SORRY, is_question
from yizhan.pipeline import requests
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import expectations, messages
from yizhan.pipeline.turn import ExpectedReply
from yizhan.plugin import Db, Outcome, Turn
from yizhan.plugins.groups.config import GroupChatSettings

OPEN_QUESTION = "groups:question"
ANSWER_WITHIN = 300
LOOK_BACK = 6
LONGEST_ANSWER = 80
EDGE = 80
"""Characters at either end of a message in which a name is looked for."""

_HAIL = phrases("@ | (hey | hi | hello | yo | 嘿 | 喂 | 嗨 | 你好 | 您好 | 哈喽) [,]")
_PAUSE = phrases(", | : | ! | ~ | 、")
_THANKS = phrases("thanks | thank you | 谢谢")
_TO_YOU = phrases(
    """你 | 您 | 请 | 帮 | 麻烦 | 提醒 | 记一下 | 记住 | 记账 | 查一下 | 告诉我 | 在吗
    | please | pls | (can | could | would | will | do | did | are) (you | u | i | we) | what | whats | when | where
    | who | why | how | remind | remember | tell | show | list | add | remove | cancel | log | find | help | undo"""
)


def without_name(said: str, names: Sequence[str]) -> str | None:
    """What is said to us, if one of the names is used to call us. Talk about us gives None."""
    edges = f"{said[:EDGE]} {said[-EDGE:]}".lower()
    if not (names := [name for name in names if name.lower() in edges]):
        return None
    head, tail = Text(said[:EDGE]), Text(said[-EDGE:])
    for name in filter(None, ([token.word for token in tokenize(each)] for each in names)):
        hail = _HAIL.opening(head.whole)
        start = hail.span.end if hail else 0
        if _words(Span(head, start, start + len(name))) == name:
            rest = head.whole.since(start + len(name))
            following = _PAUSE.after(rest)
            if not any(not token.is_mark for token in following.tokens):
                return hail.span.said.strip("@,， ") or said if hail else None
            # Chinese is typed with a space for a comma.
            spaced = following.tokens[0].is_han and not following.tokens[0].glued and rest.before.is_han
            if hail or following.start > rest.start or spaced or _TO_YOU.opening(WHEN.after(rest)):
                return said[following.tokens[0].start :]
        end = len(tail.tokens) - (tail[len(tail.tokens) - 1].word in ("?", "!", ".", "。"))
        start = end - len(name)
        if _words(Span(tail, start, end)) == name and _THANKS.whole(thanks := tail.whole.until(start)):
            return thanks.said
        if start > 1 and _words(Span(tail, start, end)) == name and tail[start - 1].word in (",", "@"):
            before = Span(tail, 0, start - 1)
            # "We tried Slack, Notion, Yizhan" only lists it.
            if tail[start - 1].word == "@" or _TO_YOU.opening(PLEASE.after(head.whole)) or _is_asked(head, before):
                cut = len(said) - len(tail.said)
                return said[: cut + tail[start - 1].start].rstrip() + tail.said[tail[end - 1].end :]
    return None


def _words(span: Span) -> list[str]:
    return [token.word for token in span.tokens]


def _is_asked(head: Text, before: Span) -> bool:
    return bool(_TO_YOU.opening(head.whole)) or is_question(before) or bool(_THANKS.whole(before))


@frozen
class Hearing:
    settings: CurrentSettings
    hooks: PipelineHooks

    def addressed(self, db: Db, event: Event, chat: str, sender: str, now: float) -> Event:
        if event.bot or event.own or event.backlog:
            return event
        if (said := without_name(event.text, self.settings().section(GroupChatSettings).names)) is not None:
            return replace(event, text=said, mentioned=event.mentioned or event.group is not None)
        if event.group is None:
            return event
        may_answer = event.kind == "message" and not (event.mentioned or event.quoted or "@" in event.text)
        return replace(event, mentioned=True) if may_answer and self._answers(db, event, chat, sender, now) else event

    def _answers(self, db: Db, event: Event, chat: str, sender: str, now: float) -> bool:
        if not 0 < len(event.text) <= LONGEST_ANSWER or not (expected := expectations.get(db, sender, chat, now)):
            return False
        recent = messages.latest(db, chat, LOOK_BACK)
        theirs = {message.key for message in recent if message.sender == sender}
        asked = [n for n, each in enumerate(recent) if each.role == "assistant" and each.reply_to in theirs]
        if not asked or recent[asked[-1]].at < now - ANSWER_WITHIN:
            return False
        (topic, data), since = expected, recent[asked[-1] + 1 :]
        if topic != requests.TOPIC:
            return topic == OPEN_QUESTION and not since
        # Once somebody else has asked something, "yes" or "3pm" may be for them.
        if any(each.sender != sender and is_question(Text(each.text[-EDGE:]).whole) for each in since):
            return False
        text = Text(event.text, datetime.fromtimestamp(now, self.settings().zone))
        if data.get("changed"):
            # A confirmation invites a correction, such as "no, 3:30", but only as the very next message.
            about = (each for each in self.hooks.clause_readers if each.records.name in data["about"])
            corrects = not since and (SORRY.opening(text.whole) or WHEN.whole(text.whole))
            return bool(corrects) and any(each.answer(text) is not None for each in about)
        return requests.is_answer(data, text, self.hooks.clause_readers)


async def await_answer(turn: Turn, outcome: Outcome) -> Outcome:
    """A model's reply that ends in a question is answered by the asker's next message, if nobody speaks first."""
    asks = turn.chat.is_group and outcome.model_calls and outcome.text.rstrip("*_ \n").endswith(("?", "？"))
    return (
        replace(outcome, expects=outcome.expects or ExpectedReply(OPEN_QUESTION, {}, ANSWER_WITHIN))
        if asks
        else outcome
    )
