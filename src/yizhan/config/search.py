"""`embedding` and `search`."""

from typing import Annotated

from pydantic import Field, SecretStr, StringConstraints

from yizhan.config.section import Section, Url

NO_MODEL = "none"

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ModelSource(Section):
    model: Text = NO_MODEL
    """A model hub name, a folder, or `none`. With `base_url`, the name that the API knows."""
    base_url: Url | None = None
    api_key: SecretStr | None = None


class EmbeddingSettings(ModelSource):
    model: Text = "Qdrant/bge-small-zh-v1.5"


class SearchSettings(Section):
    synonyms: tuple[Annotated[tuple[Text, ...], Field(min_length=2)], ...] = ()
    """Lists of words or phrases that mean the same."""
    reranker: ModelSource = ModelSource()
