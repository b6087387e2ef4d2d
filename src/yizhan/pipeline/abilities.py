"""What we tell people that we can do. It is made from the plugins that are running."""

from collections.abc import Awaitable, Callable, Sequence

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Text
from yizhan.grammar.words import PLEASE
from yizhan.pipeline.turn import Outcome, Responder, Turn, answered

LONGEST_QUESTION = 60

_CAN = Phrase("I can:")
_LINE = Phrase("- {does}: {examples}")
_WITH_MODEL = Phrase("answer other questions in conversation")
_COMMANDS = Phrase("/help lists the commands.")

ABILITIES_TOLD = answered("abilities_told", Phrase("it asked what we can do"))
_FOR_GUESTS = Phrase("Ask me a question, and I will look for the answer.")

_QUESTION = phrases(
    """{<please> | , | !} (help [me] | what [else] (can | do) (you
    | u) do [for me] | (what | how) can you help [me] [with]
    | what can i (ask | say | do) [you | here] | what are (you for | your (features | abilities | capabilities))
    | how (do i use (you | this) | does this work | do you work) | (show | tell) me what you can do
    | 帮助 | 使用说明 | 功能 [介绍 | 列表] | [你] [都 | 还] (能 | 会 | 可以) [帮我] (做 | 干) [些 | 点] (什么 | 啥 | 嘛)
    | 你 [都] 会 [些] (什么 | 啥) | [你] [都] 有 (什么 | 啥 | 哪些) 功能 | 怎么 (用 | 使用) 你 | 你怎么用)
    {please | 呢 | 呀 | 啊 | ? | ! | . | 。}""",
    please=PLEASE,
)


@frozen
class Ability:
    does: Phrase
    """Words that follow "I can"."""
    examples: Phrase
    """Each works as it is written, with no model."""
    offered: Callable[[Turn], Awaitable[bool]] | None = None
    """For one that needs more than its plugin, such as documents to answer from."""


def asks_what_we_do(text: str) -> bool:
    return len(text) <= LONGEST_QUESTION and bool(_QUESTION.whole(Text(text).whole))


def abilities_responder(abilities: Callable[[], Sequence[Ability]], has_model: Callable[[], bool]) -> Responder[bool]:
    async def respond(turn: Turn, _: bool) -> Outcome:
        language = turn.language
        if turn.asker.guest:
            return Outcome(ABILITIES_TOLD, f"{_FOR_GUESTS.say(language)} {_COMMANDS.say(language)}")
        lines = [
            _LINE.say(language, does=each.does.say(language), examples=each.examples.say(language))
            for each in abilities()
            if each.offered is None or await each.offered(turn)
        ]
        lines += [f"- {_WITH_MODEL.say(language)}"] * has_model()
        listed = [_CAN.say(language), "\n".join(lines)] if lines else []
        return Outcome(ABILITIES_TOLD, "\n\n".join([*listed, _COMMANDS.say(language)]))

    return Responder(
        lambda turn: turn.addressed_to_us and asks_what_we_do(turn.text), respond, splits_bursts=False, for_guests=True
    )
