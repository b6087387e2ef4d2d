"""How tables are defined on PostgreSQL. It needs no driver."""

from typing import Any

from sqlalchemy import Text
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler


class PostgresDefinitions(PGDDLCompiler):
    """Columns behave as on SQLite: text sorts by code point, and integers have 64 bits."""

    def get_column_specification(self, column: Any, **options: Any) -> str:
        written: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        if isinstance(getattr(column.type, "impl_instance", column.type), Text):
            return written.replace(" TEXT", ' TEXT COLLATE "C"', 1)
        return written.replace(" INTEGER", " BIGINT", 1)

    def visit_create_index(self, create: Any, *more: Any, **options: Any) -> str:
        if "where" in (index := create.element).info:
            index.dialect_options["postgresql"]["where"] = index.info["where"]
        return str(super().visit_create_index(create, *more, **options))  # type: ignore[no-untyped-call]
