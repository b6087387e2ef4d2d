"""Why a plugin is not running: the operator switched it off, or it failed."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from yizhan.core.errors import Problem, describe
from yizhan.core.language import Phrase
from yizhan.db.database import DatabaseDown
from yizhan.plugin_system.context import Context
from yizhan.plugin_system.discovery import InstalledPlugins

log = logging.getLogger(__name__)


class GuardFailed(Problem):
    def __init__(self, name: str, failed: dict[str, str]) -> None:
        super().__init__(
            "The plugin {name} guards access, and could not be loaded. {failed:phrase}",
            next_step="Mend it, or add it to plugins.disabled to run without what it guards.",
            name=name,
            failed=failed[name],
        )
        self.failed = failed


def switched_off(plugins: InstalledPlugins, disabled: Collection[str]) -> dict[str, str]:
    """With the reason for each. A guard is off only if it is named, so it fails when what it requires is off."""
    causes = {name: name for name in plugins if name in disabled}
    while more := {
        name: causes[required]
        for name, each in plugins.items()
        for required in each.manifest.requires
        if required in causes and name not in causes and not each.manifest.guards_access
    }:
        causes |= more
    return {
        name: Phrase("It is in plugins.disabled.").en
        if name == cause
        else Phrase("It requires {name}, which is in plugins.disabled.", name=cause).en
        for name, cause in causes.items()
    }


@contextmanager
def supervised(context: Context, name: str, consequence: str = "") -> Iterator[None]:
    try:
        yield
    except DatabaseDown:
        raise
    except Exception as error:
        context.failed[name] = context.secrets.scrub(f"{consequence} {describe(error)}".strip())
        log.warning("The plugin %s could not be loaded. %s", name, context.failed[name])
        log.debug("Where it failed:", exc_info=True)
