"""Documents and who may read them."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, File, Form, HTTPException, UploadFile
from pydantic import BaseModel, Field

from yizhan.core.audiences import narrower
from yizhan.core.frozen import frozen
from yizhan.core.language import StoredText
from yizhan.documents.names import FORMATS, is_ignored, suffix_of
from yizhan.documents.passage import Failure, Incomplete
from yizhan.identity.audiences import audience_named
from yizhan.plugin import Owner, Phrase, Problem
from yizhan.plugins.knowledge import evaluation_routes, search_routes
from yizhan.plugins.knowledge.importing import DocumentExists, is_url
from yizhan.plugins.knowledge.reports import ImportReport, RestrictedCopy
from yizhan.plugins.knowledge.search_routes import Words
from yizhan.plugins.knowledge.service import IfExists, open_library
from yizhan.plugins.knowledge.tables import catalogue, documents, members, readings
from yizhan.plugins.knowledge.tables.documents import AudienceRules, DocumentRow
from yizhan.plugins.knowledge.tables.readings import Reading
from yizhan.plugins.knowledge.zip_members import ListedMember, list_of, restore
from yizhan.web.checks import REACHES_OUTSIDE
from yizhan.web.paging import Limit, Page, TextCursor, page_of
from yizhan.web.request_context import RequestContext, unaudited
from yizhan.web.trimmed import Trimmed

LONGEST_NAME = 255
LONGEST_PATH = 600
READABLE_BY = Phrase("{name}, readable by {groups}", context="audit log")

router = APIRouter(prefix="/api/knowledge", tags=["knowledge"])
router.routes += [*evaluation_routes.router.routes, *search_routes.router.routes]


Groups = Annotated[list[str], Field(max_length=100, description="Names in `people.groups`, or `everyone` alone.")]


class Address(BaseModel):
    url: Trimmed = Field(max_length=2000)
    audience: Groups = []


class Named(BaseModel):
    source: str = Field(min_length=1, max_length=5000)


class Paths(BaseModel):
    paths: list[Annotated[str, Field(max_length=5000)]] = Field(max_length=1000)


class Restriction(Named):
    audience: Groups = Field(min_length=1)


@frozen
class ListedDocument:
    source: str
    title: str
    audience: list[str]
    """Labels: `everyone`, `group:NAME` or `person:IDENTITY`."""
    passages: int
    finished: bool
    failures: list[Failure]
    updated: float
    repeats: str | None
    """If it is quarantined, the restricted source whose text it repeats."""
    left_out: list[Incomplete]
    outdated: bool
    """An earlier version's readers read it."""
    has_members: bool
    """It is a zip or an email, whose files can be listed."""


@frozen
class WatchedFolder:
    source: str
    problem: StoredText


@frozen
class LibrarySummary:
    groups: list[str]
    watched: list[WatchedFolder]


@router.get("")
async def describe_library(ctx: Owner) -> LibrarySummary:
    """The groups that a document can be kept to, and the folders that are watched."""
    places = await ctx.space.store.read(documents.roots_within)
    watched = [WatchedFolder(place.source, place.problem) for place in places if place.watched]
    return LibrarySummary(sorted(ctx.space.settings().people.groups), watched)


@router.get("/documents")
async def list_documents(
    ctx: Owner, name: Words = "", failed: bool = False, cursor: TextCursor = "", limit: Limit = 50
) -> Page[ListedDocument]:
    """By source. `name` is any part of a title, and `failed` keeps those that were not read in full."""
    read = ctx.space.store.read
    found = await read(catalogue.find_documents, after=cursor, most=limit + 1, named=name, failed=failed)
    rules = await read(documents.audience_rules)
    return page_of([_listed(each, rules) for each in found], limit, lambda document: document.source)


@router.get("/readings")
async def list_readings(ctx: Owner) -> list[Reading]:
    """The files that have been in reading for over a second, whoever is adding them, and how far each has got."""
    return await ctx.space.store.read(readings.current, ctx.now)


@router.get("/quarantined")
async def list_quarantined(ctx: Owner, cursor: TextCursor = "", limit: Limit = 50) -> Page[RestrictedCopy]:
    """The documents that repeat restricted text, and wait for a decision."""
    waiting = await ctx.space.store.read(documents.quarantined)
    found = [RestrictedCopy(source, waiting[source]) for source in sorted(waiting) if source > cursor]
    return page_of(found[: limit + 1], limit, lambda copy: copy.source)


@router.post("/documents")
async def upload_document(
    ctx: Owner,
    file: Annotated[UploadFile, File()],
    audience: Annotated[Sequence[str], Form()] = (),
    if_exists: Annotated[IfExists, Form()] = "refuse",
    path: Annotated[str, Form(description="Its name with its folders, such as `Handbook/HR/leave.md`.")] = "",
    never_widen: Annotated[bool, Form(description="What it replaces gains no readers.")] = False,
) -> ImportReport:
    """Add a file or a zip. With no audience it has that of an upload of the same name, or is public.

    If that upload has other text or readers, the answer is 409 unless `if_exists` says what to do.
    """
    name = _clean_path(path) if path else _file_name(file)
    readers = audience_named(audience, ctx.space.settings())
    if readers and never_widen:
        readers = narrower(readers, await ctx.space.store.read(documents.audience_for, f"upload:{name}"))
    ctx.note(READABLE_BY.filled(name=name, groups=", ".join(audience)) if audience else name)
    async with open_library(ctx.space) as library:
        try:
            return await library.put(f"upload:{name}", name, await file.read(), readers, if_exists=if_exists)
        except DocumentExists as clash:
            raise HTTPException(
                409, Phrase("{reason:phrase} Send it again with if_exists=replace or keep_both.", reason=clash.what)
            ) from None


