"""Has the model answer what the owner once answered, with their style and without, and scores both for likeness."""

from itertools import islice
from statistics import fmean

from yizhan.agent.citations import CitationLabels, strip_citations
from yizhan.agent.prompt import question_message, system_message
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.model import Model, ModelRequest
from yizhan.db.store import Store
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Problem, Turn
from yizhan.plugins.writing_style import tables
from yizhan.plugins.writing_style.analysis import StyleTraits, paragraph, style_similarity
from yizhan.plugins.writing_style.learning import MOST_MESSAGES, is_held_out, is_prose, question_before
from yizhan.plugins.writing_style.service import WritingStyle
from yizhan.plugins.writing_style.tables import Score

INSTANT = 0.001


@frozen
class StyleScorer:
    store: Store
    model: Model
    voice: WritingStyle
    settings: Settings

    async def score(self, most: int, now: float) -> Score:
        """Makes two model calls for each reply, and stores the result."""
        version = await self.store.read(tables.active)
        if version is None:
            raise Problem("No style is in use.", next_step="Run `yizhan style learn` first.")
        if not self.model.configured:
            raise Problem("Scoring a style takes a model.", next_step="Add one under `models` in config.yaml.")
        cases = await self.store.read(self._held_out, most)
        if not cases:
            raise Problem("None of the owner's replies is held out yet.", next_step="Try when they have written more.")
        manner, styled, plain = paragraph(StyleTraits(**version.traits)), [], []
        for turn, real in cases:
            # Only what was written before it, or the real reply would be its own example.
            examples = await self.voice.examples(turn.text, turn.readers, until=real.at - INSTANT)
            styled.append(
                style_similarity(await self._answer(turn, manner, CitationLabels({}).show(examples)), real.text)
            )
            plain.append(style_similarity(await self._answer(turn, "", ""), real.text))
        return await self.store.write(tables.add_score, version.id, len(cases), fmean(styled), fmean(plain), now)

    def _held_out(self, db: Db, most: int) -> list[tuple[Turn, Message]]:
        replies = (m for m in tables.owners_messages(db, MOST_MESSAGES) if is_held_out(m) and is_prose(m))
        cases = ((self._turn(db, question), reply) for reply in replies if (question := question_before(db, reply)))
        return list(islice(cases, most))

    def _turn(self, db: Db, asked: Message) -> Turn:
        chat, asker = chats.get(db, asked.chat), person_of(db, self.settings, asked.sender, asked.sender_name)
        readers = readers_of(self.settings, chat, asker)
        return Turn(f"style:{asked.id}", chat, (asked,), asked.text, asker, readers, self.settings.language, asked.at)

    async def _answer(self, turn: Turn, manner: str, examples: str) -> str:
        prompt = [system_message(self.settings.agent.prompt, manner), question_message(turn, (), [examples])]
        return strip_citations((await self.model.complete(ModelRequest(prompt, purpose="style"))).text)
