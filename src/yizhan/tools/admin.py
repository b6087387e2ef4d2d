"""For owners: status, statistics, rules, config, and what a chat holds."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue

from yizhan.config.live import LiveConfig
from yizhan.db.store import Store
from yizhan.jobs.tables import jobs
from yizhan.search.index import Index, Query
from yizhan.tools.tables import tallies
from yizhan.tools.tool import Call, Effect, Result, Tool, ToolError, Who, sends_nothing, tool

OPEN_SECTIONS = (
    "timezone",
    "language",
    "chat",
    "agent",
    "rules",
    "screening",
    "manners",
    "handoff",
    "drafts",
    "budget",
    "style",
    "digest",
)
"""The others hold secrets, grant rights, start programs or say where data is sent."""
FOUND = 10

admin_tool = partial(tool, who=Who.OWNERS, listed=False)
as_text = partial(json.dumps, ensure_ascii=False)


def report_tools(store: Store, config: LiveConfig, index: Index) -> list[Tool]:
    @admin_tool(effect=Effect.READS)
    async def system_status(call: Call) -> str:
        """Admin: this assistant's status (状态) and health: models, channels, queued and failed jobs, the index."""
        settings, searchable = config(), await index.status()
        status = {
            "models": [model.name for model in settings.models],
            "channels": {channel.id: channel.type for channel in settings.channels},
            "jobs": await store.read(jobs.counts),
            "searchable": searchable.entries,
            "problems": [*searchable.problems, *([str(config.problem)] if config.problem else [])],
        }
        return as_text(status)

    @admin_tool(effect=Effect.READS)
    async def usage_statistics(call: Call, days: Annotated[int, Field(ge=1, le=365)] = 7) -> str:
        """Admin: statistics (统计) on messages answered, people, tokens, cost and tool calls in the last days."""
        return as_text(await store.read(tallies.since, call.turn.now - days * 86400))

    @admin_tool(effect=Effect.READS)
    async def chat_info(call: Call) -> Result:
        """Admin: information on this conversation: its id, name, message count and most active members."""
        chat = call.turn.chat
        facts = {"id": chat.id, "name": chat.name, "group": chat.is_group} | await store.read(tallies.of_chat, chat.id)
        return Result(as_text(facts), audience=chat.audience)

    @admin_tool(effect=Effect.READS)
    async def search_chat_log(call: Call, query: str) -> Result:
        """Admin: search the stored messages (聊天记录) of this chat and of the asker's own direct chats."""
        hits = await index.search(Query(query, ("history",), call.turn.asker_readers, FOUND))
        entries = tuple(hit.entry for hit in hits)
        return Result("" if hits else "Nothing was found.", entries, call.turn.chat.audience)

    return [system_status, usage_statistics, chat_info, search_chat_log]


def config_tools(config: LiveConfig) -> list[Tool]:
    changing_tool = partial(admin_tool, effect=Effect.RISKY, outside=True, sends=sends_nothing)

    async def edit(change: Callable[[Any], object], written: object) -> str:
        from yizhan.config.editing import edit_config

        if "${" in as_text(written):
            raise ToolError("A value cannot name an environment variable here.", next_step="Edit config.yaml instead.")
        await asyncio.to_thread(edit_config, config, change)
        return "config.yaml is changed, and takes effect in a moment."

    @admin_tool(effect=Effect.READS)
    async def read_config(call: Call, section: str) -> str:
        """Admin: show a section of the config's settings, such as chat, agent or manners, or the keyword `rules`."""
        if owned := config().plugin_sections.get(_open(section)):
            return as_text({section: owned.model_dump(mode="json")})
        return as_text(config().model_dump(mode="json", include={section}))

    @changing_tool()
    async def set_config(call: Call, key: str, value: JsonValue) -> str:
        """Admin: change one setting (修改配置) in the config, such as chat.merge_window. null restores its default."""
        from yizhan.config.editing import set_keys

        _open(key.partition(".")[0])
        return await edit(lambda document: set_keys(document, {key: value}), value)

    @changing_tool()
    async def add_rule(
        call: Call, pattern: str, reply: str, match: Literal["exact", "contains", "fuzzy", "regex"] = "exact"
    ) -> str:
        """Admin: add a keyword rule (关键词规则), which gives a fixed automatic reply."""
        rule = {"match": match, "pattern": pattern, "reply": reply}
        return await edit(partial(_add_rule, rule), rule)

    @changing_tool()
    async def remove_rule(call: Call, pattern: str) -> str:
        """Admin: remove the config's keyword rules that have this pattern."""
        return await edit(partial(_remove_rule, pattern), None)

    return [read_config, set_config, add_rule, remove_rule]


def _open(section: str) -> str:
    if section not in OPEN_SECTIONS:
        raise ToolError(
            f"{section!r} cannot be read or changed from a chat.",
            next_step=f"Edit config.yaml, or use one of: {', '.join(OPEN_SECTIONS)}.",
        )
    return section


def _add_rule(rule: dict[str, str], document: Any) -> None:
    document["rules"] = document.get("rules") or []
    document["rules"].append(rule)


def _remove_rule(pattern: str, document: Any) -> None:
    rules = document.get("rules") or []
    places = [place for place, rule in enumerate(rules) if str(rule.get("pattern")) == pattern]
    if not places:
        raise ToolError("No rule in the config has that pattern.", next_step="read_config lists the rules.")
    for place in reversed(places):
        del rules[place]
