"""Puts a candidate config or documents in place, where only the scratch copy sees them."""

from pathlib import Path

from yizhan.config.live import LiveConfig
from yizhan.config.loading import ConfigError
from yizhan.core.errors import Problem
from yizhan.plugin_system.context import Context


def candidate_config(present: LiveConfig, text: str | None) -> LiveConfig:
    try:
        return present.snapshot(text)
    except ConfigError as mistake:
        raise ConfigError(str(mistake).replace(str(present.path), "The candidate config")) from None


def check_documents(path: Path | None) -> None:
    if path is not None and not path.exists():
        raise Problem("There is no {path}.", next_step="Name a file or a folder of candidate documents.", path=path)


async def add_documents(scratch: Context, path: Path) -> list[str]:
    """Returns warnings."""
    if not scratch.hooks.candidate_documents:
        raise Problem("Documents need the knowledge plugin, which is not running.", next_step="Enable it.")
    return [warning for add in scratch.hooks.candidate_documents for warning in await add(path)]
