"""A claim is one thing that a person says is so. Two claims may repeat each other, conflict, or be unrelated."""

from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import tagged
from yizhan.plugins.memory.tables.facts import Fact, key_of

LONGEST_STATEMENT = 300

NAME, HOME, JOB, EMPLOYER, BIRTHDAY, INCOME = "name", "lives in", "works as", "works at", "birthday", "earns"
LIKES, DISLIKES, ALLERGY = "likes", "dislikes", "is allergic to"
IS, IS_IN = "is", "is in"
PROFILE_RELATIONS = (NAME, HOME, JOB, EMPLOYER, BIRTHDAY, ALLERGY)
_ONE_AT_A_TIME = (NAME, HOME, JOB, EMPLOYER, BIRTHDAY, INCOME, IS_IN)

Kind = Literal["number", "place", "colour", "name", "sort", "other"]

NEGATION = phrases(
    "not | no longer | never | dont | doesnt | isnt | arent | cant | cannot | stopped | quit | 不 [再 | 是] | 没 [有]"
)
_IDLE = phrases(
    """my | the | 's | new | current | number | i | im | am | is | are | do | does | can | now | any more | anymore
    | again | actually | really | still | 我 | 的 | 新 | 了 | 是 | 现在 | 已经 | 其实 | 又 | 号 [码] | <negation>""",
    negation=NEGATION,
)
"""Words that two tellings of the same matter may differ by."""
_ONE_VALUE = phrases(
    """code | number | address | name | birthday | password | size | email | e-mail | plate | spot | colour | color
    | date | boss | manager | wife | husband | 码 | 号 | 地址 | 名字 | 生日 | 邮箱 | 车牌 | 车位 | 老板 | 经理 | 老婆
    | 老公"""
)
_SEVERAL = phrases(
    """friend | sister | brother | son | daughter | child | kid | cat | dog | pet | hobby | colleague | neighbour
    | 朋友 | 姐姐 | 妹妹 | 哥哥 | 弟弟 | 儿子 | 女儿 | 孩子 | 猫 | 狗 | 爱好 | 同事 | 邻居"""
)
_COLOUR = phrases(
    """[dark | light] (red | orange | yellow | green | blue | purple | pink | brown | black | white | grey | gray
    | silver)
    | [深 | 浅] (红 | 橙 | 黄 | 绿 | 蓝 | 紫 | 粉 | 棕 | 黑 | 白 | 灰 | 银) [色] [的]"""
)
_PLACED = phrases("(in | on | at | under | behind | inside | next to | with) (the | my | a | our)")


@frozen
class Claim:
    text: str
    subject: str = ""
    """Empty for the speaker."""
    relation: str = ""
    object: str = ""

    @classmethod
    def of(cls, fact: Fact) -> "Claim":
        return cls(fact.text, fact.subject, fact.relation, fact.object)

    @property
    def slot(self) -> str:
        """Two claims with the same slot either repeat or contradict each other."""
        subject, relation, value = key_of(self.subject), key_of(self.relation), key_of(self.object)
        if not relation:
            return key_of(self.text)
        if relation in (LIKES, DISLIKES):
            return f"{subject}|taste|{value}"
        return f"{subject}|{relation}" if self._has_one_value else f"{subject}|{relation}|{value}"

    @property
    def _has_one_value(self) -> bool:
        named = key_of(self.subject if self.relation == IS else self.relation)
        best = named.startswith(("favorite", "favourite", "最喜欢"))
        return self.relation in _ONE_AT_A_TIME or best or bool(_ONE_VALUE.closing(Text(named).whole))

    @property
    def belongs_in_profile(self) -> bool:
        return not self.subject and self.relation in PROFILE_RELATIONS

    @property
    def matter(self) -> tuple[str, ...]:
        """What it gives a value of. "My wifi password" and "the wifi password" are one matter."""
        relation = "" if self.relation in (IS, IS_IN) else self.relation
        return _gist(Text(f"{self.subject} {relation}").whole)

    @property
    def kind(self) -> Kind:
        """Of its value. A car can be both red and a Toyota, but not both red and blue."""
        value = Text(self.object).whole
        if self.relation == IS_IN or _PLACED.opening(value):
            return "place"
        if any(token.is_figure for token in value.tokens):
            return "number"
        if _COLOUR.whole(value):
            return "colour"
        if value.words.startswith(("a ", "an ")):
            return "sort"
        person = not self.object.isascii() and any(tag.startswith("nr") for _, tag in tagged(value.words))
        return "name" if person or self.object[:1].isupper() else "other"

    def is_named_by(self, words: str) -> bool:
        return bool(self.matter) and _gist(Text(words).whole) == self.matter

    def repeats(self, other: "Claim") -> bool:
        if not (self.relation and other.relation):
            return key_of(self.text) == key_of(other.text)
        return self.matter == other.matter and key_of(self.object) == key_of(other.object)

    def replaces(self, old: "Claim", *, corrects: bool = False) -> bool:
        """Whether both cannot be so. `corrects` if the speaker said that something has changed, or was wrong."""
        if self.repeats(old):
            return False
        if self.slot == old.slot or self.denies(old):
            return True
        if not (self.relation and old.relation):
            return self._renumbers(old)
        if self.matter != old.matter or not self.matter or self.relation in (LIKES, DISLIKES, ALLERGY):
            return False
        if self._has_one_value and old._has_one_value and (self.kind == "place") == (old.kind == "place"):
            return True
        several = _SEVERAL.closing(Text(" ".join(self.matter)).whole) and self.kind not in ("number", "colour")
        plain = self.kind != "other" or not self.object.isascii()
        return self.kind == old.kind and (corrects or (plain and not several))

    def denies(self, other: "Claim") -> bool:
        mine, theirs = Text(self.text).whole, Text(other.text).whole
        if bool(NEGATION.scan(mine)) == bool(NEGATION.scan(theirs)):
            return False
        return sorted(_gist(mine)) == sorted(_gist(theirs))

    def _renumbers(self, other: "Claim") -> bool:
        """As "gate code 4417" does "gate code 9921"."""
        mine, theirs = _gist(Text(self.text).whole), _gist(Text(other.text).whole)
        differ = [n for n, (one, other) in enumerate(zip(mine, theirs, strict=False)) if one != other]
        # A number near the start more often tells which thing is meant, as in "bus 42 goes to work".
        return (
            len(mine) == len(theirs)
            and len(differ) == 1
            and differ[0] >= min(2, len(mine) - 1) > 0
            and all(each[differ[0]][0].isdigit() for each in (mine, theirs))
        )


def _gist(span: Span) -> tuple[str, ...]:
    pieces = span.without(found.span for found in _IDLE.scan(span))
    words = (token.word for piece in pieces for token in piece.tokens if not token.is_mark)
    return tuple(word.removesuffix("ing").removesuffix("s").removesuffix("e") or word for word in words)
