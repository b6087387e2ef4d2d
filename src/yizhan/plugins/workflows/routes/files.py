"""The files in the home's `flows` folder, and their earlier versions."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, UploadFile
from pydantic import BaseModel, Field

from yizhan.config.loading import LARGEST_FILE
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.secrets import Secrets
from yizhan.plugin import Db, Owner, Phrase, Problem
from yizhan.plugins.workflows import versions
from yizhan.plugins.workflows.files import Changed, FlowFile, FlowFiles, examples, uploaded
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import Input
from yizhan.plugins.workflows.labels import EXAMPLES
from yizhan.plugins.workflows.progress import CHANGED
from yizhan.plugins.workflows.routes.drawing import DrawnNode, drawn
from yizhan.plugins.workflows.values import scrubbed
from yizhan.plugins.workflows.versions import Version
from yizhan.web.paging import Number
from yizhan.web.request_context import RequestContext, unaudited

router = APIRouter(prefix="/api/flows", tags=["flows"])

BLANK = "nodes:\n  - id: start\n    type: task_input\n  - id: end\n    type: task_output\n"

Name = Annotated[str, Path(max_length=255)]
Text = Annotated[str, Field(max_length=LARGEST_FILE)]


class Naming(BaseModel):
    name: str = Field(max_length=255)


class NewFile(Naming):
    suffix: Literal[".yaml", ".yml", ".json"] = ".yaml"
    text: Text = BLANK
    example: str = Field("", max_length=255, description="In place of a text. Those that it calls are added too.")


class NewText(BaseModel):
    text: Text
    revision: str = Field(max_length=64, description="That of the text that was edited.")


@frozen
class ListedFlow:
    name: str
    description: str = ""
    allow: tuple[str, ...] = ()
    inputs: tuple[Input, ...] = ()
    problem: str = ""
    """Why its file cannot be used."""


@frozen
class DrawnFlow:
    flow: ListedFlow
    nodes: list[DrawnNode]


@frozen
class FileText:
    name: str
    suffix: str
    text: str
    revision: str


@frozen
class Example:
    name: str
    about: Phrase


@router.get("")
async def list_flows(ctx: Owner) -> list[ListedFlow]:
    """The files in the home's `flows` folder."""
    flows, secrets = FlowFolder(ctx.space), ctx.space.secrets
    return await asyncio.to_thread(lambda: [_read(flows, name, secrets, ctx.language).flow for name in flows.files()])


@router.get("/examples")
async def list_flow_examples(ctx: Owner) -> list[Example]:
    """What a new workflow can start from."""
    found = await asyncio.to_thread(examples)
    return [Example(name, about) for name, about in EXAMPLES.items() if name in found]


@router.post("/upload")
@unaudited
async def read_flow_upload(ctx: Owner, file: UploadFile) -> FileText:
    """The file's text, whatever its encoding. Nothing is saved."""
    return _shown(await asyncio.to_thread(uploaded, file.filename or "", await file.read(LARGEST_FILE + 1)))


@router.post("/files", status_code=201)
async def create_flow(ctx: Owner, new: NewFile) -> FileText:
    """It never replaces one. Its text may have mistakes."""
    files, made = _files(ctx), [FlowFile(new.name.strip(), new.suffix, new.text.replace("\r\n", "\n"))]
    if new.example:
        offered, present = await asyncio.to_thread(lambda: (examples(), files.folder.files()))
        if new.example not in offered:
            raise Problem("There is no example {name!r}.", field="example", name=new.example)
        called = await asyncio.to_thread(lambda: offered[new.example].calls)
        made = [replace(offered[new.example], name=made[0].name), *(offered[n] for n in called if n not in present)]
    for each in made:
        await asyncio.to_thread(files.create, each)
        await _keep(ctx, each)
    ctx.note(made[0].name)
    return _shown(made[0])


@router.get("/files/{name}")
async def draw_flow(ctx: Owner, name: Name) -> DrawnFlow:
    """Its nodes and edges, or what is wrong with its file."""
    return await asyncio.to_thread(_read, FlowFolder(ctx.space), name, ctx.space.secrets, ctx.language)


