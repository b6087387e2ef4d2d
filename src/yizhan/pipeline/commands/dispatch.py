"""Runs slash commands, and holds those that are about commands and turns themselves."""

import difflib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDown
from yizhan.pipeline import truncation
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.turn import Command, CommandRefused, Outcome, Turn, answered, command_failed, command_ran

NO_SUCH = Phrase("There is no command /{name}. Try /{nearest}.")
INTRODUCTION = Phrase("Ask me a question, or use a command:")
TYPE_IT = Phrase("That command counts only when a person types it as a new message.")
DIRECT_ONLY = Phrase("Send me that in a direct chat.")
CONFIRMATIONS = ("confirm", "确认")

UNKNOWN_COMMAND = answered("unknown_command", Phrase("there is no such command"))
COMMAND_NOT_TYPED = answered("command_not_typed", Phrase("the command was not typed by a person"))


async def run_command(turn: Turn, hooks: PipelineHooks) -> Outcome:
    (name, arguments), command = turn.command or ("", ""), hooks.command_in(turn.text)
    if refusal := truncation.refuse_cut_command(turn):
        return refusal
    if command is None or not command.exists_for(turn.asker):
        names = [command.name for command in _listed(hooks, turn.asker)]
        nearest = next(iter(difflib.get_close_matches(name, names, n=1)), "help")
        return Outcome(UNKNOWN_COMMAND, NO_SUCH.say(turn.language, name=escape(name), nearest=nearest))
    if command.immediate and not turn.messages[0].immediate:
        return Outcome(COMMAND_NOT_TYPED, TYPE_IT.say(turn.language))
    try:
        return replace(await command.run(turn, arguments), repeats_asker=command.repeats_asker)
    except DatabaseDown:
        raise
    except Problem as problem:
        return Outcome(
            command_failed(name), escape(problem.phrase.say(turn.language)), audiences=(turn.asker.audience,)
        )


def _listed(hooks: PipelineHooks, person: Person) -> list[Command]:
    return [command for command in hooks.commands if command.exists_for(person) and command.listed_for(person)]


def transactional(
    name: str,
    help_: Phrase,
    act: Callable[[Db, Turn, str], Outcome],
    listed_for: Callable[[Person], bool] = lambda _: True,
) -> Command:
    """An immediate command that decides and replies in one transaction. `act` may refuse before it changes anything."""

    def decide(turn: Turn, arguments: str, db: Db) -> Outcome:
        try:
            return act(db, turn, arguments)
        except CommandRefused as refusal:
            return Outcome(command_failed(name), str(refusal))

    async def run(turn: Turn, arguments: str) -> Outcome:
        return Outcome(command_ran(name), transaction=partial(decide, turn, arguments))

    return Command(name, help_, run, listed_for, immediate=True)


def help_command(hooks: PipelineHooks) -> Command:
    async def run(turn: Turn, _: str) -> Outcome:
        listed = [(c.name, c.help.say(turn.language)) for c in _listed(hooks, turn.asker)]
        # Some are whole sentences, as they also answer a command that was given wrongly.
        lines = [f"- /{name}: {escape(text[:1].lower() + text[1:])}" for name, text in listed]
        return Outcome(command_ran("help"), "\n".join([INTRODUCTION.say(turn.language), "", *lines]))

    return Command("help", Phrase("list the commands"), run)
