"""Sets up the enabled plugins of a space, each after those that it requires."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from inspect import isabstract

from yizhan.app.kernel_hooks import kernel_hooks
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.db.tables import key_value
from yizhan.models.api import ModelApi
from yizhan.models.apis import BUILT_IN
from yizhan.pipeline.hooks import DataHooks
from yizhan.pipeline.turn import parse_command
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.discovery import InstalledPlugin, InstalledPlugins
from yizhan.plugin_system.hooks import Hooks
from yizhan.plugin_system.status import GuardFailed, supervised, switched_off
from yizhan.plugin_system.storage import data_hooks_of

GUARDS = ("plugins", "guards")
"""The plugins that guarded access at the last start, since one that cannot be imported cannot say so."""


async def load_plugins(context: Context, plugins: InstalledPlugins) -> None:
    """Fills in the context's `hooks`, `running` and `failed`. Raises GuardFailed if a guard of access fails."""
    disabled, kernel = switched_off(plugins, context.settings().plugins.disabled), kernel_hooks(context)
    kernel.data_hooks = _data_hooks(context, plugins, disabled)
    context.hooks.merge([kernel])

    def load(name: str, waiting: tuple[str, ...] = ()) -> None:
        if name not in plugins or name in (*disabled, *waiting, *context.running, *context.failed):
            return
        for required in plugins[name].manifest.requires:
            load(required, (*waiting, name))
        with supervised(context, name):
            added = _set_up(context, plugins[name])
            context.hooks.merge([added], merged=[kernel, *context.running.values()])
            context.running[name] = added

    for name in plugins:
        load(name)
    await _refuse_without_guards(context, plugins)


def _data_hooks(context: Context, plugins: InstalledPlugins, disabled: Iterable[str]) -> list[DataHooks]:
    """Those of disabled plugins too. A plugin whose data could not be looked after is marked as failed."""
    found = []
    for name, plugin in plugins.items():
        with supervised(context, name):
            if name in context.store.not_upgraded:
                raise context.store.not_upgraded[name]
            if plugin.manifest.data_hooks and not plugin.problem:
                found.append(data_hooks_of(context, plugin, plugin.manifest.data_hooks))
    for name in disabled:
        context.failed.pop(name, None)
    return found


def model_apis(plugins: InstalledPlugins, disabled: Collection[str]) -> dict[str, type[ModelApi]]:
    """Those that the enabled plugins add. They are needed before any space is opened."""
    apis: dict[str, type[ModelApi]] = {}
    for name, plugin in plugins.items():
        if name not in disabled and not plugin.problem:
            with suppress(Exception):  # The plugin's set-up meets the same error, and reports it.
                apis = _model_apis_of(plugin) | apis
    return apis


def _model_apis_of(plugin: InstalledPlugin) -> dict[str, type[ModelApi]]:
    apis = {name: plugin.load(target) for name, target in plugin.manifest.model_apis.items()}
    for name, api in apis.items():
        if not (isinstance(api, type) and issubclass(api, ModelApi)) or isabstract(api) or not hasattr(api, "path"):
            what = Phrase("Its model API {name!r} is not a ModelApi with `path`, `body` and `read`.", name=name)
            raise Problem(what, next_step="Tell its author.")
    return apis


def _set_up(context: Context, plugin: InstalledPlugin) -> Hooks:
    if plugin.problem:
        raise Problem(plugin.problem)
    if missing := [name for name in plugin.manifest.requires if name not in context.running]:
        raise Problem(
            "It requires {missing}, which is not running.",
            next_step="Install, enable or mend that one.",
            missing=", ".join(missing),
        )
    for key in plugin.sections.keys() - context.settings().plugin_sections.keys():
        needed = [f"`{key}.{name}`" for name, field in plugin.sections[key].model_fields.items() if field.is_required()]
        raise Problem(
            "It needs {needed}.", next_step="Add that to config.yaml, and start again.", needed=", ".join(needed)
        )
    for name, api in _model_apis_of(plugin).items():
        if name in BUILT_IN or context.model_apis.get(name, api) is not api:
            raise Problem(
                "The model API {name!r} is taken.", next_step="Disable the plugin, or rename its API.", name=name
            )
    setup = plugin.manifest.setup
    added = (plugin.load(setup) if isinstance(setup, str) else setup)(context) if setup else Hooks()
    if not isinstance(added, Hooks):
        raise Problem("Its `setup` did not return Hooks.", next_step="Tell its author.")
    (alone := Hooks()).merge([added])
    for name in (each.name for each in alone.commands if parse_command(f"/{each.name}") != (each.name, "")):
        raise Problem(
            "Nobody could type the command {name!r}.", next_step="Use a-z, then digits, - or _ too.", name=name
        )
    for tool in () if plugin.built_in else alone.tools:
        _ = tool.definition  # A signature with no schema would otherwise fail every turn that goes to a model.
    _refuse_taken_names(alone, context.hooks)
    return added


def _refuse_taken_names(added: Hooks, present: Hooks) -> None:
    def names(hooks: Hooks) -> set[str]:
        return {
            *(f"command /{command.name}" for command in hooks.commands),
            *(f"tool {tool.name}" for tool in hooks.tools),
            *(f"job kind {handler.work.kind}" for handler in hooks.jobs),
        }

    if taken := sorted(names(added) & names(present)):
        raise Problem(
            "The {taken} is taken.", next_step="Disable one of the two plugins, or rename it.", taken=taken[0]
        )


async def _refuse_without_guards(context: Context, plugins: InstalledPlugins) -> None:
    noted = await context.store.read(key_value.get, *GUARDS) or ""
    guards = {name for name, each in plugins.items() if each.manifest.guards_access}
    guards |= {name for name in noted.split() if name in plugins and plugins[name].problem}
    if broken := sorted(guards & context.failed.keys()):
        raise GuardFailed(broken[0], context.failed)
    if (now := " ".join(sorted(guards))) != noted:
        await context.store.write(key_value.put, *GUARDS, now)
