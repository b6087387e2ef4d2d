"""The languages that Yizhan speaks without a model."""

import re
from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "zh"]

_HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"[A-Za-z]{2,}")
_COMMAND = re.compile(r"^\s*/\w+")


def language_of(text: str, default: Language) -> Language:
    """Chinese borrows English terms far more often than the reverse, so a few characters outweigh a few words."""
    text = _COMMAND.sub("", text)
    han, words = len(_HAN.findall(text)), len(_WORD.findall(text))
    if han and han >= words - 1:
        return "zh"
    return "en" if words > 1 else default


@dataclass(frozen=True)
class Phrase:
    """Something Yizhan says, as Markdown with `{name}` slots. Pass people's text through `markdown.escape` first."""

    en: str
    zh: str

    def say(self, language: Language, /, **slots: object) -> str:
        text = self.zh if language == "zh" else self.en
        # One that was filled already may hold somebody's braces.
        return text.format(**slots) if slots else text

    def filled(self, **slots: object) -> "Phrase":
        """Both texts with their slots filled. A slot that is itself a Phrase gives each text its own language."""
        en = {name: slot.en if isinstance(slot, Phrase) else slot for name, slot in slots.items()}
        zh = {name: slot.zh if isinstance(slot, Phrase) else slot for name, slot in slots.items()}
        return Phrase(self.say("en", **en), self.say("zh", **zh))
