"""`yizhan kb`: the knowledge base."""

import asyncio
import logging
import shlex
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from yizhan.cli.common import (
    HomeOption,
    JsonOption,
    SpaceOption,
    input_lines,
    print_json,
    print_text,
    printable,
    with_space,
)
from yizhan.core.json import Json
from yizhan.core.readers import OPERATOR, Audience
from yizhan.core.sources import Hit
from yizhan.plugin import Problem
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.cli import evaluation
from yizhan.plugins.knowledge.cli.gaps import gaps

if TYPE_CHECKING:
    from yizhan.documents.passage import Incomplete
    from yizhan.plugin import Context
    from yizhan.plugins.knowledge.reports import ImportReport, RestrictedCopy
    from yizhan.plugins.knowledge.service import Library
    from yizhan.plugins.knowledge.tables.documents import DocumentRow
    from yizhan.search.index import Index

T = TypeVar("T")

EMBEDDING_LINE_SECONDS = 10
MOST_INCOMPLETE_SHOWN = 20

app = typer.Typer(help="Add, search, list, show and remove documents.", no_args_is_help=True)


@app.command()
def add(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Files, folders, zips or web addresses.")],
    audience: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GROUP",
            help="A group from people.groups (repeat for more), or `everyone`.",
            show_default="as before, else the folder's, else everyone",
        ),
    ] = None,
    restrict: Annotated[
        list[str] | None,
        typer.Option(metavar="SUBFOLDER=GROUP", help="Keep a part of the folder to a group. Repeat for more."),
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep it current while the server runs.")] = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Add documents, or replace those that have changed. Exits with 1 if any failed; the rest are kept."""
    from yizhan.identity.audiences import audience_named
    from yizhan.plugins.knowledge.cli.audience import Choice, ask_about_new_sources, restrictions
    from yizhan.plugins.knowledge.cli.progress import shown_progress
    from yizhan.plugins.knowledge.reports import ImportReport

    async def work(space: "Context", library: "Library") -> bool:
        given = Choice(audience_named(audience or (), space.settings()), restrictions(restrict or (), space.settings()))
        choices = await ask_about_new_sources(library, space.settings(), paths, given)
        failed = False
        for path, choice in zip(paths, choices, strict=True):
            try:
                with shown_progress() as progress:
                    report = await library.add(
                        path, choice.audience, restrict=choice.restrict, watch=watch, progress=progress
                    )
            except Problem as problem:
                _complain(str(problem))
                failed = True
                continue
            source = await library.source(path)
            _print_report(source, report, await library.documents(source))
            failed |= bool(report.failures) or report == ImportReport()
        await _embed(space.index)
        return failed

    if _with_library(home, space, work):
        raise typer.Exit(1)


@app.command()
def search(
    query: Annotated[list[str], typer.Argument(help="The question, or - to read one from each line of input.")],
    k: Annotated[int, typer.Option("-k", min=1, max=1000, help="How many passages.")] = 5,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Show the best passages, whatever their audience."""

    async def work(space: "Context") -> None:
        async def answer(text: str) -> None:
            hits = await space.require(KnowledgeAnswers).search(text, OPERATOR, k)
            if as_json:
                print_json({"hits": [_hit_json(hit) for hit in hits]})
            else:
                print_text("\n\n".join(map(_hit_text, hits)) or "Nothing matches.")

        if query == ["-"]:
            async for line in input_lines():
                await answer(line)
        else:
            await answer(" ".join(query))

    with_space(home, space, work)


@app.command("list")
def list_documents(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show every document with its audience, what failed or was left out, and what is watched."""

    async def work(space: "Context", library: "Library") -> None:
        held = await library.documents()
        watched = [place for place in await library.places() if place.watched]
        copies = await library.quarantined()
        if as_json:
            documents = [
                _document_json(each, datetime.fromtimestamp(each.updated, space.settings().zone))
                | {"repeats": copies.get(each.source)}
                for each in held
            ]
            print_json(
                {"documents": documents, "watched": [{"source": p.source, "problem": p.problem} for p in watched]}
            )
            return
        for document in held:
            state = "unfinished: add it again" if document.writer else _count(document.passages, "passage")
            print_text(f"{document.source}  ({state}; for {_named(document.audience)})")
            for remark in _remarks(document):
                print_text(f"  {remark}")
            if original := copies.get(document.source):
                print_text(f"  Quarantined: it repeats the restricted {original}. `yizhan kb release` opens it.")
        for place in watched:
            print_text("\n  ".join([f"Watching {place.source}", *place.problem.splitlines()]))
        if not held and not watched:
            print_text("The knowledge base is empty. Fill it with `yizhan kb add PATH`.")

    _with_library(home, space, work)


@app.command()
def show(
    path: Annotated[str, typer.Argument(help="A document or a folder, by path or name.")],
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Show a document's passages as they were read, and what was left out of it."""
    from yizhan.plugins.knowledge.tables import documents

    async def work(space: "Context", library: "Library") -> None:
        for document in await library.documents(await library.find(path)):
            passages = await space.store.read(documents.passages, document.source)
            if as_json:
                listed = _document_json(document, datetime.fromtimestamp(document.updated, space.settings().zone))
                read = [{"document": each.title, "where": each.where, "text": each.text} for each in passages]
                print_json(listed | {"passages": read})
                continue
            print_text("\n  ".join([document.source, *_remarks(document)]))
            for each in passages:
                place = each.where if each.title == document.title else f"{each.title} · {each.where}"
                print_text(f"\n[{place}]\n{each.text}")

    _with_library(home, space, work)


@app.command()
def remove(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Documents or folders, by path or name.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Take documents out of the knowledge base, and stop watching them. The files are not touched."""

    async def work(space: "Context", library: "Library") -> None:
        for source in [await library.find(path) for path in paths]:
            print_text(f"{source}: {_count(await library.remove(source), 'document')} removed.")
        await space.index.catch_up()

    _with_library(home, space, work)


@app.command("audience")
def change_audience(
    path: Annotated[str, typer.Argument(help="A document or a folder.")],
    groups: Annotated[list[str], typer.Argument(metavar="GROUP", help="From people.groups, or `everyone`.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Change who may read a document or a folder."""
    from yizhan.identity.audiences import audience_named

    async def work(space: "Context", library: "Library") -> None:
        audience = audience_named(groups, space.settings())
        assert audience is not None
        _print_copies(await library.set_audience(path, audience))
        print_text(f"{path}: {_audiences(await library.documents(await library.find(path))) or 'no documents yet'}.")
        await space.index.catch_up()

    _with_library(home, space, work)


@app.command()
def release(
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Documents or folders, by path or name.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Give quarantined copies of restricted text the readers of the place that they are in."""

    async def work(space: "Context", library: "Library") -> None:
        for top in [await library.find(path) for path in paths]:
            released = set(await library.release(top))
            held = await library.documents(top)
            lines = [f"{each.source}: now for {_named(each.audience)}." for each in held if each.source in released]
            print_text("\n".join(lines) or f"{top}: nothing there is quarantined.")
        await space.index.catch_up()

    _with_library(home, space, work)


app.command()(gaps)
app.add_typer(evaluation.app, name="eval")


def _with_library(home: Path | None, space: str | None, work: Callable[["Context", "Library"], Awaitable[T]]) -> T:
    from yizhan.plugins.knowledge.service import open_library

    async def opened(space: "Context") -> T:
        async with open_library(space) as library:
            return await work(space, library)

    return with_space(home, space, opened)


async def _embed(index: "Index") -> None:
    logging.getLogger("yizhan.search").setLevel(logging.INFO)  # That is where downloads report their progress.
    catching_up = asyncio.create_task(index.catch_up())
    while not (await asyncio.wait([catching_up], timeout=EMBEDDING_LINE_SECONDS))[0]:
        if index.embedder.loaded and (left := (await index.status()).unembedded):
            _complain(f"Embedding: {left} passages to go. Stopping now is safe: the server will do the rest.")
    await catching_up


def _print_report(source: str, report: "ImportReport", held: list["DocumentRow"]) -> None:
    for failure in report.failures:
        _complain(f"Failed: {failure.name}: {failure.problem}")
    for each in report.left_out[:MOST_INCOMPLETE_SHOWN]:
        _complain(_left_out(each))
    if (more := len(report.left_out) - MOST_INCOMPLETE_SHOWN) > 0:
        _complain(f"Parts of {_count(more, 'more file')} were left out too. `yizhan kb list` shows them.")
    for kept in report.kept:
        _complain(f"{kept.name} stays {'restricted' if kept.state == 'separate' else kept.state}, as you decided.")
    _print_copies(report.quarantined)
    counts = {"added": report.added, "unchanged": report.unchanged, "removed": report.removed}
    done = [f"{count} {what}" for what, count in (counts | {"failed": len(report.failures)}).items() if count]
    readable = _audiences(held)
    print_text(
        f"{source}: {', '.join(done) or 'there are no files in it'}." + (f" Now {readable}." if readable else "")
    )


def _remarks(document: "DocumentRow") -> Iterator[str]:
    yield from (f"Failed: {name}: {problem}" for name, problem in document.failures)
    yield from map(_left_out, document.left_out)
    if document.outdated:
        yield "An earlier version read it, and may have misread it. Add it again."


def _left_out(file: "Incomplete") -> str:
    return f"Left out of {file.name}: {', '.join(map(str, file.omissions))}."


def _print_copies(copies: Iterable["RestrictedCopy"]) -> None:
    for copy in copies:
        _complain(
            f"Quarantined: {copy.source} repeats the restricted {copy.original}, so it has no further readers. "
            f"To open it: yizhan kb release {shlex.quote(copy.source)}"
        )


def _audiences(held: Iterable["DocumentRow"]) -> str:
    counts = Counter(_named(document.audience) for document in held if document.passages)
    return "; ".join(f"{_count(count, 'document')} for {names}" for names, count in sorted(counts.items()))


def _named(audience: Audience) -> str:
    from yizhan.plugins.knowledge.service import audience_names

    return " and ".join(audience_names(audience)) or "mixed audiences: add it again"


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _hit_json(hit: Hit) -> Json:
    return {"document": hit.entry.title, "where": hit.entry.where, "text": hit.entry.text, "score": round(hit.score, 4)}


def _hit_text(hit: Hit) -> str:
    entry = hit.entry
    place = " · ".join(filter(None, [entry.title, entry.where]))
    return f"{hit.score:.2f}  {place}  (for {_named(entry.audience)})\n{entry.text}"


def _document_json(document: "DocumentRow", updated: datetime) -> Json:
    from yizhan.plugins.knowledge.service import audience_names

    return {
        "source": document.source,
        "document": document.title,
        "audience": audience_names(document.audience),
        "passages": document.passages,
        "finished": not document.writer,
        "failures": [{"document": name, "problem": problem} for name, problem in document.failures],
        "left_out": [{"document": file.name, **vars(each)} for file in document.left_out for each in file.omissions],
        "outdated": document.outdated,
        "updated": updated.isoformat(timespec="seconds"),
    }


def _complain(text: str) -> None:
    print(printable(text), file=sys.stderr)
