"""Forgetting, as asked for in chat. When a request could mean several things, it lists them and asks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.core.wording import fold
from yizhan.db.store import Store
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import ExpectedReply
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered, escape
from yizhan.plugins.memory import forgetting, matching
from yizhan.plugins.memory.forget_reading import Forget
from yizhan.plugins.memory.forgetting import ForgetTargets
from yizhan.plugins.memory.matching import Match

EVERYTHING, CHOOSING, OFFERED = "memory:forget-all", "memory:forget-which", "memory:forget-more"
MOST_LISTED = 10
WIPED_UNASKED = 20
"""Forgetting more of a person's messages than this is confirmed first."""

_YES = r"yes|y|yeah|yep|confirm|确认|确定|是|是的|对"
_NO = r"no|n|none|neither|cancel|never ?mind|不|不要|都不是?|不是|取消|算了"
_ALL = r"(?:forget )?(?:all|both)(?: of them)?|全部|都忘掉|全部忘掉|都删掉?"
_SHOW = r"list|show|列出"
_NUMBERS = r"(?:forget |忘掉)?第?#?\d{1,6}[条个]?(?:(?:[ ,、和]|and)+第?#?\d{1,6}[条个]?)*"

FORGOTTEN = Phrase("Forgotten. Facts removed: {facts}. Your messages blanked: {messages}.")
MENTIONS = Phrase(
    'Other messages that mention it, which I kept: {n}. Say "list" to choose among them, or "all" to blank them too.'
)
NOTHING_TO_FORGET = Phrase("I remember nothing like that.")
CONFIRM = Phrase('That removes {facts} facts and blanks {messages} of your messages, for good. Say "yes" to go ahead.')
THIS_ONE = Phrase('Do you mean this? Say "yes" to forget it.')
WHICH = Phrase('Which should I forget? Send its number, several numbers, "all" or "none".')
MORE = Phrase("…and {n} more, which “all” includes.")
OUT_OF_RANGE = Phrase('Send numbers from 1 to {n}, "all" or "none".')
KEPT = Phrase("All right, I have kept it all.")

FORGET_AMBIGUOUS = answered("forget_ambiguous", Phrase("it is not certain what to forget"))
FORGET_REQUESTED = answered("forget_requested", Phrase("it asked to forget something"))
FORGET_UNCONFIRMED = answered("forget_unconfirmed", Phrase("forgetting that much needs a yes"))
FORGET_CANCELLED = answered("forget_cancelled", Phrase("forgetting was called off"))
NOT_A_LISTED_ITEM = answered("not_a_listed_item", Phrase("it named no listed item"))


@frozen
class Forgetter:
    store: Store
    hooks: PipelineHooks

    async def forget(self, turn: Turn, request: Forget, *, ask_first: bool = False) -> Outcome | None:
        who = turn.asker.identities
        if request.everything:
            found = await self.store.read(forgetting.all_targets, who, turn.now)
            return _said(turn, FORGET_UNCONFIRMED, _counted(CONFIRM, turn, found), ExpectedReply(EVERYTHING))
        matches = await self.store.read(matching.find, who, request.what, turn.now)
        unsure = not request.sure and not any(match.facts for match in matches.found)
        if unsure and (request.guess or not matches.found):
            return None
        if not matches.found:
            return _blanking(self.hooks, turn, _said(turn, FORGET_REQUESTED, NOTHING_TO_FORGET.say(turn.language)))
        is_plain = (request.of_memory or matches.in_full) and not request.guess
        if ask_first or unsure or not (matches.certain and is_plain):
            return _blanking(self.hooks, turn, _ask(turn, matches.found))
        found = await self.store.read(forgetting.targets_of, who, matches.found, turn.now)
        if found.theirs > WIPED_UNASKED:
            expects = _choice(CHOOSING, turn, matches.found)
            return _blanking(self.hooks, turn, _said(turn, FORGET_UNCONFIRMED, _counted(CONFIRM, turn, found), expects))
        return _blanking(self.hooks, turn, _forgotten(self.hooks, turn, found))

    async def take_answer(self, turn: Turn) -> Outcome | None:
        """None if no question of ours is open, or this does not answer it."""
        if turn.expected is None or turn.expected.topic not in (EVERYTHING, CHOOSING, OFFERED):
            return None
        topic, data, who = turn.expected.topic, turn.expected.data, turn.asker.identities
        answer = fold(turn.text).strip(" .!。！").lower()
        if re.fullmatch(_NO, answer):
            return _dropping_list(self.hooks, turn, _said(turn, FORGET_CANCELLED, KEPT.say(turn.language)))
        if topic == EVERYTHING:
            if not re.fullmatch(_YES, answer):
                return None
            return _forgotten(self.hooks, turn, await self.store.read(forgetting.all_targets, who, turn.now))
        offered = [Match("", *ids) for ids in data["matches"]]
        if topic == OFFERED and re.fullmatch(_SHOW, answer):
            return _ask(turn, await self.store.read(_with_texts, offered))
        shown = min(len(offered), MOST_LISTED)
        if re.fullmatch(_ALL, answer) or (topic == CHOOSING and shown == 1 and re.fullmatch(_YES, answer)):
            chosen = offered
        elif topic == CHOOSING and re.fullmatch(f"{_NUMBERS}|{_YES}", answer):
            numbers = {int(number) for number in re.findall(r"\d+", answer)}
            if not numbers or not all(1 <= number <= shown for number in numbers):
                return _said(turn, NOT_A_LISTED_ITEM, OUT_OF_RANGE.say(turn.language, n=shown), turn.expected)
            chosen = [offered[number - 1] for number in numbers]
        else:
            return None
        found = await self.store.read(_traces_after_asking, who, chosen, data["asked"], turn.now)
        return _dropping_list(self.hooks, turn, _forgotten(self.hooks, turn, found))


