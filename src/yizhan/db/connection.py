"""One connection inside one transaction.

Statements are built with SQLAlchemy Core, compiled once, and run on the driver's own cursor: a turn runs a few dozen,
and SQLAlchemy's execution layer would cost several times what the database does. Build a frequent statement once, at
module level, with `bindparam`; one that is built for each call works too, and is compiled each time.
"""

import re
from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast, overload
from weakref import WeakSet

from sqlalchemy import Boolean, ClauseElement, CompoundSelect, Dialect, Double, Executable, Insert, Integer, Select
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TupleType

from yizhan.db.columns import JsonText
from yizhan.db.locks import GUARD, Guard

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")

Row = Any
"""A named tuple of the statement's columns."""

# PostgreSQL cannot store NUL, and neither database can store half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_NEVER_RAW_TEXT = (Integer, Double, Boolean, JsonText)
SHORT_LISTS, MOST_EXPANSIONS = 100, 8


class Prepared:
    def __init__(self, statement: ClauseElement, dialect: Dialect, names: Iterable[str]) -> None:
        column_keys = list(names) if isinstance(statement, Insert) else []
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=column_keys))
        self._sql = str(compiled)
        self.is_select = isinstance(statement, Select | CompoundSelect)
        self.guard: Guard | None = cast(Executable, statement).get_execution_options().get(GUARD)
        self._expander = compiled if compiled.post_compile_params or compiled.literal_execute_params else None
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        lists = {name: bind for name, bind in binds.items() if bind.expanding}
        plain = not compiled.literal_execute_params and not any(isinstance(b.type, TupleType) for b in lists.values())
        self._lists = list(lists) if plain else []
        self._expansions: dict[tuple[int, ...], tuple[str, Mapping[str, list[str]]]] = {}
        """By the lengths of its lists: the statement, and the names that it gives their items."""
        self._constants = {name: bind.effective_value for name, bind in binds.items() if not bind.required}
        self._encoders = [
            (name, encode)
            for name, bind in binds.items()
            if not bind.expanding and (encode := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        self._texts = [name for name, bind in binds.items() if not isinstance(bind.type, _NEVER_RAW_TEXT)]
        columns = getattr(statement, "exported_columns", {})
        self._row = _row_type(tuple(columns.keys()))
        self._decoders = [
            (place, decode)
            for place, column in enumerate(columns.values())
            if (decode := _decoder(column.type.dialect_impl(dialect), dialect))
        ]

    def bind(self, given: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
        values = {**self._constants, **given}
        for name, encode in self._encoders:
            values[name] = encode(values[name])
        for name in self._texts:
            if name in values and type(value := values[name]) is str and (not value.isascii() or "\0" in value):
                values[name] = _UNSTORABLE.sub("\ufffd", value)
        if self._expander is None:
            return self._sql, values
        lengths = tuple(len(values[name]) for name in self._lists)
        if known := self._expansions.get(lengths):
            sql, names = known
            for name in self._lists:
                values.update(zip(names[name], values.pop(name), strict=True))
            return sql, values
        expanded = self._expander.construct_expanded_state(values)
        if self._lists and sum(lengths) <= SHORT_LISTS and len(self._expansions) < MOST_EXPANSIONS:
            self._expansions[lengths] = expanded.statement, expanded.parameter_expansion
        return expanded.statement, expanded.parameters

    def decode(self, raw: tuple[Any, ...]) -> Row:
        if not self._decoders:
            return self._row._make(raw)
        values = list(raw)
        for place, decode in self._decoders:
            values[place] = decode(values[place])
        return self._row._make(values)


@lru_cache(maxsize=512)
def _row_type(columns: tuple[str, ...]) -> Any:
    """Making one costs nearly as much as compiling the statement."""
    return namedtuple("Row", columns, rename=True)


def _decoder(kind: Any, dialect: Dialect) -> Callable[[Any], Any] | None:
    # PostgreSQL's number types want the driver's type code, and return what we want without any decoding.
    if kind.__visit_name__.lower() in ("float", "double", "numeric"):
        return None
    return cast("Callable[[Any], Any] | None", kind.result_processor(dialect, None))


_prepared = lru_cache(maxsize=512)(Prepared)
_dialects: dict[tuple[str, str], Dialect] = {}
"""One of each kind, so that all spaces share their compiled statements."""
_run_before: WeakSet[ClauseElement] = WeakSet()


class Db:
    def __init__(self, connection: Any, dialect: Dialect) -> None:
        self.dialect = _dialects.setdefault((dialect.name, dialect.paramstyle), dialect)
        self.connection = connection
        self.signals: list[tuple[str, str]] = []
        self.committed: list[Callable[[], object]] = []
        self._cursor = connection.cursor()

    def run(self, statement: ClauseElement, /, **values: Any) -> int:
        """Returns the number of rows changed. An insert fills the columns that `values` names."""
        self._cursor.execute(*self._prepare(statement, values).bind(values))
        return int(self._cursor.rowcount)

    def send(self, statement: ClauseElement, /, **values: Any) -> None:
        """`run`, with no result to wait for. In a batch it travels with the next statement, or with the commit."""
        self._cursor.execute(*self._prepare(statement, values).bind(values))

    def run_many(self, statement: ClauseElement, rows: Iterable[Mapping[str, Any]]) -> None:
        """Every row must name the same values."""
        bound = [self._prepare(statement, row).bind(row) for row in rows]
        if bound:
            self._cursor.executemany(bound[0][0], [values for _, values in bound])

    def all(self, statement: ClauseElement, /, **values: Any) -> list[Row]:
        prepared = self._prepare(statement, values)
        self._cursor.execute(*prepared.bind(values))
        return [prepared.decode(raw) for raw in self._cursor.fetchall()]

    def first(self, statement: ClauseElement, /, **values: Any) -> Row | None:
        rows = self.all(statement, **values)
        return rows[0] if rows else None

    def value(self, statement: ClauseElement, /, **values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.all(statement, **values)
        return rows[0][0] if rows else None

    @overload
    def together(self, first: Callable[[], A], second: Callable[[], B], /) -> tuple[A, B]: ...
    @overload
    def together(
        self, first: Callable[[], A], second: Callable[[], B], third: Callable[[], C], /
    ) -> tuple[A, B, C]: ...
    @overload
    def together(self, *steps: Callable[[], A]) -> Sequence[A]: ...
    def together(self, *steps: Callable[[], Any]) -> Sequence[Any]:
        """The results of steps that do not depend on each other. In a batch they share their round trips."""
        return self._each(steps)

    def _each(self, steps: Iterable[Callable[[], Any]]) -> list[Any]:
        return [step() for step in steps]

    def control(self, sql: str) -> None:
        """For BEGIN, PRAGMA and the like."""
        self._cursor.execute(sql)

    def signal(self, topic: str, detail: str = "") -> None:
        """Tell every process on this database, once the transaction has committed."""
        self.signals.append((topic, detail))

    def after_commit(self, callback: Callable[[], object]) -> None:
        """For a change in memory, since a transaction may be rolled back and run again. Called on the event loop."""
        self.committed.append(callback)

    def _prepare(self, statement: ClauseElement, values: Mapping[str, Any]) -> Prepared:
        if statement in _run_before:
            return _prepared(statement, self.dialect, tuple(values))
        # Cached, those built for one call would push out the frequent ones, and live long enough to be collected late.
        _run_before.add(statement)
        return Prepared(statement, self.dialect, values)
