"""Ends exchanges with another bot, whether or not the platform says that it is one."""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.frozen import frozen
from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase
from yizhan.plugins.groups.message_features import MessageFeatures, similarity

BOT_LOOP = Verdict(
    "ignored",
    "bot_loop",
    Phrase("the sender is a bot, and has had five answers in a row"),
)
LIKELY_LOOP = Verdict(
    "ignored",
    "likely_bot_loop",
    Phrase("the sender keeps answering us like a bot; a new question that quotes nothing will be answered"),
)

MOST_EXCHANGES = 5
SIGNS_NEEDED = 4
MOST_QUOTES = 25
"""Ends the loop with a bot that shows no other sign."""
PAUSE = 600.0
BOTS_PAUSE = 3600.0
QUICKEST_REPLY = 1.5
FASTEST_TYPING = 20
"""Bytes a second, which counts a Chinese character as three letters."""
STEADY = 0.1
LEAST_JITTER = 1.2
"""Some platforms give times in whole seconds."""


@frozen
class BotLoopState:
    """How our talk with one sender in one chat has gone."""

    answers: int = 0
    """Ever."""
    run: int = 0
    """Answers since the last pause."""
    signs: int = 0
    """Messages in a row that looked mechanical."""
    quotes: int = 0
    stopped: bool = False
    wrote_at: float = 0.0
    answered_at: float = 0.0
    interval: float = 0.0
    """Between their last two messages."""
    delay: float = 0.0
    """From our answer to their last message."""
    gist: Sequence[int] = ()


def looping(partner: BotLoopState, remark: MessageFeatures) -> Verdict | None:
    partner = _current(partner, remark)
    if remark.from_bot:
        return BOT_LOOP if partner.run >= MOST_EXCHANGES else None
    if partner.stopped:
        return None if _fresh_question(partner, remark) else LIKELY_LOOP
    mechanical = partner.signs + 1 >= SIGNS_NEEDED and _mechanical(partner, remark)
    endless = remark.quotes and partner.quotes >= MOST_QUOTES
    return LIKELY_LOOP if endless or (mechanical and partner.run >= MOST_EXCHANGES) else None


def after_answer(partner: BotLoopState, remark: MessageFeatures, now: float, *, errand: bool) -> BotLoopState:
    """An `errand` got something done, as each of a row of ledger entries does, and so is no sign of a bot."""
    partner = _current(partner, remark)
    if partner.stopped:
        partner = BotLoopState(partner.answers)
    return BotLoopState(
        answers=partner.answers + 1,
        run=partner.run + 1,
        signs=partner.signs + 1 if partner.run and not errand and _mechanical(partner, remark) else 0,
        quotes=partner.quotes + 1 if remark.quotes else 0,
        wrote_at=remark.at,
        answered_at=now,
        interval=remark.at - partner.wrote_at,
        delay=remark.at - partner.answered_at,
        gist=sorted(remark.gist),
    )


def after_stop(partner: BotLoopState, remark: MessageFeatures) -> BotLoopState:
    return replace(partner, stopped=True, wrote_at=remark.at)


def _current(partner: BotLoopState, remark: MessageFeatures) -> BotLoopState:
    paused = abs(remark.at - partner.wrote_at) > (BOTS_PAUSE if remark.from_bot else PAUSE)
    return BotLoopState(partner.answers) if paused else partner


def _fresh_question(partner: BotLoopState, remark: MessageFeatures) -> bool:
    return remark.asks and not remark.quotes and similarity(remark.gist, partner.gist) < 1


def _mechanical(partner: BotLoopState, remark: MessageFeatures) -> bool:
    if similarity(remark.gist, partner.gist) == 1:
        return True
    delay, interval = remark.at - partner.answered_at, remark.at - partner.wrote_at
    too_quick = delay < max(QUICKEST_REPLY, len(remark.text.encode(errors="replace")) / FASTEST_TYPING)
    steady = _same(delay, partner.delay) or _same(interval, partner.interval)
    return (too_quick or steady) and not _fresh_question(partner, remark)


def _same(seconds: float, before: float) -> bool:
    return abs(seconds - before) <= max(LEAST_JITTER, STEADY * seconds)
