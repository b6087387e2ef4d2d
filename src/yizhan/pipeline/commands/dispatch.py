"""Runs slash commands, and holds those that are about commands and turns themselves."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import replace

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.db.database import DatabaseDown
from yizhan.pipeline.turn import Command, Outcome, Turn, answered

NO_SUCH = Phrase("There is no command /{name}. Try /{nearest}.", "没有 /{name} 这个命令，可以试试 /{nearest}。")
INTRODUCTION = Phrase("Ask me a question, or use a command:", "可以直接向我提问，也可以使用命令：")
STOPPED = Phrase("Stopped.", "已停止。")


async def run_command(turn: Turn, name: str, arguments: str, commands: Sequence[Command]) -> Outcome:
    command = next((command for command in commands if command.name == name), None)
    if command is None:
        names = [command.name for command in commands if command.listed_for(turn.asker)]
        nearest = next(iter(difflib.get_close_matches(name, names, n=1)), "help")
        return Outcome(
            answered("there is no such command"), NO_SUCH.say(turn.language, name=escape(name), nearest=nearest)
        )
    try:
        return replace(await command.run(turn, arguments), repeats_asker=command.repeats_asker)
    except DatabaseDown:
        raise
    except Problem as problem:
        return Outcome(answered(f"/{name} could not be done"), escape(str(problem)), audiences=(turn.asker.audience,))


def help_command(commands: Callable[[], Sequence[Command]]) -> Command:
    async def run(turn: Turn, _: str) -> Outcome:
        listed = [(c.name, c.help.say(turn.language)) for c in commands() if c.listed_for(turn.asker)]
        # Some are whole sentences, as they also answer a command that was given wrongly.
        lines = [f"- /{name}: {escape(text[:1].lower() + text[1:])}" for name, text in listed]
        return Outcome(answered("the command /help"), "\n".join([INTRODUCTION.say(turn.language), "", *lines]))

    return Command("help", Phrase("list the commands", "列出所有命令"), run)


def stop_command() -> Command:
    async def run(turn: Turn, _: str) -> Outcome:
        """The stopping itself was done as the message arrived."""
        return Outcome(answered("the command /stop"), STOPPED.say(turn.language))

    return Command("stop", Phrase("stop working on your last message", "停止处理你的上一条消息"), run)
