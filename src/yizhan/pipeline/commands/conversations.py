"""The commands that start, list, switch, name, branch and delete a chat's conversations."""

import re
from datetime import datetime

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.commands.delete_message import delete_message
from yizhan.pipeline.commands.dispatch import TYPE_IT
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import conversations
from yizhan.pipeline.tables.conversations import Conversation
from yizhan.pipeline.turn import Command, Outcome, PendingWrite, Turn, answered

PAGE = 15

STARTED = Phrase("This is a new conversation, number {n}.")
BRANCHED = Phrase("This is conversation {n}, a branch of {old}. Go back with /switch {old}.")
SWITCHED = Phrase("Back in conversation {n}: {title}")
RENAMED = Phrase("This conversation is now called: {title}")
DELETED = Phrase("Conversation {n} is deleted.")
COPIES_STAY = Phrase("What it shared with its branches stays in them: {numbers}.")
UNTITLED = Phrase("(no title)")
CURRENT = Phrase(" (current)")
OLDER = Phrase("Older ones: /history {n}")
HOW_TO_SWITCH = Phrase("Go back to one with /switch and its number.")
WHICH = Phrase("Send /{name} with a number from /history. This conversation is number {n}.")
NO_SUCH = Phrase("There is no conversation {n} here. See /history.")
WHAT_TITLE = Phrase("Give the title too, as in /rename Trip to Xi'an.")
OWNERS_ONLY = Phrase("Only an owner can delete a group's conversation.")

CONVERSATION_COMMAND = answered("conversation_command", Phrase("a command about conversations"))


def typed_by_a_person(turn: Turn) -> bool:
    return not any(message.injected or message.from_bot or message.attachments for message in turn.messages)


@frozen
class Conversations:
    store: Store
    hooks: PipelineHooks

    @property
    def commands(self) -> list[Command]:
        return [
            Command("new", Phrase("start a new conversation"), self._new),
            Command("history", Phrase("list this chat's conversations"), self._history),
            Command("switch", Phrase("go back to conversation N"), self._switch),
            Command("rename", Phrase("give this conversation a title"), self._rename),
            Command("branch", Phrase("go on in a copy of this conversation"), self._branch),
            Command("delete", Phrase("delete conversation N"), self._delete),
        ]

    async def _new(self, turn: Turn, title: str) -> Outcome:
        number = await self.store.read(conversations.next_number, turn.chat.id)
        text = STARTED.say(turn.language, n=number)
        return _changed(turn, text, lambda db: conversations.start(db, turn.chat.id, turn.now, title))

    async def _branch(self, turn: Turn, title: str) -> Outcome:
        number = await self.store.read(conversations.next_number, turn.chat.id)
        text = BRANCHED.say(turn.language, n=number, old=turn.chat.conversation)
        return _changed(turn, text, lambda db: conversations.branch(db, turn.chat.id, turn.now, title))

    async def _history(self, turn: Turn, start: str) -> Outcome:
        before = (_number(start) or 10**9) + 1
        found = await self.store.read(conversations.of_chat, turn.chat.id, before=before, limit=PAGE + 1)
        more = OLDER.say(turn.language, n=found[-1].number) if len(found) > PAGE else ""
        lines = "\n".join(_line(turn, each) for each in found[:PAGE])
        return _said(turn, "\n\n".join(filter(None, [lines, more, HOW_TO_SWITCH.say(turn.language)])))

    async def _switch(self, turn: Turn, which: str) -> Outcome:
        found = await self._find(turn, "switch", which)
        if isinstance(found, Outcome):
            return found
        text = SWITCHED.say(turn.language, n=found.number, title=_title(turn, found))
        return _changed(turn, text, lambda db: conversations.switch(db, turn.chat.id, found.number, turn.now))

    async def _rename(self, turn: Turn, title: str) -> Outcome:
        if not title:
            return _said(turn, WHAT_TITLE.say(turn.language))
        text, chat = RENAMED.say(turn.language, title=escape(conversations.as_title(title))), turn.chat
        return _changed(turn, text, lambda db: conversations.rename(db, chat.id, chat.conversation, title, turn.now))

    async def _delete(self, turn: Turn, which: str) -> Outcome:
        if not typed_by_a_person(turn):
            return _said(turn, TYPE_IT.say(turn.language))
        if turn.chat.is_group and not turn.asker.owner:
            return _said(turn, OWNERS_ONLY.say(turn.language))
        found = await self._find(turn, "delete", which)
        if isinstance(found, Outcome):
            return found

        def delete(db: Db) -> None:
            delete_message(db, conversations.remove(db, turn.chat.id, found.number, turn.now), self.hooks, turn.now)

        text = DELETED.say(turn.language, n=found.number)
        if branches := await self.store.read(conversations.branches_of, turn.chat.id, found.number):
            text += " " + COPIES_STAY.say(turn.language, numbers=", ".join(map(str, sorted(branches))))
        return _changed(turn, text, delete)

    async def _find(self, turn: Turn, name: str, which: str) -> Conversation | Outcome:
        number = _number(which)
        if number is None:
            return _said(turn, WHICH.say(turn.language, name=name, n=turn.chat.conversation))
        found = await self.store.read(conversations.get, turn.chat.id, number)
        return found or _said(turn, NO_SUCH.say(turn.language, n=number))


def _number(text: str) -> int | None:
    return int(found[1]) if (found := re.fullmatch(r"#?(\d{1,9})", text)) else None


def _title(turn: Turn, conversation: Conversation) -> str:
    return escape(conversation.title) or UNTITLED.say(turn.language)


def _line(turn: Turn, conversation: Conversation) -> str:
    when = datetime.fromtimestamp(conversation.last_at or turn.now, turn.asker.timezone)
    mark = CURRENT.say(turn.language) if conversation.current else ""
    return f"- **{conversation.number}** {_title(turn, conversation)} · {when:%Y-%m-%d}{mark}"


def _said(turn: Turn, text: str) -> Outcome:
    return Outcome(CONVERSATION_COMMAND, text)


def _changed(turn: Turn, text: str, change: PendingWrite) -> Outcome:
    """The command goes where its reply does, so that prompts can tell that reply for a command's and leave it out."""
    return Outcome(
        CONVERSATION_COMMAND,
        text,
        effects=(change,),
        once_said=(lambda db, _: conversations.move_message(db, turn.chat.id, turn.messages[0].id),),
    )
