"""What other plugins may use of the knowledge base. Only `DocumentSource` is promised to other packages."""

from yizhan.plugins.knowledge.answers import ANSWERS, DOCUMENTS, KnowledgeAnswers
from yizhan.plugins.knowledge.gaps import is_real_question, unanswered_question
from yizhan.plugins.knowledge.message_kinds import dispute_in
from yizhan.plugins.knowledge.service import DocumentSource, Library, open_library
from yizhan.plugins.knowledge.tables import gaps
from yizhan.plugins.knowledge.tables.gaps import UnansweredQuestion

__all__ = [
    "ANSWERS",
    "DOCUMENTS",
    "DocumentSource",
    "KnowledgeAnswers",
    "Library",
    "UnansweredQuestion",
    "dispute_in",
    "gaps",
    "is_real_question",
    "open_library",
    "unanswered_question",
]
