"""Finds the installed plugins: the folders in `yizhan.plugins`, and the entry points in the group of that name."""

import pkgutil
from collections.abc import Mapping
from dataclasses import field, replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from yizhan.config.loading import PluginSections
from yizhan.config.settings import Settings
from yizhan.core.catalogues import add_folder
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.plugin_system.manifest import Plugin

GROUP = "yizhan.plugins"


@frozen
class InstalledPlugin:
    manifest: Plugin
    """Holds only the name if the plugin could not be imported."""
    package: str
    folder: Path | None = None
    sections: Mapping[str, type[BaseModel]] = field(default_factory=dict)
    """The classes that `manifest.config` names."""
    problem: str = ""

    @property
    def built_in(self) -> bool:
        """Their schemas are tested, so building them waits for their first use. Any other's are built as it loads."""
        return self.package.startswith(f"{GROUP}.")

    def load(self, target: str) -> Any:
        """Imports "module:name", or a whole module."""
        module, _, name = target.partition(":")
        loaded = import_module(module, self.package)
        return getattr(loaded, name) if name else loaded

    def with_sections(self) -> "InstalledPlugin":
        sections = {key: self.load(each) for key, each in self.manifest.config.items()}
        for section in () if self.built_in else sections.values():
            section.model_rebuild()
        return replace(self, sections=sections)


InstalledPlugins = Mapping[str, InstalledPlugin]


@cache
def installed_plugins() -> InstalledPlugins:
    """The built-in ones come first, and keep their names."""
    built_in = pkgutil.iter_modules([str(Path(__file__).parents[1] / "plugins")])
    targets = [(each.name, f"{GROUP}.{each.name}:PLUGIN") for each in built_in if each.ispkg]
    targets += sorted({(each.name, f"{each.module}:{each.attr or 'PLUGIN'}") for each in entry_points(group=GROUP)})
    found: dict[str, InstalledPlugin] = {}
    for name, target in targets:
        if name in found:
            found[target] = InstalledPlugin(
                Plugin(target), "", problem=Phrase("The name {name} is taken. Uninstall it.", name=name).en
            )
        else:
            found[name] = import_plugin(name, target, found)
    return found


def import_plugin(name: str, target: str, others: InstalledPlugins) -> InstalledPlugin:
    """Never raises: what went wrong is kept in `problem`."""
    plugin = InstalledPlugin(Plugin(name), target.partition(":")[0])
    try:
        if (spec := find_spec(plugin.package)) and spec.origin:
            plugin = replace(plugin, package=spec.parent or spec.name, folder=Path(spec.origin).parent)
            add_folder(Path(spec.origin).parent)
        manifest = plugin.load(target)
        if not isinstance(manifest, Plugin) or manifest.name != name:
            raise Problem(
                "{target} is not a Plugin named {name!r}.",
                next_step="Give the entry point its name.",
                target=target,
                name=name,
            )
        taken = {*Settings.model_fields, *config_sections(others)}
        if clashes := sorted(taken.intersection(manifest.config)):
            unkeyed = replace(plugin, manifest=replace(manifest, config={}))
            return replace(
                unkeyed,
                problem=Phrase(
                    "The config key `{clashes}` is taken. Its author must choose another.", clashes=clashes[0]
                ).en,
            )
        plugin = replace(plugin, manifest=manifest)
        return plugin.with_sections()
    except (Exception, SystemExit) as error:  # noqa: BLE001 (a plugin is supervised here)
        return replace(plugin, problem=describe(error))


def config_sections(plugins: InstalledPlugins) -> PluginSections:
    """A broken plugin's keys are left unread. If even its manifest is broken, its key is taken to be its name."""
    broken = (key for name, each in plugins.items() if each.problem for key in each.manifest.config or [name])
    unread: PluginSections = dict.fromkeys(key for key in broken if key not in Settings.model_fields)
    return {**unread, **{key: section for each in plugins.values() for key, section in each.sections.items()}}
