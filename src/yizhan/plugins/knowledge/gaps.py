"""What people ask that the documents do not cover."""

import asyncio
import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence

from yizhan.core.frozen import frozen
from yizhan.core.readers import ANYONE
from yizhan.db.store import Store
from yizhan.pipeline.intents import Intents, is_phrased_as_question
from yizhan.pipeline.tables.messages import Message
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.message_kinds import dispute_in, is_personal, is_small_talk, question_key
from yizhan.plugins.knowledge.question import LIGHT_WORD, parse_question
from yizhan.plugins.knowledge.tables import gaps
from yizhan.plugins.knowledge.tables.gaps import UnansweredQuestion
from yizhan.search.terms import strip_greetings

LONGEST_KEPT = 2000
MOST_READ = 5000
SAME_TOPIC = 0.6


@frozen
class Wording:
    question: str
    messages: list[int]


@frozen
class Gap:
    question: str
    """As it was last asked."""
    people: int
    times: int
    last_asked: float
    wordings: list[Wording]


def is_real_question(text: str, intents: Intents) -> bool:
    """Not a pleasantry, and not a stray word. It may load a dictionary, so keep it off the event loop."""
    if (
        intents.social(text)
        or is_small_talk(text)
        or dispute_in(text) is not None
        or len(set(question_key(text).split())) < 2
    ):
        return False
    question = parse_question(text)
    return question.has_subject and (len(question.keys) > 1 or is_phrased_as_question(text))


def unanswered_question(message: Message, text: str) -> UnansweredQuestion:
    """Two people who ask about themselves in the same words have not asked the same thing."""
    question = text[:LONGEST_KEPT]
    words = f"{message.sender * is_personal(question)}\n{question_key(strip_greetings(question))}"
    digest = hashlib.sha256(words.encode(errors="replace")).hexdigest()[:32]
    return UnansweredQuestion(message.id, message.chat, message.sender, question, digest, message.at)


async def rank_gaps(
    store: Store, answers: KnowledgeAnswers, *, since: float, limit: int, most_read: int = MOST_READ
) -> list[Gap]:
    """Most people first. It quotes private chats, so it is for the operator and owners.

    A topic drops out once everyone can be answered from something that was added after it was last asked.
    """
    ranked: list[Gap] = []
    for gap in await asyncio.to_thread(_by_topic, await store.read(gaps.since, since, most_read)):
        if len(ranked) == limit:
            break
        quoted = await answers.quote(gap.question, ANYONE, "en")
        if quoted.verdict.kind != "answered" or all(source.at < gap.last_asked for source in quoted.sources):
            ranked.append(gap)
    return ranked


def _by_topic(newest_first: Sequence[UnansweredQuestion]) -> list[Gap]:
    topics: list[frozenset[str]] = []
    askings: defaultdict[int, list[UnansweredQuestion]] = defaultdict(list)
    with_word: defaultdict[str, list[int]] = defaultdict(list)
    for asking in newest_first:
        keys = parse_question(asking.question).keys
        words = frozenset(key.text for key in keys if key.importance > LIGHT_WORD) or frozenset({asking.wording})
        # The same topic lacks at most `spare` of these words, so it has one of the rarest `spare + 1`.
        spare = len(words) - math.ceil(SAME_TOPIC * len(words))
        near = set[int]().union(*sorted((with_word[word] for word in words), key=len)[: spare + 1])
        same = (n for n in near if len(topics[n] & words) >= SAME_TOPIC * len(topics[n] | words))
        if (number := min(same, default=len(topics))) == len(topics):
            topics.append(words)
            for word in words:
                with_word[word].append(number)
        askings[number].append(asking)
    found = map(_gap, askings.values())
    return sorted(found, key=lambda gap: (gap.people, gap.times, gap.last_asked), reverse=True)


def _gap(newest_first: Sequence[UnansweredQuestion]) -> Gap:
    wordings: dict[str, Wording] = {}
    for asking in newest_first:
        wordings.setdefault(asking.wording, Wording(asking.question, [])).messages.append(asking.message)
    newest, people = newest_first[0], len({asking.asker for asking in newest_first})
    return Gap(newest.question, people, len(newest_first), newest.at, list(wordings.values()))
