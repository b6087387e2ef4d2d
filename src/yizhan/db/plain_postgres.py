"""Writes a plugin's tables as PostgreSQL defines them, without loading SQLAlchemy's dialect for it.

Every home records these statements, in case it moves to PostgreSQL after the plugin is gone. On SQLite that one use
would keep the whole dialect in memory.
"""

from typing import Any

from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.sql.compiler import DDLCompiler, IdentifierPreparer

TYPES = {
    "id": "BIGSERIAL",
    "integer": "BIGINT",
    "float": "DOUBLE PRECISION",
    "boolean": "BOOLEAN",
    "text": 'TEXT COLLATE "C"',
    "json": 'TEXT COLLATE "C"',
    "bytes": "BYTEA",
}


class _AlwaysQuoted(IdentifierPreparer):
    def quote(self, ident: str, force: Any = None) -> str:
        return self.quote_identifier(ident)


class _Definitions(DDLCompiler):
    def get_column_specification(self, column: Any, **options: Any) -> str:
        words = [self.preparer.format_column(column), TYPES[column.table.info["columns"][column.name]]]
        if (default := self.get_column_default_string(column)) is not None:
            words.append(f"DEFAULT {default}")
        return " ".join(words if column.nullable else [*words, "NOT NULL"])

    def visit_create_index(self, create: Any, *more: Any, **options: Any) -> str:
        written = str(super().visit_create_index(create, *more, **options))  # type: ignore[no-untyped-call]
        if (where := create.element.info.get("where")) is None:
            return written
        return f"{written} WHERE {self.sql_compiler.process(where, include_table=False, literal_binds=True)}"


class PlainPostgres(DefaultDialect):
    name = "postgresql"
    default_paramstyle = "pyformat"
    supports_native_boolean = True
    max_identifier_length = 63
    ddl_compiler = _Definitions
    preparer = _AlwaysQuoted
