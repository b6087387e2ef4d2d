"""`media`: how images, voice and files become text."""

from pydantic import SecretStr

from yizhan.config.section import Section, Url


class TranscriptionSettings(Section):
    """A service with OpenAI's `/audio/transcriptions`."""

    base_url: Url
    model: str
    api_key: SecretStr | None = None


class MediaSettings(Section):
    transcription: TranscriptionSettings | None = None
    whisper: str = "openai/whisper-small"
    """A model hub name or a folder. The smaller models get much of Chinese wrong."""
