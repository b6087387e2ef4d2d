"""Whether a remark is about one of the topics, by its meaning."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from yizhan.core.language import language_of
from yizhan.plugin import Phrase
from yizhan.search.index import Index

KEPT = 256
STANDS_OUT = 2.5
"""Standard deviations above the everyday subjects."""

_SUBJECTS = Phrase(
    "work, meetings, food, weather, travel, traffic, shopping, money, family, health, sport, films, music, games,"
    " computers, school, housing, news, greetings, thanks, jokes, plans, sleep, clothes",
    "工作, 开会, 吃饭, 天气, 旅行, 交通, 购物, 钱, 家人, 健康, 运动, 电影, 音乐, 游戏,"
    " 电脑, 上学, 住房, 新闻, 问候, 感谢, 玩笑, 计划, 睡觉, 衣服",
)


@dataclass(frozen=True)
class TopicMatcher:
    index: Index
    _known: dict[tuple[str, tuple[str, ...]], bool] = field(default_factory=dict)

    def known(self, text: str, topics: Sequence[str]) -> bool | None:
        """None until `look` has compared them."""
        return self._known.get((text, tuple(topics))) if topics and self.index.embedder.source else False

    async def look(self, text: str, topics: Sequence[str]) -> None:
        near = False
        for language in {language_of(topic, "en") for topic in topics}:
            alike = [topic for topic in topics if language_of(topic, "en") == language]
            cosines = await self.index.similarities(text, [*alike, *_SUBJECTS.say(language).split(", ")])
            near |= bool(cosines and stands_out(max(cosines[: len(alike)]), cosines[len(alike) :]))
        self._known[text, tuple(topics)] = near
        if len(self._known) > KEPT:
            del self._known[next(iter(self._known))]


def stands_out(topic: float, subjects: Sequence[float]) -> bool:
    """Models differ in which cosine means "related", so a topic is held against other subjects in its language."""
    # The nearest of them may be the topic under another name.
    others = sorted(subjects)[:-1]
    return topic > others[-1] and topic - statistics.fmean(others) > STANDS_OUT * statistics.pstdev(others)
