"""`tts`: a service with OpenAI's `/audio/speech`."""

from typing import Literal, Self

from pydantic import SecretStr, model_validator

from yizhan.config.section import Url
from yizhan.plugin import Phrase, Section


class SpeechSettings(Section):
    base_url: Url | None = None
    """A service with OpenAI's `/audio/speech`. Like your models, it is sent private text without asking."""
    model: str = ""
    """The service's name for its model."""
    voice: str = "alloy"
    """The service's name for a voice."""
    api_key: SecretStr | None = None
    """Sent as a bearer token."""
    when: Literal["asked", "spoken_to", "always"] = "spoken_to"
    """Which replies are spoken: those to a voice message, all, or only when the model is asked to speak."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError(Phrase("give both base_url and model"))
        return self
