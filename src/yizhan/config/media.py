"""`media`: how images, voice and files become text."""

from pydantic import SecretStr

from yizhan.config.section import Section, Url


class TranscriptionSettings(Section):
    """A service with OpenAI's `/audio/transcriptions`."""

    base_url: Url
    """A service with OpenAI's `/audio/transcriptions`."""
    model: str
    """The service's name for its model."""
    api_key: SecretStr | None = None
    """Sent as a bearer token."""


class MediaSettings(Section):
    transcription: TranscriptionSettings | None = None
    """A speech-to-text service, tried before local Whisper."""
    whisper: str = "openai/whisper-small"
    """For local Whisper: a model hub name or a folder. The smaller models get much of Chinese wrong."""
