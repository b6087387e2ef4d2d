"""Reads a request to forget: a verb of forgetting or deleting, and the words for what is to go."""

from functools import partial

from yizhan.core.frozen import frozen
from yizhan.core.wording import pattern
from yizhan.grammar.clauses import split, together
from yizhan.grammar.rules import Match, Rules, phrases
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import PLEASE, is_question, without_thanks
from yizhan.plugins.memory.requests import relations_asked

LONGEST_REQUEST = 300

_CUE = r"(?i)forget|delete|remove|erase|to remember|[忘删刪]|清除|[别別要用]再?[记記]"
_EVERYTHING = phrases(
    """everything [you know] | me | all [of it] | all (my | your) (memory | memories)
    | [关于] [我] [的] (一切 | 所有 | 全部) [的] [事 [情] | 记忆 | 信息] | 我"""
)
_MEMORY_OF = phrases(
    """(what | everything) (i (said | told you) | you know) about | [你] 关于
    | (the | your | my | any) (memory | memories) (about | of | that) | 的记忆"""
)
_ABOUT = phrases("[all | everything] about | that | the fact that")
_VAGUE = phrases("thing | stuff | info | information | [的] (这 | 那) [一] (条 | 个 | 件事) | 的事 [情] | [的] 信息")
_NEVER_MIND = Rules[bool](
    ("it | that | this | them | one | then | (it | this | them) then | what i [just] said | 它 | (这 | 那) [个]", True),
    ("(the | my) (last | previous) <words> | i (asked | said) [<words>] | [how] to <words> | 这事", True),
    ("password | pin | 密码", True),
)
"""These drop a subject, or report what the speaker forgot."""
_POLITELY = phrases("you | u | 能 | 可以")


@frozen
class Forget:
    what: str
    sure: bool
    """It can hardly mean anything else, so it is ours even if nothing matches."""
    of_memory: bool = True
    """It says that a memory is to go. "Forget about Oslo" may only change the subject."""
    guess: bool = False
    """Only a fact that matches makes it ours, and then we ask: 忘记 is also "forgot", and much can be deleted."""

    @property
    def everything(self) -> bool:
        return bool(_EVERYTHING.whole(Text(self.what[:LONGEST_REQUEST].rstrip(" ?？.。!！")).whole))


def _request(m: Match, *, sure: bool = False, guess: bool = False) -> Forget | None:
    what: Span = m.words
    named = _MEMORY_OF.before(_MEMORY_OF.after(what))
    about = None if guess else _ABOUT.opening(named)
    of_memory, named = len(named) < len(what), named.since(about.span.end) if about else named
    what = _VAGUE.before(named)
    if not what or _NEVER_MIND.parse(what):
        return None
    everything = _EVERYTHING.whole(what) and (not guess or pattern("memor|记忆").search(what.words))
    sure = sure or of_memory or bool(about or everything)
    # "Forget email password" is how many people report a forgotten one.
    reports = len(what) == 2 and what.tokens[1].word in ("password", "pin") and what.tokens[0].word != "my"
    return Forget(what.said.lower(), sure, of_memory, not sure and (guess or reports or len(what) < len(named)))


def _forgot(m: Match) -> Forget | None:
    """Only 请 or 吧 makes 忘记 an order, and a closing 了 makes it a report."""
    if m.words.tokens[-1].word == "了":
        return None
    ordered = m.span.after.word == "吧" or "请" in m.span.text.said[: m.span.tokens[0].start]
    return _request(m, sure=ordered, guess=not ordered)


_DELETE = "(删除 | 删掉 | 删 | 清除)"
_REQUESTS = Rules[Forget](
    ("[you can] forget <words>", _request),
    (
        "[你] [要] (忘掉 | (不要 | 别) [再] 记 (住 | 着)) <words> [吗] | 把 <words> [给] 忘掉 [吗]",
        partial(_request, sure=True),
    ),
    ("[你] (忘记 | 忘了) <words> | 把 <words> [给] (忘记 | 忘了)", _forgot),
    (
        f"""[you can] (delete | remove | erase) <words> | {_DELETE} [了] <words>
        | (no need | (i | you) dont need [you]) to remember <words> [anymore | any more]
        | [把] <words> [给 | 就] ({_DELETE} | 忘掉 | (不用 | 不要 | 别) [再] 记) [了] | <words> 忘了""",
        partial(_request, guess=True),
    ),
)


def to_forget(said: str) -> Forget | None:
    if len(said) > LONGEST_REQUEST or not pattern(_CUE).search(said) or not (clauses := split(Text(said))):
        return None
    whole = together(clauses)
    span = PLEASE.after(without_thanks(whole))
    request = _REQUESTS.parse(span)
    if request is None or (request.everything and not request.sure):
        return None
    asks = is_question(span) and not _POLITELY.scan(whole.until(span.start))
    return None if asks and not relations_asked(request.what) else request