@router.get("/files/{name}/text")
async def read_flow_text(ctx: Owner, name: Name) -> FileText:
    """With the revision to give when saving."""
    return _shown(await _existing(ctx, name))


@router.put("/files/{name}/text")
async def save_flow_text(ctx: Owner, name: Name, new: NewText) -> FileText:
    """409 if the file has changed since that revision. Runs that have begun keep the version that they began with."""
    old = await _existing(ctx, name)
    saved = replace(old, text=new.text.replace("\r\n", "\n"))
    if saved != old:
        if old.revision != new.revision:
            raise HTTPException(409, Changed().phrase)
        await _change(ctx, old, lambda files: files.replace(old, saved.text))
        await _keep(ctx, saved)
    return _shown(saved)


@router.post("/files/{name}/rename", status_code=204)
async def rename_flow(ctx: Owner, name: Name, new: Naming) -> None:
    """Refused while a schedule, a webhook or another workflow names it."""
    old, to = await _existing(ctx, name), new.name.strip()
    if to != name:
        await _change(ctx, old, lambda files: files.rename(old, to))
        await ctx.host.main.store.write(versions.rename, name, to)
        await _keep(ctx, replace(old, name=to))
    ctx.note(to)


@router.delete("/files/{name}", status_code=204)
async def delete_flow(ctx: Owner, name: Name) -> None:
    """Refused while a schedule, a webhook or another workflow names it. Its versions stay."""
    old = await _existing(ctx, name)
    await _change(ctx, old, lambda files: files.delete(old))
    await _keep(ctx, old)


@router.get("/files/{name}/versions")
async def list_flow_versions(ctx: Owner, name: Name) -> list[Version]:
    """Newest first."""
    return await ctx.host.main.store.read(versions.of, name)


@router.delete("/files/{name}/versions", status_code=204)
async def forget_flow_versions(ctx: Owner, name: Name) -> None:
    """For good. The file itself is not touched."""
    await ctx.host.main.store.write(versions.forget, name)


@router.get("/deleted")
async def list_deleted_flows(ctx: Owner) -> list[Version]:
    """The last version of each workflow that has no file any more."""
    present = await asyncio.to_thread(FlowFolder(ctx.space).files)
    return [each for each in await ctx.host.main.store.read(versions.newest_of_each) if each.flow not in present]


@router.get("/versions/{version}")
async def read_flow_version(ctx: Owner, version: Number) -> FileText:
    """To go back to it, save its text."""
    if (found := await ctx.host.main.store.read(versions.file_of, version)) is None:
        raise HTTPException(404, Phrase("That version is no longer kept."))
    return _shown(found)


def _files(ctx: RequestContext) -> FlowFiles:
    return FlowFiles(FlowFolder(ctx.space))


async def _existing(ctx: RequestContext, name: str) -> FlowFile:
    if (found := await asyncio.to_thread(_files(ctx).get, name)) is None:
        raise HTTPException(404, Phrase("There is no workflow {name!r}.", name=name[:80]))
    return found


async def _change(ctx: RequestContext, old: FlowFile, change: Callable[[FlowFiles], None]) -> None:
    """What the file holds is kept first, as it may have been written by hand."""
    await ctx.host.main.store.write(versions.keep, old, ctx.now, found=True)
    try:
        await asyncio.to_thread(change, _files(ctx))
    except Changed as changed:
        raise HTTPException(409, changed.phrase) from None


async def _keep(ctx: RequestContext, file: FlowFile) -> None:
    def write(db: Db) -> None:
        versions.keep(db, file, ctx.now, found=False)
        db.signal(CHANGED)

    await ctx.host.main.store.write(write)


def _shown(file: FlowFile) -> FileText:
    return FileText(file.name, file.suffix, file.text, file.revision)


def _read(flows: FlowFolder, name: str, secrets: Secrets, language: Language) -> DrawnFlow:
    try:
        graph = flows.load(name)
    except Problem as problem:
        return DrawnFlow(ListedFlow(name, problem=secrets.scrub(problem.phrase.say(language))), [])
    inputs = tuple(Input(**scrubbed(vars(each), secrets)) for each in graph.inputs)
    return DrawnFlow(ListedFlow(name, graph.description, graph.allow, inputs), list(map(drawn, graph.nodes)))
