"""A time zone that is said in words, as in "my timezone is Europe/London", and the time in another place."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.verdict import Verdict
from yizhan.db.store import Store
from yizhan.grammar.clauses import Clause
from yizhan.grammar.reading import Evidence, Reading
from yizhan.grammar.rules import Rules
from yizhan.grammar.words import PLEASE, is_question, without_thanks
from yizhan.grammar.zones import PLACE, zone_named
from yizhan.identity.tables import people
from yizhan.pipeline.edits import Edit, Plan, Records, combined
from yizhan.pipeline.requests import ClauseReader, Situation
from yizhan.plugin import Call, Db, Effect, Outcome, Phrase, Tool, ToolError, Turn, escape, tool
from yizhan.tools.outcomes import run_as_tool
from yizhan.tools.tool import Result

NAME_OR_TIME_ZONE = Verdict(
    "answered",
    "name_or_time_zone",
    Phrase("about the asker's name or time zone"),
    counts_as="other",
)
_SET = Phrase("Your time zone is now {lines}.")
_AT = Phrase("{zone}, where it is {time}")

_THERE = Phrase("It is {time} on {day} there ({zone}).")


@frozen
class TimeIn:
    zone: str


_ASKED = Rules[TimeIn](
    (
        """(what time is it | (whats | what is) the [current | local] time | [current | local] time) [right] [now]
        in <place> [[right] now] | [现在] <place> [那边] [时间] [现在] [是] (几点 [钟] | 什么时间) [了]""",
        lambda m: TimeIn(m.place),
    ),
    place=PLACE,
)
_SAID = Rules[str](
    (
        """(my <zone> is [now] | (set | change | switch | update) [my | the] <zone> to) <place> [time] [now]
        | (im | i am) (on | in) [the] <place> (time | <zone>) [now]
        | [把] [我 [的]] 时区 (是 | (改 | 设 [置] | 换 | 调) (成 | 为 | 到)) <place> [时间] [了]""",
        lambda m: m.place,
    ),
    zone=Rules(("timezone | time zone", True)),
    place=PLACE,
)


def zone_slots(turn: Turn, zone: str) -> dict[str, str]:
    local = datetime.fromtimestamp(turn.now, ZoneInfo(zone))
    return {"zone": f"UTC{local:%z}"[:-2] if zone.startswith("Etc/") else zone, "time": f"{local:%H:%M}"}


def _put(db: Db, turn: Turn, _: str, row: Json | None) -> None:
    if row:
        people.set_detail(db, turn.asker.identities, "timezone", row["zone"])


ZONE = Records(
    "timezone",
    Phrase("time zone"),
    (_SET, _SET, _SET),
    line=lambda row, turn: escape(_AT.say(turn.language, **zone_slots(turn, row["zone"]))),
    audiences=lambda *_: (),
    get=lambda _db, turn, _key: {"zone": turn.asker.timezone.key},
    put=_put,
)


def moving(turn: Turn, zone: str) -> Plan:
    return Plan(NAME_OR_TIME_ZONE, (Edit(ZONE, "", {"zone": turn.asker.timezone.key}, {"zone": zone}),))


def _read(clauses: Sequence[Clause]) -> Reading[str | TimeIn]:
    reading: Reading[str | TimeIn] = Reading()
    for clause in clauses:
        span = PLEASE.after(without_thanks(clause.span))
        if request := _ASKED.parse(span) or (not is_question(clause.span) and _SAID.parse(span)):
            reading.requests.append(request)
            reading.claim([clause], Evidence.LIKELY)
    return reading


def _plan(_db: Db, turn: Turn, requests: Sequence[str | TimeIn], _: Situation) -> Plan:
    moves = [moving(turn, each) for each in requests if isinstance(each, str)]
    return combined([*moves[-1:], *(_telling(turn, each.zone) for each in requests if isinstance(each, TimeIn))])


def _telling(turn: Turn, zone: str) -> Plan:
    day = datetime.fromtimestamp(turn.now, ZoneInfo(zone)).date()
    return Plan(NAME_OR_TIME_ZONE, text=escape(_THERE.say(turn.language, day=day, **zone_slots(turn, zone))))


READER = ClauseReader(ZONE, r"time ?zone|时区|\bon .* time\b|\btime\b.{0,16} in |几点|什么时间", _read, _plan)


def zone_tool(store: Store) -> Tool:
    @tool(effect=Effect.WRITES, listed=False, keywords="timezone clock moved travel location 时区")
    async def set_time_zone(call: Call, zone: str) -> Result:
        """Set the asker's time zone, such as Europe/Paris."""

        def move(_: Db) -> Outcome:
            if (found := zone_named(zone)) is None:
                raise ToolError(f"There is no time zone {zone[:60]!r}.", next_step="Give its IANA name.")
            return moving(call.turn, found).outcome(call.turn)

        return await run_as_tool(store, call, move)

    return set_time_zone