def _ask(turn: Turn, found: Sequence[Match]) -> Outcome:
    lines = "\n".join(f"{number}. {escape(match.text)}" for number, match in enumerate(found[:MOST_LISTED], 1))
    more = MORE.say(turn.language, n=len(found) - MOST_LISTED) if len(found) > MOST_LISTED else ""
    text = "\n\n".join(filter(None, [(THIS_ONE if len(found) == 1 else WHICH).say(turn.language), lines, more]))
    return _said(turn, FORGET_AMBIGUOUS, text, _choice(CHOOSING, turn, found))


def _forgotten(hooks: PipelineHooks, turn: Turn, found: ForgetTargets) -> Outcome:
    text, expects = _counted(FORGOTTEN, turn, found), None
    if found.mentions:
        text += "\n\n" + MENTIONS.say(turn.language, n=len(found.mentions))
        expects = _choice(OFFERED, turn, found.mentions)
    outcome = _said(turn, FORGET_REQUESTED, text, expects)
    return replace(outcome, effects=(lambda db: forgetting.wipe(db, hooks, found, turn.now),))


def _choice(topic: str, turn: Turn, found: Sequence[Match]) -> ExpectedReply:
    """Ids only, so that it holds none of the words."""
    ids = [[list(match.facts), list(match.messages)] for match in found]
    return ExpectedReply(topic, {"matches": ids, "asked": turn.messages[-1].id})


def _said(turn: Turn, verdict: Verdict, text: str, expects: ExpectedReply | None = None) -> Outcome:
    return Outcome(verdict, text, audiences=(turn.asker.audience,), expects=expects)


def _counted(phrase: Phrase, turn: Turn, found: ForgetTargets) -> str:
    return phrase.say(turn.language, facts=len(found.facts), messages=found.theirs)


def _blanking(hooks: PipelineHooks, turn: Turn, outcome: Outcome) -> Outcome:
    """The request itself has the words."""
    return replace(outcome, effects=(*outcome.effects, lambda db: forgetting.blank(db, hooks, turn.messages, turn.now)))


def _dropping_list(hooks: PipelineHooks, turn: Turn, outcome: Outcome) -> Outcome:
    """So has the list that we answered it with."""
    if turn.expected is None or turn.expected.topic != CHOOSING:
        return outcome
    asked = turn.expected.data["asked"]
    return replace(
        outcome, effects=(*outcome.effects, lambda db: forgetting.blank(db, hooks, _turn_of(db, asked), turn.now))
    )


def _turn_of(db: Db, message: int) -> list[messages.Message]:
    asked = messages.get(db, message)
    return messages.of_trace(db, asked.trace) if asked and asked.trace else []


def _traces_after_asking(db: Db, who: frozenset[str], chosen: Sequence[Match], asked: int, now: float) -> ForgetTargets:
    found, listing = forgetting.targets_of(db, who, chosen, now), {message.id for message in _turn_of(db, asked)}
    return replace(found, mentions=[each for each in found.mentions if not listing.issuperset(each.messages)])


def _with_texts(db: Db, offered: Sequence[Match]) -> list[Match]:
    stored = (messages.get(db, match.messages[0]) for match in offered)
    texts = (matching.shortened(message.text or message.quoted) if message else "" for message in stored)
    return [replace(match, text=text) for match, text in zip(offered, texts, strict=True)]
