"""Puts a candidate config or documents in place, where only the scratch copy sees them."""

import tempfile
from pathlib import Path

from yizhan.app.runtime import load_config
from yizhan.config.home import Home
from yizhan.config.live import LiveConfig
from yizhan.config.loading import ConfigError
from yizhan.core.errors import Problem
from yizhan.plugin_system.context import Context


def candidate_config(real: Context, text: str | None) -> LiveConfig:
    if text is None:
        return real.settings
    with tempfile.TemporaryDirectory(prefix="yizhan-candidate-") as folder:
        home = Home(Path(folder))
        home.config_file.write_text(text, encoding="utf-8", errors="replace")
        try:
            return load_config(home, real.secrets)
        except ConfigError as mistake:
            raise ConfigError(str(mistake).replace(str(home.config_file), "The candidate config")) from None


def check_documents(path: Path | None) -> None:
    if path is not None and not path.exists():
        raise Problem(f"There is no {path}.", next_step="Name a file or a folder of candidate documents.")


async def add_documents(scratch: Context, path: Path) -> list[str]:
    """Returns warnings."""
    if not scratch.hooks.candidate_documents:
        raise Problem("Documents need the knowledge plugin, which is not running.", next_step="Enable it.")
    return [warning for add in scratch.hooks.candidate_documents for warning in await add(path)]
