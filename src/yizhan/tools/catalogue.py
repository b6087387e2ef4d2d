"""Which tools a prompt lists, and how the model finds the rest."""

import json
from collections.abc import Iterable, Sequence
from typing import Protocol

from yizhan.config.settings import CurrentSettings
from yizhan.config.tools import ToolSettings
from yizhan.core.json import Json
from yizhan.core.model import ToolCall
from yizhan.core.profile import PersonalPrompt, Profile, is_personal_chat
from yizhan.core.readers import EVERYONE, OPERATOR, Audience
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.turn import Turn
from yizhan.search.index import Index, Query
from yizhan.search.tables import entries
from yizhan.tools.access import matches, may_use
from yizhan.tools.output import READ_MORE, read_more_tool
from yizhan.tools.tool import Call, Effect, Result, Tool, ToolError, ToolSource, Who, tool

LISTED_BYTES = 4600
"""For the listed tools' definitions, so that a whole first prompt stays under 7,000 bytes."""
FOUND = 5
COLLECTION = "tools"
USE_TOOL = "use_tool"


class ToolHooks(Protocol):
    tools: Sequence[Tool]
    tool_sources: Sequence[ToolSource]
    personal_prompts: Sequence[PersonalPrompt]


class _Known:
    """What every prompt asks about the same tools."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = tools
        self.listed_first = sorted(tools, key=lambda each: not each.listed)
        self._named: dict[tuple[str, ...], list[Tool]] = {}

    def named(self, patterns: Iterable[str]) -> list[Tool]:
        if (key := tuple(patterns)) not in self._named:
            self._named[key] = [each for each in self.tools if matches(each.name, key)]
        return self._named[key]


class Catalogue:
    def __init__(self, hooks: ToolHooks, settings: CurrentSettings, store: Store, index: Index) -> None:
        self._hooks, self._settings, self._store, self._index = hooks, settings, store, index
        self._indexed: dict[str, str] = {}
        self._known = _Known(())
        self._own = {each.name: each for each in (self._find_tools(), _use_tool(), read_more_tool(store))}

    def offered(self, turn: Turn, profile: Profile) -> list[Tool]:
        """The same on every turn of a chat. In a group it is therefore the same for every speaker."""
        rules, chosen = self._settings().tools, profile.tools
        if chosen is None and turn.asker.guest:
            chosen = frozenset(turn.asker.guest.tools) - {it.name for it in self._hooks.tools if not it.available()}
        if chosen is not None and not chosen:
            return []
        listed, room, known = [], LISTED_BYTES, self._tools
        personal = {each.name for part in self.personal_parts(turn, profile) for each in known.named(part.tools)}
        for each in known.listed_first if chosen is None else known.tools:
            if each.listed or chosen is not None or each.name in personal:
                shown = each.who is Who.ANYONE if turn.chat.is_group else may_use(turn.asker, each, rules)
                if shown and _admits(profile, each, rules) and each.size <= room:
                    listed.append(each)
                    room -= each.size
        if chosen is not None and chosen <= {each.name for each in listed}:
            return [*listed, self._own[READ_MORE]]
        return [*listed, self._own["find_tools"], self._own[USE_TOOL]]

    def personal_parts(self, turn: Turn, profile: Profile) -> list[PersonalPrompt]:
        if not (turn.messages and is_personal_chat(turn.chat.is_group, profile)):
            return []
        known, rules = self._tools, self._settings().tools

        def is_usable(part: PersonalPrompt) -> bool:
            for each in known.named(part.tools):
                if _admits(profile, each, rules) and may_use(turn.asker, each, rules):
                    return True
            return not part.tools

        return list(filter(is_usable, self._hooks.personal_prompts))

    async def find(self, turn: Turn, profile: Profile, name: str) -> Tool | None:
        """Whether or not it is listed, or the asker may use it."""
        if name in self._own:
            return self._own[name]
        found = next((each for each in self._hooks.tools if each.name == name), None)
        for source in self._hooks.tool_sources:
            found = found or next((each for each in await source(turn) if each.name == name), None)
        return found if found and _admits(profile, found, self._settings().tools) else None

    async def usable(self, turn: Turn, profile: Profile, *, with_sources: bool = True) -> list[Tool]:
        """All that the asker may call. Of two with one name, the first counts."""
        sources = self._hooks.tool_sources if with_sources else []
        every: dict[str, Tool] = {}
        for each in [*self._hooks.tools, *[each for source in sources for each in await source(turn)]]:
            every.setdefault(each.name, each)
        rules = self._settings().tools
        return [each for each in every.values() if _admits(profile, each, rules) and may_use(turn.asker, each, rules)]

    @property
    def _tools(self) -> _Known:
        if self._known.tools is not self._hooks.tools:
            self._known = _Known(self._hooks.tools)
        return self._known

    def _find_tools(self) -> Tool:
        @tool(effect=Effect.READS, seconds=60)
        async def find_tools(call: Call, query: str) -> Result:
            """Find more tools by English keywords: web, weather, files, shell, subtasks, office work, admin and
            others. Look here before saying that you cannot do something."""
            found = await self._search(query, await self.usable(call.turn, call.profile))
            if not found:
                return Result("No tool that this person may use matches. Try other words.", audience=EVERYONE)
            lines = [json.dumps(each.definition["function"], ensure_ascii=False) for each in found]
            # A tool that is meant for particular people may be someone's own, and its description with it.
            public = all(isinstance(each.who, Who) for each in found)
            return Result("\n".join([f"Call these through {USE_TOOL}:", *lines]), audience=EVERYONE if public else None)

        return find_tools

    async def _search(self, query: str, usable: list[Tool]) -> list[Tool]:
        by_name = {each.name: each for each in usable}
        if not by_name:
            return []
        texts = {
            each.name: f"{each.name.replace('_', ' ')}: {each.description} {each.keywords}".strip() for each in usable
        }
        if changed := {name: text for name, text in texts.items() if self._indexed.get(name) != text}:
            await self._store.write(_bring_up_to_date, changed)
            self._indexed |= changed
        hits = await self._index.search(Query(query.replace("_", " "), (COLLECTION,), OPERATOR, FOUND, (*by_name,)))
        names = [*(word for word in query.split() if "_" in word and word in by_name), *(h.entry.parent for h in hits)]
        return [by_name[name] for name in dict.fromkeys(names)][:FOUND]


def _admits(profile: Profile, each: Tool, rules: ToolSettings) -> bool:
    in_profile = profile.tools is None or matches(each.name, profile.tools)
    return in_profile and each.available() and not (rules.disabled and matches(each.name, rules.disabled))


def unwrapped(wanted: ToolCall) -> ToolCall:
    """The call inside a well-formed `use_tool`, else the call itself."""
    if wanted.name != USE_TOOL:
        return wanted
    try:
        outer = json.loads(wanted.arguments)
        name, arguments = str(outer["name"]), outer.get("arguments") or {}
    except (ValueError, TypeError, KeyError):
        return wanted
    # Some models write the inner object as a string.
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(wanted.id, name, text)


def _use_tool() -> Tool:
    async def misused(call: Call, arguments: Json) -> str:
        raise ToolError(f"{USE_TOOL} cannot call itself.", next_step="Give the name of another tool.")

    properties = {"name": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": True}}
    schema = {"type": "object", "properties": properties, "required": ["name"]}
    return Tool(misused, Effect.READS, USE_TOOL, "Call a tool that is not listed here, by its name.", schema)


def _bring_up_to_date(db: Db, texts: dict[str, str]) -> None:
    for name, text in texts.items():
        if [entry.text for entry in entries.of_parent(db, COLLECTION, name)] != [text]:
            entries.remove_parent(db, COLLECTION, name)
            entries.add(db, COLLECTION, name, [entries.NewEntry(name, "", text, Audience(), 0.0)])
