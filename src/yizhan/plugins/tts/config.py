"""`tts`: a service with OpenAI's `/audio/speech`."""

from typing import Literal, Self

from pydantic import SecretStr, model_validator

from yizhan.config.section import Url
from yizhan.plugin import Phrase, Section


class SpeechSettings(Section):
    base_url: Url | None = None
    model: str = ""
    voice: str = "alloy"
    api_key: SecretStr | None = None
    when: Literal["asked", "spoken_to", "always"] = "spoken_to"

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError(Phrase("give both base_url and model"))
        return self
