"""Keyword rules, the block and allow lists, and intents."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from itertools import pairwise
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, HTTPException, Path, Query, UploadFile
from pydantic import BaseModel, Field

from yizhan.config.editing import set_keys
from yizhan.config.loading import read_text
from yizhan.core.frozen import frozen
from yizhan.plugin import Db, Owner, Phrase, Problem
from yizhan.plugins.rules import lists
from yizhan.plugins.rules.config import Rules, RuleSettings, ScreeningSettings
from yizhan.plugins.rules.editing import RuleForm, put_rule
from yizhan.plugins.rules.keywords import RuleMatcher
from yizhan.plugins.rules.list_matching import CHAT_BLOCKED, PERSON_BLOCKED, WORD_BLOCKED
from yizhan.plugins.rules.lists import CheckedListing
from yizhan.plugins.rules.rule_sheet import rules_in
from yizhan.plugins.rules.service import RuleReport, report
from yizhan.plugins.rules.tables import blocks, rule_pages, rules, silences
from yizhan.plugins.rules.tables.blocks import Listing
from yizhan.search.terms import normalise
from yizhan.web.config_edits import SEEN, changed_fields, check_literal, edit
from yizhan.web.paging import Cursor, Limit, Number, Page, TextCursor, page_of
from yizhan.web.request_context import RequestContext
from yizhan.web.trimmed import Trimmed

TREND_DAYS = 14
AFTER_THE_CONFIG = 10**6
"""Added to an imported rule's id, so that one cursor runs through both kinds."""
BLOCKS = {"person": PERSON_BLOCKED, "chat": CHAT_BLOCKED, "keyword": WORD_BLOCKED}
GONE = Phrase("That rule is no longer there. Reload the list.")

router = APIRouter(prefix="/api/rules", tags=["rules"])


Words = Annotated[str, Query(max_length=2000)]
Key = Annotated[str, Path(max_length=200)]


class ListEntry(BaseModel):
    kind: Literal["person", "chat", "keyword"]
    subject: Trimmed = Field(max_length=500)
    blocked: bool


class NewListEntry(ListEntry):
    duration: Trimmed | None = Field(None, max_length=20, description="Such as 30m, 2h, 7d or 1w. None is for ever.")


class EditedRule(RuleForm):
    seen: RuleForm | None = Field(None, description=SEEN)


class IntentPhrases(BaseModel):
    name: Trimmed = Field(max_length=100, pattern=r"^(social|action|domain)\.\w+$")
    phrases: list[Annotated[str, Field(max_length=200, pattern=r"\S")]] = Field(max_length=500)
    seen: list[str] | None = Field(None, max_length=5000, description=SEEN)


@dataclass(frozen=True)
class ListedRule(RuleReport):
    key: str
    """Names a rule of the config, which has no id."""


@frozen
class ImportedRules:
    rules: int
    replaced: int


@frozen
class ListsSummary:
    configured: list[CheckedListing]
    days: list[str]
    stopped: dict[str, list[int]]
    """Turns on each day, by the kind of block."""
    most_counted: int


@frozen
class ListedIntent:
    name: str
    built_in: list[str]
    added: list[str]


@frozen
class MessageTrial:
    intents: list[str]
    rule: RuleSettings | None


@router.get("")
async def list_rules(ctx: Owner, q: Words = "", cursor: Cursor = None, limit: Limit = 50) -> Page[ListedRule]:
    """Those in config.yaml, then the imported ones. `q` is any part of a pattern, a reply or a file's name."""

    def find(db: Db) -> Page[ListedRule]:
        every = enumerate(report(db, ctx.space.settings()), 1)
        placed = ((place if each.id is None else AFTER_THE_CONFIG + each.id, each) for place, each in every)
        found = [(place, each) for place, each in placed if place > (cursor or 0) and _mentions(each, q)]
        following = found[limit - 1][0] if len(found) > limit else None
        return Page(items=[_listed(each) for _, each in found[:limit]], next=following)

    return await ctx.space.store.read(find)


@router.post("", status_code=204)
async def add_rule(ctx: Owner, new: RuleForm) -> None:
    """Into config.yaml. A rule there with the same match and pattern takes the new reply."""
    ctx.note(new.pattern)
    await edit(ctx, partial(put_rule, rule=new.checked()))


@router.put("/configured/{key}", status_code=204)
async def change_configured_rule(ctx: Owner, key: Key, draft: EditedRule) -> None:
    """Writes only the parts that differ."""
    new = draft.checked()

    def change(document: Any) -> None:
        place, old = _configured(ctx, key)
        changes = changed_fields(dict(new), dict(draft.seen) if draft.seen else None, dict(old))
        check_literal(changes.values())
        document["rules"][place].update(changes)

    ctx.note(new.pattern)
    await edit(ctx, change)


@router.delete("/configured/{key}", status_code=204)
async def remove_configured_rule(ctx: Owner, key: Key) -> None:
    """Takes it out of config.yaml."""

    def remove(document: Any) -> None:
        place, old = _configured(ctx, key)
        ctx.note(old.pattern)
        del document["rules"][place]

    await edit(ctx, remove)


@router.post("/imported")
async def import_rules(ctx: Owner, file: Annotated[UploadFile, File()]) -> ImportedRules:
    """A spreadsheet's rules replace those from an earlier file of the same name. One bad row refuses them all."""
    from yizhan.documents.sheets import read_sheets

    name, data = (file.filename or "").replace("\\", "/").rpartition("/")[2][-255:], await file.read()
    try:
        found = await asyncio.to_thread(lambda: rules_in(read_sheets(name, data), normalise))
    except Problem as problem:
        raise Problem("Nothing was imported.", next_step=str(problem)) from None
    ctx.note(name)
    return ImportedRules(len(found), await ctx.space.store.write(rules.replace_source, name, found))


