"""Starting a workflow by its name, for other plugins."""

from collections.abc import Mapping
from typing import Any

from yizhan.config.settings import Settings
from yizhan.identity.directory import person_of
from yizhan.plugin import Db
from yizhan.plugins.workflows import tables
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.service import Origin, start
from yizhan.plugins.workflows.tables import Run


def start_named(
    db: Db, settings: Settings, flows: FlowFolder, name: str, inputs: Mapping[str, Any], origin: Origin, now: float
) -> Run:
    """Starts a workflow from the home's folder, if its `allow` admits the starter.

    Raises Problem before anything is written, so the caller may catch that and keep its transaction.
    """
    if earlier := tables.by_cause(db, origin.cause):
        return earlier
    graph = flows.load_for(person_of(db, settings, origin.starter), name)
    return start(db, graph, inputs, origin, now)
