"""Reads what plugins store. None of it needs a plugin's `setup`, so it holds for disabled ones too."""

import pkgutil
from functools import partial
from importlib import import_module

from sqlalchemy import Table

from yizhan.core.errors import Problem
from yizhan.db.columns import metadata
from yizhan.db.declaration import PluginSchema
from yizhan.pipeline.hooks import DataHooks
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.discovery import InstalledPlugin, InstalledPlugins


def schemas_of(plugins: InstalledPlugins, failures: dict[str, Exception] | None = None) -> list[PluginSchema]:
    """Leaves out each plugin whose tables cannot be read, and says why in `failures`."""
    found = []
    for name, plugin in plugins.items():
        if plugin.manifest.tables and not plugin.problem:
            try:
                found.append(_schema_of(plugin, plugin.manifest.tables))
            except Exception as error:  # noqa: BLE001 (a plugin is supervised here)
                if failures is not None:
                    failures[name] = error
    return found


def data_hooks_of(context: Context, plugin: InstalledPlugin, target: str) -> DataHooks:
    module, name = plugin.load(target), plugin.manifest.name
    kinds = [kind for kind in ("export", "erase", "rewind", "forget", "copies") if hasattr(module, kind)]
    return DataHooks(name, **{kind: partial(getattr(module, kind), context) for kind in kinds})


def _schema_of(plugin: InstalledPlugin, target: str) -> PluginSchema:
    top = plugin.load(target)
    inside = pkgutil.iter_modules(getattr(top, "__path__", []), f"{top.__name__}.")
    tables = {}
    for module in (top, *(import_module(each.name) for each in inside)):
        for each in vars(module).values():
            if isinstance(each, Table) and each.metadata is not metadata:
                if "policy" not in each.info:
                    raise Problem(
                        "The table {name} does not say whose its rows are, or how they are rewound.",
                        next_step="Its author must make it with yizhan.plugin.table.",
                        name=each.name,
                    )
                if each.info["module"] == module.__name__:
                    tables[each.name] = each
    migrations = sorted(plugin.folder.glob("migrations/[0-9]*.py")) if plugin.folder else []
    for number, path in enumerate(migrations, 1):
        if not path.name.startswith(f"{number:04}_"):
            raise Problem(
                "The migration {name} is misnumbered.",
                next_step="Name it {number:04}_name.py.",
                name=path.name,
                number=number,
            )
    return PluginSchema(plugin.manifest.name, list(tables.values()), migrations)
