"""Nodes that choose a branch, or a time."""

import asyncio
from datetime import datetime
from operator import ge, gt, le, lt
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.workflows.node import Names, NodeContext, NodeWaiting, listed_in, node
from yizhan.plugins.workflows.values import as_number, as_text

Operator = Literal[
    "==",
    "!=",
    ">",
    "<",
    ">=",
    "<=",
    "contains",
    "not_contains",
    "startswith",
    "endswith",
    "is_empty",
    "not_empty",
    "regex_match",
]
Seconds = Annotated[float, Field(ge=0, le=3650 * 86400)]


def _moment(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(as_text(value).strip())
    except ValueError:
        raise Problem(
            "That is not a date and time.", next_step="Write it as 2030-01-31 09:00.", field="until"
        ) from None


Moment = Annotated[datetime, BeforeValidator(_moment)]

SHORT_WAIT = 10
"""Seconds that a trial simply waits."""
_ORDERS = {">": gt, "<": lt, ">=": ge, "<=": le}
_OPPOSITES = {"!=": "==", "not_contains": "contains", "not_empty": "is_empty"}


def _operands(config: Json) -> list[str]:
    if config.get("operator") == "regex_match":
        _pattern(as_text(config.get("var_b")))
    complete = "var_b" in config or config.get("operator") in ("is_empty", "not_empty")
    return ["var_a"] * ("var_a" not in config) + ["var_b"] * (not complete)


@node(inputs=("var_a", "var_b"), outputs=("True", "False"), needs=_operands, acts=False)
async def if_else_router(step: NodeContext, var_a: Any = None, var_b: Any = None, operator: Operator = "==") -> Json:
    if operator == "regex_match":
        holds = await asyncio.to_thread(lambda: _pattern(as_text(var_b)).search(as_text(var_a)) is not None)
    else:
        holds = _holds(var_a, _OPPOSITES.get(operator, operator), var_b) != (operator in _OPPOSITES)
    return {str(holds): var_a}


@node(inputs=("match_value",), outputs=listed_in("cases", "default"), needs=lambda _: ["match_value"], acts=False)
async def switch_router(step: NodeContext, cases: Names, match_value: Any = None) -> Json:
    wanted = as_text(match_value)
    matching = (case.name for case in cases if as_text(case.name if case.value is None else case.value) == wanted)
    return {next(matching, "default"): match_value}


async def _is_long(_: NodeContext, arguments: Json) -> bool:
    return bool(arguments.get("until") or arguments.get("seconds", 0) > SHORT_WAIT)


@node(inputs=("seconds", "until", "value"), outputs=("value",), acts=_is_long)
async def wait(step: NodeContext, seconds: Seconds = 0, until: Moment | None = None, value: Any = None) -> Json:
    now = step.context.clock.now()
    due = (step.row.started or now) + seconds
    if until is not None:
        due = max(due, until.replace(tzinfo=until.tzinfo or (await step.turn()).asker.timezone).timestamp())
    if due > now:
        raise NodeWaiting(due=due)
    return {"value": value}


def _holds(a: Any, operator: str, b: Any) -> bool:
    if operator == "is_empty":
        return a in ([], {}) or not as_text(a).strip()
    if operator == "contains":
        return any(_equal(item, b) for item in a) if isinstance(a, list | dict) else as_text(b) in as_text(a)
    if operator == "startswith":
        return as_text(a).startswith(as_text(b))
    if operator == "endswith":
        return as_text(a).endswith(as_text(b))
    if operator == "==":
        return _equal(a, b)
    first, second = as_number(a), as_number(b)
    if (first is None) != (second is None):
        # As text, "1,500" would be less than 200.
        raise Problem(
            "It cannot tell whether {a!r} {operator} {b!r}, as only one is a number.",
            next_step="Write numbers with no separators or units.",
            a=as_text(a)[:80],
            operator=operator,
            b=as_text(b)[:80],
        )
    sides: tuple[Any, Any] = (as_text(a), as_text(b)) if first is None else (first, second)
    return bool(_ORDERS[operator](*sides))


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, bool) or isinstance(b, bool):
        return as_text(a).lower() == as_text(b).lower()
    return bool(a == b) or as_text(a) == as_text(b) or (as_number(a) is not None and as_number(a) == as_number(b))


def _pattern(source: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(source, options)
    except re2.error:
        raise Problem(
            "{pattern!r} is not a pattern that RE2 reads.",
            next_step="Check its brackets, and use no lookaround or backreference.",
            field="var_b",
            pattern=source[:80],
        ) from None