@router.put("/imported/{rule}", status_code=204)
async def change_imported_rule(ctx: Owner, rule: Number, new: RuleForm) -> None:
    """The change lasts until its file is imported again."""
    ctx.note(new.pattern)
    if not await ctx.space.store.write(rule_pages.change_rule, rule, new.checked()):
        raise HTTPException(404, GONE)


@router.delete("/imported/{rule}", status_code=204)
async def remove_imported_rule(ctx: Owner, rule: Number) -> None:
    """It comes back if its file is imported again."""
    if not await ctx.space.store.write(rules.remove, rule):
        raise HTTPException(404, GONE)


@router.get("/lists")
async def describe_lists(ctx: Owner) -> ListsSummary:
    """The entries in config.yaml, and how many turns the blocks stopped on each of the last 14 days."""
    settings = ctx.space.settings()
    today = datetime.fromtimestamp(ctx.now, settings.zone).date()
    days = [today + timedelta(offset) for offset in range(1 - TREND_DAYS, 2)]
    spans = list(pairwise(datetime.combine(day, time(), settings.zone).timestamp() for day in days))
    stopped = await ctx.space.store.read(
        lambda db: {kind: [silences.count(db, why.code, *span) for span in spans] for kind, why in BLOCKS.items()}
    )
    configured = await lists.check_configured(settings, ctx.now, ctx.store_of)
    return ListsSummary(configured, [day.isoformat() for day in days[:-1]], stopped, silences.MOST_COUNTED)


@router.get("/lists/entries")
async def list_listings(ctx: Owner, cursor: TextCursor = "", limit: Limit = 50) -> Page[CheckedListing]:
    """Those made here or by command, by kind and subject."""
    kind, _, subject = cursor[1:].partition(":")
    after = Listing(kind, subject, cursor.startswith("1"))
    found = await ctx.space.store.read(rule_pages.listings_after, after, ctx.now, limit + 1)
    checked = await ctx.space.store.read(lambda db: [lists.check(db, each) for each in found])
    return page_of(checked, limit, lambda each: f"{each.blocked:d}{each.kind}:{each.subject}")


@router.post("/lists/entries", status_code=204)
async def add_listing(ctx: Owner, new: NewListEntry) -> None:
    """Block or allow a person, a chat or a keyword."""
    settings = ctx.space.settings()
    listing = lists.new_listing(settings, new.kind, new.subject, new.duration, ctx.now, blocked=new.blocked)
    added = await ctx.space.store.write(lists.add, listing, ctx.now)
    ctx.note(lists.describe(added, settings))


@router.post("/lists/entries/remove", status_code=204)
async def remove_listing(ctx: Owner, old: ListEntry) -> None:
    """An entry in config.yaml is removed there."""
    subject = lists.subject_of(old.kind, old.subject)
    ctx.note(lists.describe(Listing(old.kind, subject, old.blocked), ctx.space.settings()))
    if not await ctx.space.store.write(blocks.remove, old.kind, subject, blocked=old.blocked):
        raise HTTPException(404, "That entry is no longer there. Reload the list.")


@router.get("/intents")
async def list_intents(ctx: Owner) -> list[ListedIntent]:
    """With the built-in phrases, and those from `screening.intents`."""
    added = ctx.space.settings().section(ScreeningSettings).intents
    listed = []
    for name, phrases in ctx.space.hooks.intents().phrases.items():
        theirs = list(added.get(name, ()))
        listed.append(ListedIntent(name, list(phrases[: len(phrases) - len(theirs)]), theirs))
    return listed


@router.put("/intents", status_code=204)
async def set_intent_phrases(ctx: Owner, new: IntentPhrases) -> None:
    """Replaces the phrases that were added to an intent. With none, an intent that is not built in goes."""
    check_literal(new.phrases)
    config = ctx.space.settings

    def change(document: Any) -> None:
        stored = list(config.parse(read_text(config.path)).section(ScreeningSettings).intents.get(new.name, ()))
        seen = None if new.seen is None else {new.name: new.seen}
        if not changed_fields({new.name: new.phrases}, seen, {new.name: stored}):
            return
        # The name holds a dot, so it cannot be part of a dotted key.
        intents = (document.get("screening") or {}).get("intents") or {}
        intents[new.name] = new.phrases
        if not new.phrases:
            del intents[new.name]
        set_keys(document, {"screening.intents": intents or None})

    ctx.note(new.name)
    await edit(ctx, change)


@router.get("/trial")
async def try_message(ctx: Owner, q: Words = "") -> MessageTrial:
    """A message's intents, and the rule that would answer it. No hit is counted."""
    settings = ctx.space.settings()
    every = [*settings.section(Rules).root, *(each.rule for each in await ctx.space.store.read(rules.imported))]
    return await asyncio.to_thread(
        lambda: MessageTrial(sorted(ctx.space.hooks.intents().of(q)), RuleMatcher(every, normalise).find(q))
    )


def _mentions(rule: RuleReport, words: str) -> bool:
    return words.strip().casefold() in f"{rule.pattern}\n{rule.reply}\n{rule.source}".casefold()


def _listed(rule: RuleReport) -> ListedRule:
    return ListedRule(**vars(rule), key=rules.key_of(RuleSettings.model_construct(**vars(rule))))


def _configured(ctx: RequestContext, key: str) -> tuple[int, RuleSettings]:
    """From the file as it stands, which may be ahead of the config in force. Blocks."""
    config = ctx.space.settings
    for place, rule in enumerate(config.parse(read_text(config.path)).section(Rules).root):
        if rules.key_of(rule) == key:
            return place, rule
    raise HTTPException(404, GONE)
