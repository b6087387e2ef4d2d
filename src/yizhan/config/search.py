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
    """An API to use in place of a local model. It is sent questions and texts, restricted ones included."""
    api_key: SecretStr | None = None
    """The key for that API."""


class EmbeddingSettings(ModelSource):
    model: Text = "ibm-granite/granite-embedding-107m-multilingual"
    """A model hub name or a folder; with `base_url`, the API's name for it. `none` searches by keywords only, turns off
    the default reranker too, and downloads nothing."""
    query_prefix: str | None = None
    """Put before a question when it is embedded. By default, what a local model's own files ask for."""
    passage_prefix: str | None = None
    """Put before what is embedded. By default, whatever a local model's own files ask for."""


class RerankerSettings(ModelSource):
    model: Text = DEFAULT_RERANKER
    """A cross-encoder's hub name or folder, or `none`; with `base_url`, its name at a `/rerank` API."""
    answer_above: float | None = Field(default=None, gt=0, lt=1)
    """The model's own score, from 0 to 1, at which a passage is given as the answer. Raise it for fewer wrong answers.
    The default suits the default model, and is 0.5 for any other."""

    @property
    def threshold(self) -> float:
        """The default model learnt from web search, and scores a handbook's right answers low."""
        return self.answer_above or (0.076 if self.model == DEFAULT_RERANKER else 0.5)


class SearchSettings(Section):
    synonyms: tuple[Annotated[tuple[Text, ...], Field(min_length=2)], ...] = ()
    """Lists of words or phrases that mean the same."""
    reranker: RerankerSettings = RerankerSettings()
    """The model that judges whether a passage answers the question."""

    def reranker_beside(self, embedding: EmbeddingSettings) -> ModelSource:
        """Turning the embedding model off turns off the default reranker too, so that nothing is downloaded."""
        named = "model" in self.reranker.model_fields_set
        return self.reranker if named or embedding.model != NO_MODEL else _NONE


_NONE = ModelSource()
