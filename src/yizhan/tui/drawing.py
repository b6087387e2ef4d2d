"""Turns stored things into what Rich draws. Nobody's text is ever read as markup for the terminal."""

from collections.abc import Callable, Sequence

from rich.console import RenderableType
from rich.markdown import Markdown
from rich.text import Text

from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.pipeline.tables.conversations import Conversation
from yizhan.pipeline.tables.messages import Message
from yizhan.tools.tables.tool_calls import LoggedToolCall

UNTITLED = Phrase("New conversation")
BRANCH_OF = Phrase("branch of {n}")
MARKS = {"started": ("…", "yellow"), "done": ("✓", "green"), "failed": ("✗", "red"), "refused": ("✗", "red")}


@frozen
class Drawing:
    language: Language
    printable: Callable[[str], str]

    def markdown(self, text: str) -> Markdown:
        # In a chat a line break is a line break, which Markdown spells with two spaces.
        return Markdown(self.printable(text).replace("\n", "  \n"), hyperlinks=False)

    def message(self, message: Message) -> RenderableType:
        if message.role != "assistant":
            return Text(self.printable(message.text))
        files = (escape(f"[{file.name or file.kind}]") for file in message.attachments)
        return self.markdown("\n".join([message.text, *files]))

    def conversation(self, each: Conversation) -> Text:
        title = self.printable(each.title) or UNTITLED.say(self.language)
        line = Text(f"{each.number} {title}", "bold" if each.current else "")
        return line.append(f"\n  ↳ {BRANCH_OF.say(self.language, n=each.parent)}", "dim") if each.parent else line

    def calls(self, calls: Sequence[LoggedToolCall]) -> Text:
        return Text("\n").join(
            Text.assemble(
                MARKS[call.state],
                f" {self.printable(call.tool)}\n",
                (self.printable(" ".join((call.error or call.arguments).split())[:90]), "dim"),
            )
            for call in calls
        )
