"""`embedding` and `knowledge`."""

from yizhan.config.section import Section


class EmbeddingSettings(Section):
    model: str = "none"


class KnowledgeSettings(Section):
    pass
