"""A quoted answer, given because the model could not be used, says so."""

from dataclasses import replace

from yizhan.conversation.turn import Outcome, Step, Turn
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.model import ModelError
from yizhan.core.readers import Audience
from yizhan.store import steps, tool_calls
from yizhan.store.db import Db

WITHOUT_MODEL = Phrase(
    "(The model is unavailable, so I looked in the documents without it.)",
    "（模型暂时不可用，以上是直接查找文档的结果。）",
)
ALREADY_RAN = Phrase(
    "(Before that I had already run {tools}. Check the result before you ask again.)",
    "（在此之前已经执行了 {tools}，重试前请先确认结果。）",
)
OPERATOR_ONLY = Audience()


def without_model(db: Db, turn: Turn, quoted: Outcome, error: ModelError) -> Outcome:
    paragraphs = [quoted.text, WITHOUT_MODEL.say(turn.language)]
    if ran := tool_calls.writes_of(db, turn.asker.identity, turn.key):
        paragraphs.append(ALREADY_RAN.say(turn.language, tools=escape(", ".join(ran))))
    return replace(
        quoted,
        verdict=replace(quoted.verdict, reason=f"{quoted.verdict.reason}; no model could be used"),
        text="\n\n".join(paragraphs),
        steps=(*quoted.steps, Step("model", str(error), OPERATOR_ONLY)),
        effects=(*quoted.effects, lambda db: steps.clear(db, turn.key)),
    )
