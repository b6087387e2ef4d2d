"""Lists in a conversation."""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.profile import PersonalPrompt, Specialist
from yizhan.pipeline.abilities import Ability
from yizhan.pipeline.edits import Plan
from yizhan.pipeline.requests import ClauseReader, Situation
from yizhan.plugin import Context, Db, Hooks, Phrase, Turn, ordered
from yizhan.plugins.lists import reading
from yizhan.plugins.lists.requests import ListName, Request
from yizhan.plugins.lists.service import ITEMS, ListService, open_to_dos
from yizhan.plugins.lists.tools import list_tools

_CUE = (
    r"清单|待办|购物|采购|买|[删去划勾]掉|删|移除|[做办]完|完成|搞定|不要了"
    r"|\b(?:lists?|to-? ?dos?|off|remove|delete|buy|bought|got|picked|did|finished|done|tasks|shopping)\b"
)
ABILITY = Ability(
    Phrase("keep lists"),
    Phrase("“add milk to the shopping list”, “show my to-do list”"),
)


def _plan(db: Db, turn: Turn, requests: Sequence[Request], situation: Situation) -> Plan | None:
    if isinstance(answer := situation.answer, ListName):
        named = (replace(each, where=replace(each.where, name=each.where.name or answer.name)) for each in requests)
        requests = list(named)
    return ListService(db, turn, turn.key, situation.about).plan(requests)


READER = ClauseReader(ITEMS, _CUE, reading.read, _plan, reading.read_answer)


def setup(context: Context) -> Hooks:
    return Hooks(
        clause_readers=[ordered(45, READER)],
        abilities=[ABILITY],
        agenda=[open_to_dos],
        personal_prompts=[PersonalPrompt("Their to-do and shopping lists have tools too.")],
        tools=list_tools(context.store),
        specialists=[Specialist("schedule", ("show_list", "change_list"))],
    )
