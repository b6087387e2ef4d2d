"""Puts a candidate config or documents in place, where only the scratch copy sees them."""

import tempfile
from pathlib import Path

from yizhan.app.runtime import load_config
from yizhan.config.home import Home
from yizhan.config.live import LiveConfig
from yizhan.config.loading import ConfigError
from yizhan.core.errors import Problem
from yizhan.plugin_system.context import Context
from yizhan.plugins.knowledge.api import open_library
from yizhan.plugins.knowledge.passage_writer import remove_passages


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
    """Each takes the place, and the audience, of the document whose path ends the same way. Returns warnings."""
    async with open_library(scratch) as library:
        top = await library.source(str(path))
        inside = {each.source for each in await library.documents(top)}
        others = [each for each in await library.documents() if each.source not in inside]
        report = await library.add(str(path))
        warnings = [f"{failure.name}: {failure.problem}" for failure in report.failures]
        added = await library.documents(top)
        if not added:
            raise Problem(f"{path} holds no document that can be read.", next_step="Check that it is the right one.")
        for new in (each for each in added if each.passages and each.source not in inside):
            name = new.source.removeprefix(top).lstrip("/") or top.rpartition("/")[2]
            alike = [each for each in others if each.source.endswith((f"/{name}", f":{name}"))]
            if len(alike) == 1:
                await library.set_audience(new.source, alike[0].audience)
                await remove_passages(scratch.store, scratch.index, alike[0].source)
            elif alike:
                warnings.append(f"{name} replaced nothing, as {len(alike)} documents have that name. Add its folder.")
    await scratch.index.catch_up()
    return warnings
