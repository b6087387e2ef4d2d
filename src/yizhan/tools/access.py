"""Who may use a tool, and where its effects may land."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache

from yizhan.config.tools import ToolSettings
from yizhan.core.readers import Audience, Person, groups_audience, person_audience
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.tools.tool import Call, Tool, Who

_GRANT_NOTHING = ("find_tools", "use_tool", "read_more")
"""These reach only the tools, and the results, that their caller has anyway."""


def matches(name: str, patterns: Iterable[str]) -> bool:
    return _matches(name, tuple(patterns))


@lru_cache(maxsize=4096)
def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    """Every prompt tries each tool against the same few lists."""
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def named(names: Iterable[str]) -> Audience:
    """From a list of identities and names of groups."""
    return frozenset().union(*(person_audience(name) if ":" in name else groups_audience([name]) for name in names))


def may_use(person: Person, tool: Tool, settings: ToolSettings) -> bool:
    if person.guest and not matches(tool.name, (*person.guest.tools, *_GRANT_NOTHING)):
        return False
    return has_role(person, tool.who, settings) if isinstance(tool.who, Who) else tool.who(person)


def has_role(person: Person, who: Who, settings: ToolSettings) -> bool:
    if who is Who.ANYONE or person.owner:
        return True
    return who is Who.TRUSTED and bool(settings.trusted) and person.readers.may_see(named(settings.trusted))


def may_hold_private_data(call: Call) -> bool:
    """Whether its arguments may hold something that the chat's readers must not see."""
    return call.turn.chat.is_group and not call.turn.readers.may_see_all(call.provenance.audiences)


def in_private(db: Db, call: Call) -> Call:
    """The same call as if made in the asker's own chat, so that whatever it posts, now or later, goes there."""
    turn = call.turn
    return replace(call, turn=replace(turn, chat=chats.get(db, turn.asker.identity), readers=turn.asker_readers))
