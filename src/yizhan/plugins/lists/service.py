"""What each request about a list would do. It only reads: the changes come back as a plan's edits."""

import re
from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import Audience
from yizhan.core.wording import fold
from yizhan.pipeline.edits import Edit, Plan, Records, combined
from yizhan.plugin import Db, Phrase, Turn, answered, escape
from yizhan.plugins.lists import tables
from yizhan.plugins.lists.requests import SHOPPING, TO_DO, Request
from yizhan.plugins.lists.tables import Item

MOST_ITEMS = 300
LONGEST_ITEM = 200
MOST_ON_AGENDA = 10
NUMBERED = "#"
"""Comes before the keys of items that were shown with numbers."""

_TITLES = {SHOPPING: Phrase("shopping list"), TO_DO: Phrase("to-do list")}
_TITLE = Phrase("{name} list")
_SHARED = Phrase("the group's {title}")
_LINE = Phrase("{text} ({title})")
_SHOWN = Phrase("On {title}:\n\n{lines}")
_YOURS = Phrase("your {title}")
_EMPTY = Phrase("There is nothing on {title}.")
_NO_LISTS = Phrase("There are no lists yet. Say “add milk to the shopping list”.")
_WHICH = Phrase("Which list: {titles}?")
_THERE = Phrase("Already on the list: {texts}")
_NOT_THERE = Phrase("No single item fits “{text}”, so I changed nothing.")
_NO_RING = Phrase("A list does not ring. Ask me for a reminder if you want one.")
_FULL = Phrase("Lists hold {most} items together, of {longest} characters each. Nothing was added.").filled(
    most=MOST_ITEMS, longest=LONGEST_ITEM
)

LIST_CHANGED = answered("list_changed", Phrase("a list was changed"))
LIST_SHOWN = answered("list_shown", Phrase("a list was shown"))
LIST_UNCLEAR = answered("list_unclear", Phrase("a request about a list was unclear"))


def _title(name: str, turn: Turn) -> str:
    return _TITLES.get(name, _TITLE).say(turn.language, name=escape(name))


def _full_title(name: str, chat: str, turn: Turn) -> str:
    return (_YOURS if chat in turn.asker.identities else _SHARED).say(turn.language, title=_title(name, turn))


def _audiences(chat: str, turn: Turn) -> tuple[Audience, ...]:
    return () if turn.chat.is_group and chat == turn.chat.id else (turn.asker.audience,)


def _put(db: Db, _: Turn, key: str, row: Json | None) -> None:
    if row is None:
        tables.remove(db, key)
    else:
        tables.put(db, Item(**row))


ITEMS = Records(
    "lists",
    Phrase("item"),
    (
        Phrase("Added: {lines}"),
        Phrase("Changed: {lines}"),
        Phrase("Crossed off: {lines}"),
    ),
    line=lambda row, turn: _LINE.say(
        turn.language, text=escape(row["text"]), title=_full_title(row["list"], row["chat"], turn)
    ),
    audiences=lambda row, turn: _audiences(row["chat"], turn),
    # A key comes only from the asker's own changes, which may have been to a group's list.
    get=lambda db, _, key: vars(item) if (item := tables.get(db, key)) else None,
    put=_put,
    claim=r"(?i)(?:\bI(?:'ve|’ve| have)? |(?m:^)\W*)(?:added|put|removed)\b"
    r"[^.\n]{0,80}\b(?:shopping|grocery|to-?do) list"
    r"|已经?[^。\n]{0,40}(?:加[到入进]|划掉)[^。\n]{0,4}(?:购物清单|待办)",
    evidence=("show_list", "*todo*"),
)


