"""`embedding` and `search`."""

from typing import Annotated

from pydantic import Field, SecretStr, StringConstraints

from yizhan.config.section import Section, Url

NO_MODEL = "none"
DEFAULT_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class ModelSource(Section):
    model: Text = NO_MODEL
    """A model hub name, a folder, or `none`. With `base_url`, the name that the API knows."""
    base_url: Url | None = None
    api_key: SecretStr | None = None


class EmbeddingSettings(ModelSource):
    model: Text = "ibm-granite/granite-embedding-107m-multilingual"
    query_prefix: str | None = None
    passage_prefix: str | None = None
    """Put before what is embedded. By default, whatever a local model's own files ask for."""


class RerankerSettings(ModelSource):
    model: Text = DEFAULT_RERANKER
    answer_above: float | None = Field(default=None, gt=0, lt=1)
    """The model's own score at which a passage is given as the answer."""

    @property
    def threshold(self) -> float:
        """The default model learnt from web search, and scores a handbook's right answers low."""
        return self.answer_above or (0.076 if self.model == DEFAULT_RERANKER else 0.5)


class SearchSettings(Section):
    synonyms: tuple[Annotated[tuple[Text, ...], Field(min_length=2)], ...] = ()
    """Lists of words or phrases that mean the same."""
    reranker: RerankerSettings = RerankerSettings()

    def reranker_beside(self, embedding: EmbeddingSettings) -> ModelSource:
        """Turning the embedding model off turns off the default reranker too, so that nothing is downloaded."""
        named = "model" in self.reranker.model_fields_set
        return self.reranker if named or embedding.model != NO_MODEL else _NONE


_NONE = ModelSource()
