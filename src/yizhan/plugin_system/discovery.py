"""Finds the installed plugins: the folders in `yizhan.plugins`, and the entry points in the group of that name."""

import logging
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from yizhan.config.loading import PluginSections
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem, describe
from yizhan.db.database import DatabaseDown
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.manifest import Plugin

GROUP = "yizhan.plugins"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InstalledPlugin:
    manifest: Plugin
    """Holds only the name if the plugin could not be imported."""
    package: str
    folder: Path | None = None
    sections: Mapping[str, type[BaseModel]] = field(default_factory=dict)
    """The classes that `manifest.config` names."""
    problem: str = ""

    def load(self, target: str) -> Any:
        """Imports "module:name", or a whole module."""
        module, _, name = target.partition(":")
        loaded = import_module(module, self.package)
        return getattr(loaded, name) if name else loaded

    def with_sections(self) -> "InstalledPlugin":
        return replace(self, sections={key: self.load(each) for key, each in self.manifest.config.items()})


InstalledPlugins = Mapping[str, InstalledPlugin]


@cache
def installed_plugins() -> InstalledPlugins:
    """The built-in ones come first, and keep their names."""
    built_in = pkgutil.iter_modules([str(Path(__file__).parents[1] / "plugins")])
    targets = {each.name: f"{GROUP}.{each.name}:PLUGIN" for each in built_in if each.ispkg}
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        targets.setdefault(point.name, f"{point.module}:{point.attr or 'PLUGIN'}")
    found: dict[str, InstalledPlugin] = {}
    for name, target in targets.items():
        found[name] = import_plugin(name, target, found)
    return found


def import_plugin(name: str, target: str, others: InstalledPlugins) -> InstalledPlugin:
    """Never raises: what went wrong is kept in `problem`."""
    plugin = InstalledPlugin(Plugin(name), target.partition(":")[0])
    try:
        if (spec := find_spec(plugin.package)) and spec.origin:
            plugin = replace(plugin, package=spec.parent or spec.name, folder=Path(spec.origin).parent)
        manifest = plugin.load(target)
        if not isinstance(manifest, Plugin) or manifest.name != name:
            raise Problem(f"{target} is not a Plugin named {name!r}.", next_step="Give the entry point its name.")
        taken = {*Settings.model_fields, *config_sections(others)}
        if clashes := sorted(taken.intersection(manifest.config)):
            unkeyed = replace(plugin, manifest=replace(manifest, config={}))
            return replace(unkeyed, problem=f"The config key `{clashes[0]}` is taken. Its author must choose another.")
        plugin = replace(plugin, manifest=manifest)
        return plugin.with_sections()
    except Exception as error:  # noqa: BLE001 (a plugin is supervised here)
        return replace(plugin, problem=explain(error))


@contextmanager
def supervised(context: Context, name: str) -> Iterator[None]:
    try:
        yield
    except DatabaseDown:
        raise
    except Exception as error:
        context.failed[name] = context.secrets.scrub(explain(error))
        log.warning("The plugin %s could not be loaded. %s", name, context.failed[name])
        log.debug("Where it failed:", exc_info=True)


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, Problem) else describe(error)


def config_sections(plugins: InstalledPlugins) -> PluginSections:
    """A broken plugin's keys are left unread. If even its manifest is broken, its key is taken to be its name."""
    broken = (key for name, each in plugins.items() if each.problem for key in each.manifest.config or [name])
    unread: PluginSections = dict.fromkeys(key for key in broken if key not in Settings.model_fields)
    return {**unread, **{key: section for each in plugins.values() for key, section in each.sections.items()}}
