"""Sends a person's answer to someone who asked."""

from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import Audience, Person
from yizhan.identity.directory import readers_of
from yizhan.identity.tables import chats
from yizhan.pipeline import outbox
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, escape


@frozen
class StaffAnswer:
    text: str
    audience: Audience
    language: Language
    cause: str

    def post(
        self, db: Db, settings: Settings, chat: str, asker: Person, asked: Message | None, now: float
    ) -> int | None:
        """Where it was asked, or privately if that chat may not read it."""
        if chat == asker.identity or readers_of(settings, chats.get(db, chat), asker).may_see(self.audience):
            return outbox.post(db, chat, self.text, now, cause=self.cause, answering=asked)
        notes = (outbox.SENT_PRIVATELY, outbox.MESSAGE_ME)
        report = (chat, *(note.say(self.language, name=escape(asker.name)) for note in notes))
        return outbox.post(db, asker.identity, self.text, now, cause=self.cause, report=report)
