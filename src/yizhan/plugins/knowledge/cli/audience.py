"""Who may read what `yizhan kb add` adds: from its options, or by asking at the terminal."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence

from yizhan.cli.common import input_lines, print_text, printable
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience
from yizhan.identity.audiences import audience_named
from yizhan.plugin import Problem
from yizhan.plugins.knowledge.service import Library


@frozen
class Choice:
    audience: Audience | None
    restrict: Mapping[str, Audience]
    """By path inside the folder."""


def restrictions(written: Iterable[str], settings: Settings) -> dict[str, Audience]:
    """From `SUBFOLDER=GROUP`, with any further groups after commas or in a repetition."""
    names: dict[str, list[str]] = {}
    for each in written:
        part, _, groups = each.rpartition("=")
        if not part.strip() or not _names(groups):
            raise Problem(f"{each!r} does not name a subfolder and a group.", next_step="Write it like pay=hr.")
        names.setdefault(os.path.normpath(part.strip()), []).extend(_names(groups))
    return {part: audience_named(groups, settings) or Audience() for part, groups in names.items()}


async def ask_about_new_sources(
    library: Library, settings: Settings, paths: Sequence[str], given: Choice
) -> list[Choice]:
    """One for each path. Nothing is asked of a script, nor where there are no groups to choose from."""
    if given.audience is not None or not (settings.people.groups and sys.stdin.isatty() and sys.stdout.isatty()):
        return [given] * len(paths)
    lines = input_lines()
    choices = []
    for path in paths:
        if not await library.is_new(path):
            choices.append(given)
            continue
        audience = await _ask_audience(lines, await library.source(path), settings)
        is_folder = await asyncio.to_thread(os.path.isdir, path)
        asks = is_folder and not given.restrict
        choices.append(Choice(audience, await _ask_parts(lines, library, path, settings) if asks else given.restrict))
    return choices


async def _ask_audience(lines: AsyncIterator[str], source: str, settings: Settings) -> Audience:
    question = f"Who may read {source}? Type everyone, or any of {', '.join(sorted(settings.people.groups))}: "
    while True:
        answer = await _ask(lines, question)
        try:
            if audience := audience_named(_names(answer), settings):
                return audience
        except Problem as problem:
            print_text(str(problem))


async def _ask_parts(
    lines: AsyncIterator[str], library: Library, folder: str, settings: Settings
) -> dict[str, Audience]:
    written: list[str] = []
    while answer := await _ask(lines, "Restrict a part of it? Type SUBFOLDER=GROUP, or press Enter to go on: "):
        try:
            for part in restrictions([answer], settings):
                await library.source_inside(folder, part)
            written.append(answer)
        except Problem as problem:
            print_text(str(problem))
    return restrictions(written, settings)


async def _ask(lines: AsyncIterator[str], question: str) -> str:
    print(printable(question), end="", flush=True)
    if (answer := await anext(lines, None)) is None:
        raise Problem("Nothing was added.", next_step="Answer the question, or give --audience.")
    return answer.strip()


def _names(written: str) -> list[str]:
    return [name.strip() for name in written.replace("，", ",").split(",") if name.strip()]
