"""A person's runs, to export or erase."""

from yizhan.core.json import Json
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Context, Db
from yizhan.plugins.workflows import service, tables


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    """Without what the runs read, which may be more than their starter is still allowed to."""
    return {
        "workflow_runs": [
            {"run": run.id, "flow": run.flow, "chat": run.chat, "at": run.created, "state": run.state}
            | {"inputs": {name: each.value for name, each in tables.values_of(db, run.id, tables.START).items()}}
            for run in tables.page(db, starters=identities, limit=END)
        ]
    }


def erase(context: Context, db: Db, identities: frozenset[str]) -> None:
    for run in tables.page(db, starters=identities, limit=END):
        service.remove(db, run.id, context.clock.now())