@router.post("/system-files")
@unaudited
async def find_system_files(ctx: Owner, folder: Paths) -> list[str]:
    """Which of a folder's paths are hidden, lock or system files, and not worth uploading. Nothing is changed."""
    return [path for path in folder.paths if is_ignored(path)]


@router.get("/members")
async def list_members(
    ctx: Owner, source: Words = "", cursor: TextCursor = "", limit: Limit = 50
) -> Page[ListedMember]:
    """The files in a zip, with those that were removed from it. Each can be restricted and removed by its source."""
    found = await ctx.space.store.read(list_of, source, after=cursor, most=limit + 1)
    return page_of(found, limit, lambda member: member.name)


@router.post("/members/replace")
async def replace_member(
    ctx: Owner, source: Annotated[str, Form(max_length=5000)], file: Annotated[UploadFile, File()]
) -> ImportReport:
    """Put a file in the place of one in a zip. It stays when the zip is read again."""
    ctx.note(await _title(ctx, source))
    async with open_library(ctx.space) as library:
        return await library.replace_member(source, _file_name(file), await file.read())


@router.post("/members/restore", status_code=204)
async def restore_member(ctx: Owner, named: Named) -> None:
    """Let a replaced or removed file take its text from its zip again, when that is next read. Its readers stay."""
    ctx.note(await _title(ctx, named.source))
    await ctx.space.store.write(restore, named.source)


@router.post("/addresses", openapi_extra=REACHES_OUTSIDE)
async def add_address(ctx: Owner, new: Address) -> ImportReport:
    """Fetch one web page or file, and add it."""
    if not is_url(new.url):
        raise Problem("That is not a web address.", next_step="Begin it with https://.")
    async with open_library(ctx.space) as library:
        ctx.note((await library.source(new.url)).partition("?")[0])
        return await library.add(new.url, audience_named(new.audience, ctx.space.settings()))


@router.put("/documents/audience", status_code=204)
async def restrict_document(ctx: Owner, change: Restriction) -> None:
    """Set who may read a document."""
    title, readers = await _title(ctx, change.source), audience_named(change.audience, ctx.space.settings())
    assert readers is not None
    ctx.note(READABLE_BY.filled(name=title, groups=", ".join(change.audience)))
    async with open_library(ctx.space) as library:
        await library.set_audience(change.source, readers)


@router.post("/documents/release", status_code=204)
async def release_document(ctx: Owner, named: Named) -> None:
    """Give a quarantined document the readers that it was meant for."""
    ctx.note(await _title(ctx, named.source))
    async with open_library(ctx.space) as library:
        await library.release(named.source)


@router.post("/documents/remove", status_code=204)
async def remove_document(ctx: Owner, named: Named) -> None:
    """Take a document out of the knowledge base. A file on the server is not touched."""
    ctx.note(await _title(ctx, named.source))
    async with open_library(ctx.space) as library:
        await library.remove(named.source)


def _listed(row: DocumentRow, rules: AudienceRules) -> ListedDocument:
    failures, copy = [Failure(*failure) for failure in row.failures], rules.quarantine(row.source)
    audience, repeats = sorted(row.audience), copy.original if copy else None
    return ListedDocument(
        row.source,
        row.title,
        audience,
        row.passages,
        not row.writer,
        failures,
        row.updated,
        repeats,
        list(row.left_out),
        row.outdated,
        any(FORMATS.get(suffix_of(name)) in ("archive", "mail", "outlook") for name in (row.title, row.source)),
    )


def _file_name(file: UploadFile) -> str:
    return _clean_path((file.filename or "").replace("\\", "/").rpartition("/")[2])


def _clean_path(path: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in path.replace("\\", "/"))
    parts = [part for part in map(str.strip, printable.split("/")) if part not in ("", ".", "..")]
    if not parts or len(parts[-1]) > LONGEST_NAME:
        raise Problem(
            "A file's name must have 1 to {longest_name} characters.", next_step="Rename it.", longest_name=LONGEST_NAME
        )
    if len(name := "/".join(parts)) > LONGEST_PATH:
        raise Problem("Its path is over {most} characters.", next_step="Upload a folder further in.", most=LONGEST_PATH)
    return name


async def _title(ctx: RequestContext, source: str) -> str:
    """By its exact source, so that a slip cannot name a whole folder."""
    for document in await ctx.space.store.read(documents.within, source):
        if document.source == source:
            return document.title
    if container := await ctx.space.store.read(members.container_of, source):
        return container.title + source.removeprefix(container.source)
    raise HTTPException(404, "That document is no longer in the knowledge base.")