@frozen
class ListService:
    db: Db
    turn: Turn
    key: str
    """Names what this request creates."""
    about: Sequence[str] = ()
    """The keys of the items just spoken of."""

    def plan(self, requests: Sequence[Request]) -> Plan | None:
        """None if one of them turns out to be about something else. Each sees what those before it would do."""
        plans: list[Plan] = []
        for place, request in enumerate(requests):
            edits = [edit for plan in plans for edit in plan.edits]
            if (plan := replace(self, key=f"{self.key}:{place}")._plan(request, edits)) is None:
                return None
            plans.append(plan)
        return combined(plans)

    def _plan(self, request: Request, unsaved: Sequence[Edit]) -> Plan | None:
        turn, name = self.turn, request.where.name
        shared = turn.chat.is_group and not request.where.own
        chat, chats = (turn.chat.id, {turn.chat.id}) if shared else (turn.asker.identity, turn.asker.identities)
        edited = {edit.key for edit in unsaved}
        every = [item for item in tables.in_chats(self.db, chats) if item.key not in edited]
        every += [Item(**edit.after) for edit in unsaved if edit.after and edit.after["chat"] in chats]
        items = [item for item in every if name in ("", item.list)]
        if not (items or name in _TITLES or request.action == "add" or (request.action == "show" and not name)):
            return None  # "The price list" is none of ours.
        if request.action == "show":
            ours = items or self.about or (request.named and (name or request.where.own))
            return self._show(name, chat, items) if ours else None
        if request.action == "remove":
            return self._remove(request, chat, items)
        spoken = {item.list for item in items if item.key in self.about}
        # After "got the milk", "and eggs" adds nothing.
        if not request.named and (not spoken or NUMBERED in self.about):
            return None
        names = spoken or {item.list for item in items}
        if not name and len(names) != 1:
            titles = " / ".join(_title(each, turn) for each in sorted(names or _TITLES))
            return self._asks(_WHICH.say(turn.language, titles=titles), chat)
        name = name or names.pop()
        items = [item for item in items if item.list == name]
        if request.action == "add":
            return self._add(request, name, chat, items, room=MOST_ITEMS - len(every))
        edits = tuple(Edit(ITEMS, item.key, vars(item), None) for item in items)
        # Only whoever clears a list can undo that.
        alone = all(item.identity in turn.asker.identities for item in items)
        return Plan(LIST_CHANGED, edits, sure=alone) if items else self._show(name, chat, items)

    def _add(self, request: Request, name: str, chat: str, items: Sequence[Item], *, room: int) -> Plan:
        turn, known = self.turn, {_gist(item.text) for item in items}
        wanted = {_gist(text): text for text in request.items}
        new = [text for gist, text in wanted.items() if gist not in known]
        if len(new) > room or any(len(text) > LONGEST_ITEM for text in new):
            return self._asks(_FULL.say(turn.language), chat)
        made = [
            Item(f"{self.key}:{n:03}", chat, name, text, turn.asker.identity, turn.now) for n, text in enumerate(new)
        ]
        there = ", ".join(escape(text) for gist, text in wanted.items() if gist in known)
        notes = (there and _THERE.say(turn.language, texts=there), _NO_RING.say(turn.language) * request.timed)
        return Plan(
            LIST_CHANGED,
            tuple(Edit(ITEMS, item.key, None, vars(item)) for item in made),
            "\n\n".join(filter(None, notes)),
            # "The waiting list" may be somebody else's.
            sure=bool(items) or name in _TITLES or request.where.own,
            audiences=_audiences(chat, turn),
        )

    def _remove(self, request: Request, chat: str, items: Sequence[Item]) -> Plan | None:
        chosen: dict[str, Item] = {}
        sure = True
        for text in request.items:
            gist, numbered = _gist(text), re.fullmatch(r"(?:#|number |item |第)?(\d{1,3})[项条个]?", fold(text))
            found = [item for item in items if _gist(item.text) == gist]
            if numbered and not found and (request.named or NUMBERED in self.about):
                shown = self.about[1:] if NUMBERED in self.about else [item.key for item in items]
                place = int(numbered[1])
                found = [item for item in items if item.key in shown[place - 1 : place] and place]
            elif not found:
                found = [item for item in items if gist and f" {gist} " in f" {_gist(item.text)} "]
                sure &= request.named
            if len(found) != 1:
                if not request.named:
                    return None
                listing = self._show(request.where.name, chat, items)
                lead = _NOT_THERE.say(self.turn.language, text=escape(text))
                return replace(listing, verdict=LIST_UNCLEAR, text=f"{lead}\n\n{listing.text}", asks=True)
            chosen[found[0].key] = found[0]
        edits = tuple(Edit(ITEMS, key, vars(item), None) for key, item in chosen.items())
        # The numbers go on meaning what they did in the list that was shown.
        return Plan(LIST_CHANGED, edits, sure=sure, about=tuple(self.about) if NUMBERED in self.about else ())

    def _show(self, name: str, chat: str, items: Sequence[Item]) -> Plan:
        turn, parts = self.turn, []
        numbered = list(enumerate(sorted(items, key=lambda item: item.list), 1))
        for each in sorted({item.list for item in items}):
            lines = "\n".join(f"{n}. {escape(item.text)}" for n, item in numbered if item.list == each)
            parts.append(_SHOWN.say(turn.language, title=_full_title(each, chat, turn), lines=lines))
        nothing = (_EMPTY if name else _NO_LISTS).say(turn.language, title=_full_title(name, chat, turn))
        keys = tuple(item.key for _, item in numbered)
        return Plan(
            LIST_SHOWN, text="\n\n".join(parts) or nothing, audiences=_audiences(chat, turn), about=(NUMBERED, *keys)
        )

    def _asks(self, text: str, chat: str) -> Plan:
        return Plan(LIST_UNCLEAR, text=text, asks=True, audiences=_audiences(chat, self.turn))


def open_to_dos(db: Db, turn: Turn) -> str:
    """For the asker's agenda."""
    texts = [escape(item.text) for item in tables.in_chats(db, turn.asker.identities) if item.list == TO_DO]
    # Not numbered, as "cancel 2" would then mean a reminder.
    lines = "\n".join(f"- {text}" for text in [*texts[:MOST_ON_AGENDA], *"…" * (len(texts) > MOST_ON_AGENDA)])
    return lines and _SHOWN.say(turn.language, title=_full_title(TO_DO, turn.asker.identity, turn), lines=lines)


def _gist(text: str) -> str:
    """The same for "the eggs" and "Egg". Each Chinese character counts as a word."""
    words = re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", fold(text))
    return " ".join(word.removesuffix("s") for word in words if word not in ("the", "a", "an", "some", "my")) or text
