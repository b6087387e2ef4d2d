"""Adds the documents that a rehearsal tries to its scratch copy."""

from pathlib import Path

from yizhan.core.errors import Problem
from yizhan.plugin import Context, Phrase
from yizhan.plugins.knowledge.passage_writer import remove_passages
from yizhan.plugins.knowledge.service import open_library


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
            raise Problem(
                "{path} holds no document that can be read.", next_step="Check that it is the right one.", path=path
            )
        for new in (each for each in added if each.passages and each.source not in inside):
            name = new.source.removeprefix(top).lstrip("/") or top.rpartition("/")[2]
            alike = [each for each in others if each.source.endswith((f"/{name}", f":{name}"))]
            if len(alike) == 1:
                await library.set_audience(new.source, alike[0].audience)
                await remove_passages(scratch.store, scratch.index, alike[0].source)
            elif alike:
                warnings.append(
                    Phrase(
                        "{name} replaced nothing, as {count} documents have that name. Add its folder.",
                        name=name,
                        count=len(alike),
                    ).en
                )
    await scratch.index.catch_up()
    return warnings
