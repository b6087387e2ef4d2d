"""Commands that are carried out in the transaction that stores them, so that they never wait behind a turn.

Only what a person typed arrives this way. The same words from a bot, an edit, a recording, a model or a message that
we made ourselves reach the ordinary path, where these commands do nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from yizhan.approvals.commands import CommandRefused
from yizhan.config.settings import CurrentSettings
from yizhan.core.language import Phrase, language_of
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.pipeline.commit import record
from yizhan.pipeline.hooks import Arrival, Feature
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Command, Outcome, Turn, answered, parse_command

TYPE_IT = Phrase(
    "That command counts only when a person types it as a new message.", "这个命令只有本人作为新消息输入时才生效。"
)


@dataclass(frozen=True)
class ImmediateCommand:
    name: str
    help: Phrase
    act: Callable[[Db, Turn, str], Outcome]
    """Given the text after the name. It may raise Refused, before it has changed anything."""
    listed_for: Callable[[Person], bool] = lambda _: True

    @property
    def command(self) -> Command:
        """Its entry in `/help`."""
        return Command(self.name, self.help, _decline, self.listed_for)


@dataclass(frozen=True)
class ImmediateCommandRunner:
    settings: CurrentSettings
    features: Callable[[], Feature]
    commands: Sequence[ImmediateCommand]

    def on_arrival(self, db: Db, arrival: Arrival) -> None:
        event, typed = arrival.event, parse_command(arrival.event.text)
        if typed is None or event.kind != "message" or event.bot or event.own or event.backlog:
            return
        command = next((each for each in self.commands if each.name == typed[0]), None)
        message = messages.get(db, arrival.message) if command else None
        if command is None or message is None or message.state != "waiting":
            return
        turn = self._turn(db, message, arrival.now)
        if self.features().shuts_out(db, turn):
            return
        try:
            outcome = command.act(db, turn, typed[1])
        except CommandRefused as refusal:
            outcome = Outcome(answered(f"/{command.name} could not be done"), str(refusal))
        record(db, turn, outcome, self.features(), arrival.now)

    def _turn(self, db: Db, message: Message, now: float) -> Turn:
        settings, chat = self.settings(), chats.get(db, message.chat)
        asker = person_of(db, settings, message.sender, message.sender_name)
        language = language_of(message.text, chat.language or settings.language)
        readers = readers_of(settings, chat, asker)
        return Turn(f"at-once:{message.id}", chat, (message,), message.text, asker, readers, language, now)


async def _decline(turn: Turn, _: str) -> Outcome:
    return Outcome(answered("the command was not typed by a person"), TYPE_IT.say(turn.language))
