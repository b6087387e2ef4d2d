"""Finds old messages. The index says which match; who spoke, when, and what was said next decide the order."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from yizhan.core.frozen import frozen
from yizhan.core.readers import Readers
from yizhan.db.store import Store
from yizhan.grammar.past import PastPeriod, period_in
from yizhan.plugin import Db
from yizhan.plugins.memory.requests import mentions_self
from yizhan.plugins.memory.tables import history
from yizhan.plugins.memory.tables.history import HISTORY, HistoryLine
from yizhan.search.index import Index, Query, Searcher
from yizhan.search.terms import normalise

CANDIDATES_PER_HIT = 10
MOST_CANDIDATES = 1000
SITTING_SECONDS = 1800
"""Messages further apart than this say nothing about each other."""
TOLD_WITHIN = 5 * 86400
"""People tell of a day for some days afterwards."""

NEIGHBOURS = {-2: 0.2, -1: 0.2, 1: 0.2, 2: 0.2}
"""How much of the match of the line at each offset is credited."""
ANSWER = 0.3
"""Further credit from the line before, when that is a question."""
SITTING = 0.3
"""Credit from the best match of the same sitting."""
NAMED_SPEAKER = 2.0
FIRST_PERSON = 1.2
"""What is asked about later is mostly what people said of themselves."""
IN_PERIOD = 3.0
SOON_AFTER_PERIOD = 1.5
PERIOD_ALONE = 0.1
"""The match of a line that has only its date in its favour."""


@frozen
class HistoryHit:
    line: HistoryLine
    score: float
    match: float
    """From 0 to 1: how well the line, or the question that it answers, fits the words or their meaning."""


@frozen
class HistoryQuery:
    topic: str
    """The question, less the names and dates that are matched in other ways."""
    speakers: frozenset[str]
    period: PastPeriod | None


async def search_history(
    index: Index,
    store: Store,
    text: str,
    chats: Sequence[str],
    readers: Readers,
    k: int,
    now: datetime,
    least_match: float = 0,
) -> list[HistoryHit]:
    """The best `k` single messages of these chats, best first. A date alone needs no words to match."""
    asked = await store.read(_read_question, text, chats, now)
    if asked.period and asked.period.words == asked.topic.strip(" ?"):
        least_match = 0
    query = Query(asked.topic, (HISTORY,), readers, min(MOST_CANDIDATES, max(k, 3) * CANDIDATES_PER_HIT), tuple(chats))

    def find(searcher: Searcher) -> list[HistoryHit]:
        matches = searcher.scores(query)
        if asked.period:
            matches |= searcher.scores(replace(query, since=asked.period.since, until=asked.period.until + TOLD_WITHIN))
        elif all(match < least_match for match in matches.values()):
            return []
        return store.read_blocking(_ranked, asked, matches, query, least_match)[:k]

    return await index.searching(query.text, query.collections, find) or []


def _read_question(db: Db, text: str, chats: Sequence[str], now: datetime) -> HistoryQuery:
    topic = whole = normalise(text)
    period = period_in(topic, now)
    if period:
        topic = topic.replace(period.words, " ")
    named = set()
    for chat in chats:
        for sender, name in history.speakers_in(db, chat).items():
            for called in _ways_to_call(normalise(name)):
                pattern = rf"(?<![a-z0-9]){re.escape(called)}(?:'s)?(?![a-z0-9])"
                if called in whole and re.search(pattern, whole):
                    named.add(sender)
                    topic = re.sub(pattern, " ", topic)
    return HistoryQuery(topic if re.search(r"\w", topic) else whole, frozenset(named), period)


def _ways_to_call(name: str) -> list[str]:
    return [called for called in dict.fromkeys([name, name.partition(" ")[0]]) if len(called) > 1]


def _ranked(db: Db, asked: HistoryQuery, matches: Mapping[int, float], query: Query, least: float) -> list[HistoryHit]:
    """Reading lines is most of the cost, so a weaker match than `least` is read only as the neighbour of a better."""
    good = history.of_entries(db, [entry for entry, match in matches.items() if match >= least])
    lines = {(line.entry.parent, line.place): line for line in good}
    matches = dict(matches)
    for chat in query.parents or ():
        around = {place + offset for parent, place in lines if parent == chat for offset in NEIGHBOURS}
        more = history.at_places(db, chat, [place for place in around if (chat, place) not in lines])
        if asked.period:
            dated = history.during(db, chat, asked.period.since, asked.period.until, query.k)
            matches |= {line.entry.id: max(PERIOD_ALONE, matches.get(line.entry.id, 0)) for line in dated}
            more += dated
        lines |= {(chat, line.place): line for line in more}
    best = sorted((line.entry.at, matches[line.entry.id]) for line in lines.values() if line.entry.id in matches)
    found = []
    for line in lines.values():
        score, match = _with_neighbours(line, lines, matches)
        if match >= least and query.admits(line.entry):
            found.append(
                HistoryHit(line, (score + SITTING * _best_near(line, best) ** 2) * _favour(line, asked), match)
            )
    return sorted((one for one in found if one.score > 0), key=lambda one: (-one.score, -one.line.entry.at))


def _with_neighbours(
    line: HistoryLine, lines: Mapping[tuple[str, int], HistoryLine], matches: Mapping[int, float]
) -> tuple[float, float]:
    """Its score and its match. Matches are squared, so that several weak neighbours do not outweigh a good line."""
    entry = line.entry
    match = matches.get(entry.id, 0.0)
    score = match**2
    for offset, share in NEIGHBOURS.items():
        near = lines.get((entry.parent, line.place + offset))
        if near and abs(near.entry.at - entry.at) <= SITTING_SECONDS:
            theirs = matches.get(near.entry.id, 0.0)
            answers = offset == -1 and near.sender != line.sender and bool(re.search("[?？]", near.entry.text))
            score += (share + ANSWER * answers) * theirs**2
            match = max(match, theirs * answers)
    return score, match


def _best_near(line: HistoryLine, matches_by_time: Sequence[tuple[float, float]]) -> float:
    first = bisect_left(matches_by_time, (line.entry.at - SITTING_SECONDS, 0))
    end = bisect_right(matches_by_time, (line.entry.at + SITTING_SECONDS, 1))
    return max((match for _, match in matches_by_time[first:end]), default=0)


def _favour(line: HistoryLine, asked: HistoryQuery) -> float:
    favour = (NAMED_SPEAKER if line.sender in asked.speakers else 1) * (
        FIRST_PERSON if mentions_self(line.entry.text) else 1
    )
    if asked.period and asked.period.since <= line.entry.at < asked.period.until + TOLD_WITHIN:
        favour *= IN_PERIOD if line.entry.at < asked.period.until else SOON_AFTER_PERIOD
    return favour
